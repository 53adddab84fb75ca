package msg

import (
	"bytes"
	"encoding/json"
)

// Strip removes the fields named "…_msg" from what json.Marshal wrote. None of them may be the first of its object.
func Strip(encoded []byte) []byte {
	// Inside a string a quotation mark is escaped, so this can only be the end of a field's name.
	const nameEnd = `_msg":`
	var kept []byte
	for {
		before, after, found := bytes.Cut(encoded, []byte(nameEnd))
		if !found {
			return append(kept, encoded...)
		}
		value := json.NewDecoder(bytes.NewReader(after))
		_ = value.Decode(new(json.RawMessage)) // json.Marshal wrote it
		kept = append(kept, before[:bytes.LastIndex(before, []byte(`,"`))]...)
		encoded = after[value.InputOffset():]
	}
}
