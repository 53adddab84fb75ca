// Package document is the one way to turn a PDF, a Word, Excel or PowerPoint file, or a notebook into text and images.
//
// The bytes are parsed by package extract, in a second process of Ambit's binary that has given up files and the
// network first, and that has limits on its time and memory. What comes back is masked here, and only then shortened.
// An error says why a document cannot be read, and holds nothing from it.
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/document/extract"
	"ambit/internal/llm"
	"ambit/internal/redact"
	"ambit/internal/truncate"
)

const (
	// MaxSize is the largest document, in bytes.
	MaxSize = 64 << 20
	// maxOutput is how many bytes of one output of a notebook's cell are shown.
	maxOutput = 2 << 10
	// margin is how many pages before a range, and in a PDF after it, are masked with it, since a secret may reach there.
	margin = 2
)

// Reader reads documents. Its zero value works, but compiles the PDF engine for each PDF.
type Reader struct {
	// cache is a folder for the compiled PDF engine. It holds machine code, so no command may be able to write to it.
	cache string
}

// NewReader returns the reader that keeps its cache in Ambit's data folder, if there is one.
func NewReader(home string) Reader {
	if home == "" {
		return Reader{}
	}
	return Reader{cache: filepath.Join(home, "pdf-engine")}
}

// Options say what to read of a document.
type Options struct {
	Pages Range
	// Images asks for plots, for the pages of a PDF that have no text, and for a PDF's page if Pages has only that one.
	Images bool
	Masker *redact.Masker
	// Learn, if set, is shown each page before any is masked, so that it can add secrets to Masker.
	Learn func(text string)
}

// Document is the text of the pages that were asked for.
type Document struct {
	// Format is the kind of file, and Unit is what its pages are called, if it has any: page, slide, sheet or cell.
	Format, Unit string
	// Count is how many pages the whole document has.
	Count int
	// Text has each page under its heading.
	Text  string
	Pages []Page
}

// Page is a page, slide, sheet or cell.
type Page struct {
	Number int
	// Line is where it starts in the document's Text, counted from 1.
	Line   int
	Images []llm.Image
	// Text is the page's own, without heading or outputs, and Masked says that a secret is hidden on the page.
	Text   string
	Masked bool
}

// Is reports whether a file that starts with head is a document. The name may be empty, except for a notebook.
func Is(name string, head []byte) bool { return kindOf(name, head) != "" }

// IsNotebook reports whether it is a notebook, which is also text.
func IsNotebook(name string, head []byte) bool { return kindOf(name, head) == extract.Notebook }

// OnlyText reports whether Read failed with err on a file that can still be read as text,
// such as a notebook with a merge conflict, or a note that begins as a PDF does.
func OnlyText(name string, content []byte, err error) bool {
	malformed := errors.Is(err, Failure{extract.Damaged}) || errors.Is(err, Failure{extract.Unsupported})
	if IsNotebook(name, content) {
		return malformed || errors.Is(err, Failure{extract.TooMuchText})
	}
	return malformed && isText(content)
}

// IsPDF reports whether a whole file is one, and not a text that merely begins like one.
func IsPDF(name string, content []byte) bool {
	return kindOf(name, content) == extract.PDF && IsPDFOrOffice(name, content)
}

// IsPDFOrOffice reports whether a whole file is one, and not a text that merely begins like one.
func IsPDFOrOffice(name string, content []byte) bool {
	kind := kindOf(name, content)
	return kind == extract.Office || kind == extract.PDF && (!isText(content) || bytes.HasSuffix(bytes.TrimSpace(content), []byte("%%EOF")))
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func kindOf(name string, head []byte) extract.Kind {
	const firstNameAt = 30 // in a zip file
	begins := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	ending := strings.ToLower(path.Ext(name))
	namedOffice := slices.Contains(strings.Fields(".docx .docm .dotx .xlsx .xlsm .xltx .pptx .pptm .ppsx .potx .doc .xls .ppt"), ending)
	switch {
	case begins("%PDF-"), ending == ".pdf" && bytes.Contains(head[:min(len(head), 512)], []byte("%PDF-")):
		return extract.PDF
	case ending == ".ipynb" && bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")):
		return extract.Notebook
	case namedOffice && (begins(extract.ZipMark) || begins(extract.CompoundMark)):
		return extract.Office
	case begins(extract.ZipMark) && len(head) > firstNameAt:
		for _, part := range []string{"[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/"} {
			if bytes.HasPrefix(head[firstNameAt:], []byte(part)) {
				return extract.Office
			}
		}
	}
	return ""
}

// Load reads as much of a file as Read needs.
func Load(file io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(file, MaxSize+1)) }

// Read reads content, of which Is holds. The error is the context's or a Failure.
func (r Reader) Read(ctx context.Context, name string, content []byte, options Options) (*Document, error) {
	if len(content) > MaxSize {
		return nil, Failure{tooLarge}
	}
	first := max(options.Pages.First, 1)
	request := extract.Request{Kind: kindOf(name, content), First: max(first-margin, 1), Last: options.Pages.Last}
	if options.Images {
		request.ImagesFrom, request.ImagesTo = first, options.Pages.Last
	}
	if request.Kind == extract.PDF && request.Last > 0 {
		request.Last = max(request.Last, request.Last+margin) // the sum may overflow
	}
	found, err := runChild(ctx, job{Request: request, Cache: r.cache, MaxMemory: maxMemory}, content, maxTime)
	if err != nil {
		return nil, err
	}
	if options.Learn != nil {
		for _, page := range found.Pages {
			options.Learn(strings.ReplaceAll(page.Text, extract.CellBreak, "\n"))
			for _, output := range page.Outputs {
				options.Learn(output.Text)
			}
		}
	}
	return assemble(found, options.Pages, options.Masker), nil
}

// assemble masks the pages as one text, and puts those that are wanted under their headings.
func assemble(found extract.Content, wanted Range, masker *redact.Masker) *Document {
	d := &Document{Format: found.Format, Unit: found.Unit, Count: found.Count}
	var text strings.Builder
	hides, line := mask(found, masker), 1
	for i, page := range found.Pages {
		if page.Number < wanted.First || wanted.Last > 0 && page.Number > wanted.Last {
			continue
		}
		body := endLine(page.Text)
		for _, output := range page.Outputs {
			body += "[Output]\n" + endLine(shorten(output.Text, output.Omitted))
		}
		if hides[i] && page.Pictures > 0 {
			page.Images = nil
			body += "[No image is shown, since it could hold a secret that is hidden in the text.]\n"
		} else if page.Pictures > len(page.Images) {
			body += "[It has an image that is not shown here.]\n"
		}
		if d.Unit != "" {
			label := strings.Join(strings.Fields(masker.Mask(page.Label)), " ")
			body = "[" + strings.TrimSuffix(fmt.Sprintf("%s %d: %s", d.Unit, page.Number, label), ": ") + "]\n" + body
		}
		d.Pages = append(d.Pages, Page{Number: page.Number, Line: line, Images: page.Images, Text: page.Text, Masked: hides[i]})
		text.WriteString(body)
		line += strings.Count(body, "\n")
	}
	d.Text = text.String()
	return d
}

func endLine(text string) string {
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	return text + "\n"
}

// shorten keeps the start and the end of an output, which already lacks omitted bytes.
func shorten(output string, omitted int) string {
	if len(output) <= maxOutput && omitted > 0 {
		return fmt.Sprintf("%s[%d bytes left out]", endLine(output), omitted)
	} else if len(output) <= maxOutput {
		return output
	}
	head, tail := truncate.Boundary(output, maxOutput/2), truncate.Boundary(output, len(output)-maxOutput/2)
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", output[:head], tail-head+omitted, output[tail:])
}

// PageAt returns the number of the page that has a line of Text.
func (d *Document) PageAt(line int) int {
	number := 0
	for _, page := range d.Pages {
		if page.Line <= line {
			number = page.Number
		}
	}
	return number
}

// Description names the format and the length, as in "PDF, 3 pages".
func (d *Document) Description() string {
	switch {
	case d.Unit == "":
		return d.Format
	case d.Count == 1:
		return fmt.Sprintf("%s, 1 %s", d.Format, d.Unit)
	}
	return fmt.Sprintf("%s, %d %ss", d.Format, d.Count, d.Unit)
}

// String is the text under its description.
func (d *Document) String() string { return "[" + d.Description() + "]\n" + d.Text }
