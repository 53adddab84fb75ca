package richtext

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"ambit/internal/proc"
)

// inline turns the text of a paragraph or a cell into spans.
type inline struct {
	theme   Theme
	parser  parser.Parser
	files   map[place]string // what Theme.Link answered
	lookups int
}

// newInlineParser knows no block but the paragraph, and no HTML.
func newInlineParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(emphasisParser{}, 3),
		),
	)
}

func (in *inline) spans(markdown string, base style) []span {
	source := []byte(strings.TrimLeft(markdown, " \t"))
	var spans []span
	for block := in.parser.Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		spans = in.children(spans, block, source, base, false)
	}
	return spans
}

// children appends the content of a node. In the label of a link, nothing becomes a link of its own.
func (in *inline) children(spans []span, parent ast.Node, source []byte, look style, label bool) []span {
	words := func(text string, look style) {
		if label {
			spans = append(spans, span{visible(text), look})
		} else {
			spans = in.autolink(spans, visible(text), look)
		}
	}
	var prose []byte // neighbouring text nodes, which may part a path or an entity
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			prose = append(prose, node.Segment.Value(source)...)
			if node.SoftLineBreak() || node.HardLineBreak() {
				prose = append(prose, '\n')
			}
			if _, more := node.NextSibling().(*ast.Text); !more {
				words(unescape(string(prose)), look)
				prose = prose[:0]
			}
		case *ast.CodeSpan:
			var code []byte
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				code = append(code, part.(*ast.Text).Segment.Value(source)...)
			}
			codeLook := look
			codeLook.colour = cyan
			words(strings.ReplaceAll(string(code), "\n", " "), codeLook)
		case *emphasis:
			spans = in.children(spans, node, source, look.with(node.attributes), label)
		case *ast.Link:
			spans = in.link(spans, node, source, look, node.Destination, node.Title)
		case *ast.Image:
			spans = in.link(spans, node, source, look, node.Destination, node.Title)
		}
	}
	return spans
}

// link appends a label, and after it the destination if that differs.
func (in *inline) link(spans []span, node ast.Node, source []byte, look style, destination, title []byte) []span {
	target := unescape(string(destination))
	linked := look
	if linked.url = webURL(target); linked.url == "" {
		linked.url = in.fileURL(target)
	}
	labelLook := linked.with(underline)
	labelLook.colour = in.theme.blue()
	start := len(spans)
	spans = in.children(spans, node, source, labelLook, true)

	// A destination is never struck out or bold, whatever is around it.
	shown := strings.ReplaceAll(visible(target), "\n", `\n`)
	switch label := plain(spans[start:]); {
	case label == "":
		spans = append(spans, span{shown, labelLook})
	case shown != "" && shown != label && shown != "mailto:"+label:
		spans = append(spans, faint(" ("), span{shown, style{attributes: dim, url: linked.url}}, faint(")"))
	}
	if len(title) > 0 {
		spans = append(spans, faint(` "`+visible(unescape(string(title)))+`"`))
	}
	return spans
}

// visible makes text fit for a span. Only newlines remain to be dealt with.
func visible(text string) string {
	return strings.ReplaceAll(proc.EscapeInvisible(text), "\t", " ")
}

// unescape resolves backslash escapes and entities.
func unescape(text string) string {
	const longestEntity = 34
	var out strings.Builder
	for {
		at := strings.IndexAny(text, `\&`)
		if at < 0 || at == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		text = text[at:]
		written, meant := text[:1], text[:1]
		if text[0] == '\\' && util.IsPunct(text[1]) {
			written, meant = text[:2], text[1:2]
		} else if end := strings.IndexByte(text[:min(len(text), longestEntity)], ';'); text[0] == '&' && end > 0 {
			// A longer result means that only the start of the name is an entity, as in "&copyright;".
			if resolved := html.UnescapeString(text[:end+1]); utf8.RuneCountInString(resolved) <= 2 {
				written, meant = text[:end+1], resolved
			}
		}
		out.WriteString(meant)
		text = text[len(written):]
	}
}

// emphasis is italic, bold or struck text.
type emphasis struct {
	ast.Emphasis
	attributes attributes
}

// emphasisParser reads *, _ and ~~. It departs from CommonMark where that misreads Korean or loses part of a name.
type emphasisParser struct{ mark byte }

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (p emphasisParser) IsDelimiter(b byte) bool { return b == p.mark }

func (emphasisParser) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (p emphasisParser) OnMatch(marks int) ast.Node {
	switch {
	case p.mark == '~':
		return &emphasis{attributes: struck}
	case marks == 2:
		return &emphasis{attributes: bold}
	}
	return &emphasis{attributes: italic}
}

func (emphasisParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	marks := parser.ScanDelimiter(line, before, 1, emphasisParser{line[0]})
	if marks == nil {
		return nil
	}
	after, size := utf8.DecodeRune(line[marks.Length:])
	second, _ := utf8.DecodeRune(line[marks.Length+size:])
	switch {
	case marks.Char == '~' && marks.Length != 2, // ~5 or 1~2
		marks.Char == '_' && after == '.' && unicode.IsLetter(second),          // __init__.py
		marks.Char == '*' && marks.Length == 1 && before == '/',                // src/*.go
		marks.Char == '*' && unicode.IsDigit(before) && unicode.IsDigit(after): // 2*3
		marks.CanOpen, marks.CanClose = false, false
	case marks.Char != '_': // **값(value)**은
		marks.CanOpen = marks.CanOpen || eastAsian(before) && !unicode.IsSpace(after)
		marks.CanClose = marks.CanClose || eastAsian(after) && !unicode.IsSpace(before)
	}
	marks.Segment = segment.WithStop(segment.Start + marks.Length)
	block.Advance(marks.Length)
	context.PushDelimiter(marks)
	return marks
}

func eastAsian(r rune) bool {
	return unicode.In(r, unicode.Hangul, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
