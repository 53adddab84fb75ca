package google

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/document"
)

// maxDocumentBytes leaves room in a reply for the base64 of an attachment.
const maxDocumentBytes = 12_000_000

// attachmentText reads a mail's attachment, counted from 1. Its errors quote nothing that the sender chose.
func attachmentText(ctx context.Context, c *connect.Client, message gjson.Result, number int) (string, error) {
	all := attachments(message.Get("payload"))
	if number < 1 || number > len(all) {
		return "", fmt.Errorf("the mail has no attachment %d. It has %d, counted from 1", number, len(all))
	}
	part := all[number-1]
	body := part.Get("body")
	if size := body.Get("size").Uint(); size > maxDocumentBytes {
		return "", tooLarge(size, maxDocumentBytes)
	}
	if aside := body.Get("attachmentId").Str; aside != "" {
		var err error
		if body, err = get(ctx, c, gmailAPI+"messages/"+url.PathEscape(message.Get("id").Str)+"/attachments/"+url.PathEscape(aside), nil); err != nil {
			return "", err
		}
	}
	name := decodeWords(part.Get("filename").Str)
	content, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(body.Get("data").Str, "="))
	if err != nil || !document.Is(name, content) {
		return "", errors.New("only an attached PDF, Word, Excel or PowerPoint file or notebook can be read. The user can open this one in Gmail")
	}
	text, err := c.DocumentText(ctx, name, content)
	return "Attachment: " + attachmentEntry(part) + "\n\n" + text, err
}

func tooLarge(size, limit uint64) error {
	return fmt.Errorf("the file has %s, which is over the limit of %s. The user can download it into a workspace", humanize.Bytes(size), humanize.Bytes(limit))
}
