package connect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

// FileLoader reads one of a conversation's files whole, by the rules of the file tools.
type FileLoader func(ctx context.Context, name string, maxBytes int64) (tool.File, error)

type fileLoaderKey struct{}

// WithFiles lets the tools that write send the files that load reads.
func WithFiles(tools []*tool.Tool, load FileLoader) {
	for _, t := range tools {
		if prepare := t.Prepare; t.Consent != tool.PreApproved {
			t.Prepare = func(ctx context.Context, arguments string) (*tool.Action, error) {
				return prepare(context.WithValue(ctx, fileLoaderKey{}, load), arguments)
			}
		}
	}
}

// LoadFile reads a file while a Write plans. The Plan must list it in Files.
func LoadFile(ctx context.Context, name string, maxBytes int64) (tool.File, error) {
	load, ok := ctx.Value(fileLoaderKey{}).(FileLoader)
	if !ok {
		return tool.File{}, errors.New("this conversation has no folder, so it has no file to send. The user can open it in the folder that holds the file")
	}
	return load(ctx, name, maxBytes)
}

// declareFiles binds an action to the content of the files that it sends. Their bytes leave
// unmasked and unseen, so no rule allows that.
func declareFiles(effects *tool.Effects, files []tool.File) {
	for _, file := range files {
		sum := sha256.Sum256(file.Content)
		effects.Post.Attachments = append(effects.Post.Attachments, tool.SentFile{Path: file.Path, Size: len(file.Content), SHA256: hex.EncodeToString(sum[:])})
		effects.AlwaysAsks = string(policy.WhySendsFile)
		if file.Sensitive {
			effects.SensitiveReads = append(effects.SensitiveReads, file.Path)
		}
	}
}

// secretWarnings names the sensitive files, and those in which the masker finds something.
func (c *Client) secretWarnings(files []tool.File) (warnings []*msg.Message) {
	for _, file := range files {
		if file.Sensitive || len(c.masker.Find(string(file.Content))) > 0 {
			warnings = append(warnings, msg.New("post.file_holds_secret", "{path} seems to hold a secret, which would be sent as it is.", Line(file.Path, 200)))
		}
	}
	return warnings
}
