package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ambit/internal/event"
	"ambit/internal/llm"
)

// OutputStore stores what is cleared, and returns the path at which read_file finds it.
type OutputStore interface {
	Save(content string) (path string, err error)
}

// Event stores the copies and completes the batch. What cannot be stored stays, and if that is all, it returns nil.
func (c *Clearing) Event(copies OutputStore) *event.Cleared {
	cleared := &event.Cleared{Results: map[string]string{}, Arguments: map[string]string{}, Before: c.before, After: c.before}
	for _, item := range c.items {
		if item.dropsResult {
			stub, err := item.resultStub(copies)
			if item.dropsResult = err == nil; item.dropsResult {
				cleared.Results[item.call.ID] = stub
			}
		}
		if item.dropsArguments {
			stub, err := argumentsStub(item.call.Arguments, copies)
			if item.dropsArguments = err == nil; item.dropsArguments {
				cleared.Arguments[item.call.ID] = stub
			}
		}
		cleared.After -= item.tokens()
	}
	if len(cleared.Results)+len(cleared.Arguments) == 0 {
		return nil
	}
	return cleared
}

func (o oldExchange) resultStub(copies OutputStore) (string, error) {
	what := cmp.Or(o.summary, fmt.Sprintf("%d bytes", len(o.result.Text)))
	if o.repeatable {
		return fmt.Sprintf("[Old result cleared (%s). Repeat the call if you need it.]", what), nil
	}
	path, err := copies.Save(o.result.Text)
	if err != nil {
		return "", err
	}
	places := []string{"It is in " + path}
	for _, image := range o.result.Images {
		path, err := copies.Save(string(image.Data))
		if err != nil {
			return "", err
		}
		places = append(places, "an image in "+path)
	}
	return fmt.Sprintf("[Old result cleared (%s). %s, for read_file.]", what, strings.Join(places, ", ")), nil
}

// argumentsStub keeps the short arguments, such as a path. The long ones lose their names too, so
// that a model which imitates the stub gets an error and does not write it into a file.
func argumentsStub(arguments string, copies OutputStore) (string, error) {
	const shortField = 200
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		fields = nil // a call that was cut short
	}
	var whole strings.Builder
	stub := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text := string(fields[name])
		if len(text) <= shortField {
			stub[name] = fields[name]
		}
		_ = json.Unmarshal(fields[name], &text) // a string is stored with its real lines, anything else as JSON
		fmt.Fprintf(&whole, "%s:\n%s\n", name, text)
	}
	path, err := copies.Save(cmp.Or(whole.String(), arguments))
	if err != nil {
		return "", err
	}
	stub["cleared"] = "The long arguments of this old call are in " + path + ", for read_file."
	encoded, err := json.Marshal(stub)
	return string(encoded), err
}

// withStubs returns a message with its cleared parts replaced, or the same one if it has none.
func withStubs(message *llm.Message, cleared *event.Cleared) *llm.Message {
	var copied *llm.Message
	for i, part := range message.Parts {
		switch {
		case part.Result != nil && cleared.Results[part.Result.CallID] != "":
			part.Result = &llm.Result{CallID: part.Result.CallID, Text: cleared.Results[part.Result.CallID], IsError: part.Result.IsError}
		case part.Call != nil && cleared.Arguments[part.Call.ID] != "":
			part.Call = &llm.Call{ID: part.Call.ID, Name: part.Call.Name, Arguments: cleared.Arguments[part.Call.ID], Truncated: part.Call.Truncated}
		default:
			continue
		}
		if copied == nil {
			// Without its origin, a reply that is no longer what was signed goes without its signatures.
			copied = &llm.Message{Role: message.Role, Parts: slices.Clone(message.Parts), Incomplete: message.Incomplete, DropsReplay: message.DropsReplay}
		}
		copied.Parts[i] = part
	}
	return cmp.Or(copied, message)
}
