// Package extract parses documents. It runs only in the confined process that package document starts.
//
// It never escapes a text, and cuts one only far from what is shown, since a secret that was changed in that way
// could not be recognised afterwards.
package extract

import (
	"strings"

	"ambit/internal/imaging"
	"ambit/internal/llm"
)

// The limits of one reading.
const (
	MaxPages    = 5000
	MaxText     = 16 << 20
	MaxUnpacked = 256 << 20
	MaxImages   = 4
)

// The marks in a table's rows. CellBreak ends a line for masking, and is shown as a space.
const (
	CellBreak    = "\x1f"
	RowStart     = "|" + CellBreak
	BetweenCells = CellBreak + "|" + CellBreak
	RowEnd       = CellBreak + "|\n"
)

// Kind is a family of formats that the start of a file tells apart.
type Kind string

// The kinds.
const (
	PDF      Kind = "pdf"
	Office   Kind = "office"
	Notebook Kind = "notebook"
)

// Problem is why a document cannot be read. Any other error means Damaged.
type Problem string

// The problems.
const (
	Damaged         Problem = "damaged"
	Encrypted       Problem = "encrypted"
	Unsupported     Problem = "unsupported"
	UnpacksTooLarge Problem = "unpacked"
	TooMuchText     Problem = "text"
	TooManyPages    Problem = "pages"
	NoEngine        Problem = "engine"
)

func (p Problem) Error() string { return string(p) }

// Request says what to extract.
type Request struct {
	Kind Kind
	// First and Last are pages, counted from 1. If Last is zero, it is the document's last.
	First, Last int
	// ImagesFrom, if set, is the first page whose images are wanted, and ImagesTo, if set, the last.
	ImagesFrom, ImagesTo int
}

// Content is what was extracted.
type Content struct {
	Format, Unit string
	Count        int
	Pages        []Page
	// Wrapped says that a line may end anywhere, even inside a word.
	Wrapped bool
}

// Output is an output of a notebook's cell. Omitted counts the bytes that are missing from its middle.
type Output struct {
	Text    string
	Omitted int
}

// Page is a page, slide, sheet or cell.
type Page struct {
	Number      int
	Label, Text string
	Outputs     []Output
	// Pictures counts the images that there are to show. Images has those that were wanted and had room.
	Pictures int
	Images   []llm.Image
}

// Parser extracts from a document's bytes. It needs no files.
type Parser func(content []byte, request Request) (Content, error)

// Prepare returns the parser of a kind. cache, if set, is the folder for the compiled PDF engine.
func Prepare(kind Kind, cache string) (Parser, error) {
	switch kind {
	case PDF:
		return preparePDF(cache)
	case Office:
		return parseOffice, nil
	case Notebook:
		return parseNotebook, nil
	}
	return nil, Unsupported
}

// picture makes an image's bytes, if they turn out to be wanted.
type picture func() ([]byte, error)

// collect reads the requested pages, within the limits.
func (r Request) collect(c Content, read func(index int) (Page, []picture, error)) (Content, error) {
	last := c.Count
	if r.Last > 0 {
		last = min(last, r.Last)
	}
	if last-r.First >= MaxPages {
		return c, TooManyPages
	}
	size, images := 0, 0
	for number := r.First; number <= last; number++ {
		page, pictures, err := read(number - 1)
		if err != nil {
			return c, err
		}
		page.Number, page.Pictures, page.Text = number, len(pictures), unixLines(page.Text)
		size += len(page.Text)
		for _, output := range page.Outputs {
			size += len(output.Text)
		}
		if size > MaxText {
			return c, TooMuchText
		}
		for _, draw := range pictures {
			if r.ImagesFrom == 0 || number < r.ImagesFrom || r.ImagesTo > 0 && number > r.ImagesTo || images == MaxImages {
				break
			}
			data, _ := draw() // Fit refuses what a failure leaves, and the image counts as not shown
			if fitted, err := imaging.Fit(data); err == nil {
				page.Images = append(page.Images, fitted.Image)
				images++
			}
		}
		c.Pages = append(c.Pages, page)
	}
	return c, nil
}

func unixLines(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.ReplaceAll(text, "\x00", "")
}

// tableRow is one line of a Markdown table.
func tableRow(cells []string) string {
	marked := make([]string, len(cells))
	for i, cell := range cells {
		marked[i] = strings.ReplaceAll(strings.TrimSpace(unixLines(cell)), "\n", CellBreak)
	}
	return RowStart + strings.Join(marked, BetweenCells) + RowEnd
}

// table takes its first row for the heading.
func table(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		text.WriteString(tableRow(row))
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}
