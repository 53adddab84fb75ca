package extension

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Hash identifies what a hook or an MCP server would run, for the user to trust.
// It is made from the parsed definition, so saving a file in another way keeps it.
func Hash(definition ...any) string {
	encoded, _ := json.Marshal(definition) // a definition was read from JSON
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
