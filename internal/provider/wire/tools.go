package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// toolCache keeps the tools last offered, as they are sent.
type toolCache struct {
	given, sent []llm.Tool
	// original maps a name as sent to the tool's own.
	original map[string]string
}

// prepare returns the tools that can be sent, and names any other, once.
func (c *toolCache) prepare(tools []llm.Tool, notify func(*msg.Message)) []llm.Tool {
	if slices.EqualFunc(tools, c.given, llm.Tool.Equal) {
		return c.sent
	}
	*c = toolCache{given: slices.Clone(tools), original: map[string]string{}}
	for _, tool := range tools {
		name := legalName(tool.Name)
		schema, err := portableSchema(tool.Schema)
		if _, taken := c.original[name]; taken {
			err = msg.New("provider.tool_name_taken", "another tool has its name")
		}
		if err != nil {
			notify(msg.New("provider.tool_left_out", "The tool {name:q} is not offered to the model: {cause}.", tool.Name, err))
			continue
		}
		c.original[name] = tool.Name
		c.sent = append(c.sent, llm.Tool{Name: name, Description: tool.Description, Schema: schema})
	}
	return c.sent
}

func (c *toolCache) originalName(sent string) string { return cmp.Or(c.original[sent], sent) }

// legalName returns a name that matches ^[A-Za-z_][A-Za-z0-9_-]{0,63}$. One that
// had to change ends in a digest of the original, which keeps it unique and
// independent of the other tools.
func legalName(name string) string {
	const limit = 64
	legal := plain(name)
	if legal == "" || strings.ContainsAny(legal[:1], "0123456789-") {
		legal = "_" + legal
	}
	if legal == name && len(name) <= limit {
		return name
	}
	suffix := "_" + Digest(name)
	return legal[:min(len(legal), limit-len(suffix))] + suffix
}

// plain replaces all but letters, digits, _ and - with _.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, text)
}

// Digest returns eight hexadecimal digits that stand for text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
