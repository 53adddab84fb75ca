package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

const (
	maxPageLines = 2000
	maxLineWidth = 16 << 10
	// lineContext is how much of a long line is masked before it is cut, so that no secret is cut first.
	lineContext = 64 << 10
)

// page gathers the numbered lines that one read shows.
type page struct {
	first, limit int
	// maxBytes bounds the page, and width a line, in bytes.
	maxBytes, width int
	text            strings.Builder
	hashes          []uint32
	shown           int
	full            bool
	// lines counts the lines passed, which are all of them if counted is set.
	lines   int
	counted bool

	cutLines, invalid, crlf, unusualEnds bool
}

func newPage(offset, limit, room int) *page {
	if limit == 0 {
		limit = maxPageLines
	}
	return &page{first: max(offset, 1), limit: min(limit, maxPageLines), maxBytes: room, width: min(room*3/4, maxLineWidth)}
}

// read fills the page, and with countAll goes on to the end of text.
func (p *page) read(ctx context.Context, text io.Reader, stream *redact.Stream, countAll bool) error {
	var blocks edit.Blocks
	blocks.Reset(text, lineContext)
	for !p.full || countAll {
		block, cut, err := blocks.Next()
		if p.counted = errors.Is(err, io.EOF); p.counted {
			break
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		count := bytes.Count(block, []byte{'\n'})
		if block[len(block)-1] != '\n' {
			count++
		}
		switch {
		case p.full:
		case p.lines+count < p.first:
			stream.Skip(string(block))
		default:
			p.invalid = p.invalid || !cut && !utf8.Valid(block)
			p.add(edit.Show(stream, string(block)), cut)
		}
		p.lines += count
	}
	p.unusualEnds = blocks.UnusualEnds()
	return nil
}

// add takes the wanted ones of the lines that follow those passed.
func (p *page) add(lines string, cut bool) {
	number := p.lines
	for line := range strings.Lines(lines) {
		if number++; number < p.first {
			continue
		}
		whole := edit.TrimLineEnd(line)
		shown := edit.Cut(whole, 0, p.width)
		if cut && shown == whole {
			shown += edit.TruncationMark
		}
		prefix := strconv.Itoa(number) + "\t"
		if p.full = p.shown == p.limit || p.text.Len()+len(prefix)+len(shown) >= p.maxBytes; p.full {
			return
		}
		p.text.WriteString(prefix + shown + "\n")
		p.shown++
		p.crlf = p.crlf || len(line)-len(whole) == len("\r\n")
		if shown == whole {
			p.hashes = append(p.hashes, hashLine([]byte(whole)))
		} else {
			p.cutLines = true
		}
	}
}

func (p *page) result() (tool.Result, error) {
	if p.lines == 0 {
		return tool.Result{Text: "[The file is empty.]"}.WithSummary(msg.New("summary.empty", "empty")), nil
	}
	if p.shown == 0 {
		return tool.Result{}, fmt.Errorf("offset %d is past the end: the file has %s. Use a smaller offset", p.first, plural(p.lines, "line"))
	}
	last, summary := p.first+p.shown-1, tool.Lines(p.shown)
	if p.full || p.first > 1 {
		if summary = msg.New("summary.range", "lines {first}-{last}", p.first, last); p.counted {
			summary = msg.New("summary.range_of", "{lines} of {all}", summary, p.lines)
		}
	}
	if p.full {
		fmt.Fprintf(&p.text, "[Showing %s. Continue with offset=%d.]\n", summary, last+1)
	}
	if p.cutLines {
		fmt.Fprintf(&p.text, "[A line longer than %d KB was cut. search shows the text around a match anywhere in it.]\n", p.width>>10)
	}
	if p.invalid {
		p.text.WriteString("[The file has bytes that are not UTF-8, shown as \uFFFD. Edits leave them alone. To see them, set encoding (such as windows-1252, gbk or euc-kr).]\n")
	}
	if p.unusualEnds {
		p.text.WriteString("[The file has unusual line ends, such as a lone CR, which edits keep.]\n")
	} else if p.crlf {
		p.text.WriteString("[Lines end in CRLF, which edits keep.]\n")
	}
	return tool.Result{Text: p.text.String()}.WithSummary(summary), nil
}
