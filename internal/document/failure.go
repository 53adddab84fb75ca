package document

import (
	"ambit/internal/document/extract"
	"ambit/internal/msg"
)

// The problems that package extract cannot see.
const (
	tooLarge      extract.Problem = "size"
	tooSlow       extract.Problem = "time"
	tooMuchMemory extract.Problem = "memory"
	noProcess     extract.Problem = "process"
)

// Failure says why a document cannot be read. Its text is a clause that begins with "it".
type Failure struct{ Problem extract.Problem }

func (f Failure) Error() string { return f.Unwrap().Error() }

func (f Failure) Unwrap() error {
	switch f.Problem {
	case extract.Encrypted:
		return msg.New("document.encrypted", "it is encrypted. Use a copy that is saved without a password")
	case extract.Unsupported:
		return msg.New("document.unsupported", "it is in an old or unknown format. Use a copy that is saved as PDF, .docx, .xlsx, .pptx or a version 4 notebook")
	case tooLarge:
		return msg.New("document.too_large", "it is over the limit of {limit} MB for a document", MaxSize>>20)
	case extract.UnpacksTooLarge:
		return msg.New("document.unpacks_too_large", "it unpacks to more than the limit of {limit} MB", extract.MaxUnpacked>>20)
	case extract.TooMuchText:
		return msg.New("document.too_much_text", "it has more than the limit of {limit} MB of text", extract.MaxText>>20)
	case extract.TooManyPages:
		return msg.New("document.too_many_pages", "it has more than the limit of {limit} pages to read at once", extract.MaxPages)
	case tooSlow:
		return msg.New("document.too_slow", "it takes longer to read than the limit of {limit} seconds", int(maxTime.Seconds()))
	case tooMuchMemory:
		return msg.New("document.too_much_memory", "it takes more memory to read than the limit of {limit} MB", maxMemory>>20)
	case noProcess, extract.NoEngine:
		return msg.New("document.no_reader", "it needs Ambit's document reader, which could not be started. Try again")
	}
	return msg.New("document.damaged", "it is damaged or incomplete. Use another copy")
}
