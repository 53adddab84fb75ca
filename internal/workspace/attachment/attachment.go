// Package attachment decides what can go with a message: text, or an image in a format that every provider takes.
package attachment

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/event"
	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// The largest attachments, in bytes.
const (
	MaxText  = 1 << 20
	MaxImage = 5 << 20
)

// TooLarge refuses an attachment for its size.
type TooLarge struct {
	Name string
	// Limit is MaxText or MaxImage.
	Limit int
}

func (e TooLarge) Error() string { return e.Unwrap().Error() }

func (e TooLarge) Unwrap() error {
	if e.Limit == MaxImage {
		return msg.New("attachment.image_too_large", "{name} is over the limit of {limit} MB for an attached image", e.Name, e.Limit>>20)
	}
	return msg.New("attachment.text_too_large", "{name} is over the limit of {limit} MB for attached text. Put it in the workspace, where the model can search it and read it in pages", e.Name, e.Limit>>20)
}

// Image returns content as an image, or nil if it is none.
func Image(content []byte) *llm.Image {
	mediaType := imaging.MediaType(content)
	if mediaType == "" {
		return nil
	}
	return &llm.Image{MediaType: mediaType, Data: content}
}

// CheckSize refuses content that is over the limit of its kind, with TooLarge.
func CheckSize(name string, content []byte) error {
	limit := MaxText
	if Image(content) != nil {
		limit = MaxImage
	}
	if len(content) > limit {
		return TooLarge{name, limit}
	}
	return nil
}

// New makes an attachment of a file's content, of which MaxImage+1 bytes are enough to judge it.
func New(name string, content []byte) (event.Attachment, error) {
	attachment := event.Attachment{Name: name, Image: Image(content)}
	if err := CheckSize(name, content); err != nil {
		return attachment, err
	}
	if attachment.Image != nil {
		fitted, err := imaging.Fit(content)
		if err != nil {
			return attachment, msg.New("attachment.bad_image", "the image {name} {cause}", name, err)
		}
		attachment.Image = &fitted.Image
		return attachment, nil
	}
	// The UTF-8 mark is cut here, since BOMOverride would stop validating after it.
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), strings.TrimPrefix(string(content), "\ufeff"))
	if err != nil {
		return attachment, msg.New("attachment.not_utf8", "{name} is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image. If it is text in another encoding, save it as UTF-8", name)
	}
	if strings.ContainsRune(text, 0) || isDocument(content) {
		return attachment, msg.New("attachment.not_text", "{name} is neither text nor a PNG, JPEG, GIF or WebP image", name)
	}
	attachment.Text = text
	return attachment, nil
}

// isDocument recognises a PDF, which can be all ASCII and still hold no readable text.
func isDocument(content []byte) bool { return bytes.HasPrefix(content, []byte("%PDF-")) }

// Read reads as much as New needs.
func Read(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, MaxImage+1)) }
