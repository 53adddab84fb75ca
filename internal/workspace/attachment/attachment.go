// Package attachment decides what can go with a message: text, a document, or an image in a format that every provider takes.
package attachment

import (
	"context"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/document"
	"ambit/internal/event"
	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/redact"
)

// The largest attachments, in bytes.
const (
	MaxText     = 1 << 20
	MaxImage    = 5 << 20
	MaxDocument = 20 << 20
)

// TooLarge refuses an attachment for its size.
type TooLarge struct {
	Name string
	// Limit is MaxText, MaxImage or MaxDocument.
	Limit int
}

func (e TooLarge) Error() string { return e.Unwrap().Error() }

func (e TooLarge) Unwrap() error {
	if e.Limit == MaxDocument {
		return msg.New("attachment.document_too_large", "{name} is over the limit of {limit} MB for an attached document. Put it in the workspace, where the model can search it and read it in pages", e.Name, e.Limit>>20)
	}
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
	} else if document.Is(name, content) {
		limit = MaxDocument
	}
	if len(content) > limit {
		return TooLarge{name, limit}
	}
	return nil
}

// New makes an attachment of text or an image.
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
	if len(content) > MaxText {
		return attachment, TooLarge{name, MaxText}
	}
	// The UTF-8 mark is cut here, since BOMOverride would stop validating after it.
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), strings.TrimPrefix(string(content), "\ufeff"))
	if err != nil {
		return attachment, msg.New("attachment.not_utf8", "{name} is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image. If it is text in another encoding, save it as UTF-8", name)
	}
	if strings.ContainsRune(text, 0) || document.IsPDFOrOffice("", content) {
		return attachment, msg.New("attachment.not_text", "{name} is neither text nor a PNG, JPEG, GIF or WebP image", name)
	}
	attachment.Text = text
	return attachment, nil
}

// OfFile is New for what may also be a document, which becomes its text and an attachment for each of its images.
func OfFile(ctx context.Context, name string, content []byte, reader document.Reader, masker *redact.Masker) ([]event.Attachment, error) {
	if err := CheckSize(name, content); err != nil {
		return nil, err
	}
	if document.Is(name, content) {
		doc, err := reader.Read(ctx, name, content, document.Options{Images: true, Masker: masker})
		if err == nil {
			return ofDocument(name, doc)
		} else if !document.OnlyText(name, content, err) {
			return nil, msg.New("attachment.bad_document", "{name} cannot be attached: {cause}", name, err)
		}
	}
	attachment, err := New(name, content)
	return []event.Attachment{attachment}, err
}

func ofDocument(name string, doc *document.Document) ([]event.Attachment, error) {
	if len(doc.Text) > MaxText {
		return nil, TooLarge{name, MaxText}
	}
	all := []event.Attachment{{Name: name, Text: doc.String()}}
	for _, page := range doc.Pages {
		for _, image := range page.Images {
			all = append(all, event.Attachment{Name: fmt.Sprintf("%s#%d", name, page.Number), Image: &image})
		}
	}
	return all, nil
}

// Read reads as much of a file as OfFile needs. The name may be empty.
func Read(name string, r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, MaxImage+1))
	if err != nil || len(content) <= MaxImage || !document.Is(name, content) {
		return content, err
	}
	rest, err := io.ReadAll(io.LimitReader(r, MaxDocument-MaxImage))
	return append(content, rest...), err
}
