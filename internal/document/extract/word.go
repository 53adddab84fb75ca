package extract

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxLevel = 8
	maxSpan  = 64
)

// wordFile writes a Word file as Markdown, with its tracked changes accepted.
type wordFile struct {
	links  relations
	styles map[string]*node
	lists  *numbering
}

func parseWord(a *archive, root *node, links relations, request Request) (Content, error) {
	w := &wordFile{
		links:  links,
		styles: by("styleId", a.tree(links.ofType("styles")).all("style")),
		lists:  newNumbering(a.tree(links.ofType("numbering"))),
	}
	text := []string{w.blocks(root)}
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		part := links.ofType(kind + "s")
		w.links = a.relations(part)
		for _, note := range a.tree(part).all(kind) {
			if body := strings.TrimSpace(w.blocks(note)); body != "" {
				text = append(text, fmt.Sprintf("[%s %s]: %s\n", kind, note.attr("id"), body))
			}
		}
	}
	return request.collect(Content{Format: "Word document", Count: 1}, func(int) (Page, []picture, error) {
		return Page{Text: strings.Join(text, "")}, nil, a.err
	})
}

func (w *wordFile) blocks(parent *node) string {
	var text strings.Builder
	for _, n := range parent.elements() {
		switch n.name {
		case "p":
			text.WriteString(w.paragraph(n))
		case "tbl":
			text.WriteString("\n" + w.table(n) + "\n")
		case "del", "moveFrom":
		default:
			text.WriteString(w.blocks(n))
		}
	}
	return text.String()
}

func (w *wordFile) table(n *node) string {
	var rows [][]string
	for _, row := range n.all("tr") {
		if row.child("trPr", "del") != nil {
			continue
		}
		cells := make([]string, row.child("trPr", "gridBefore").number("val", maxSpan))
		for _, cell := range row.all("tc") {
			cells = append(cells, w.blocks(cell))
			cells = append(cells, make([]string, max(cell.child("tcPr", "gridSpan").number("val", maxSpan)-1, 0))...)
		}
		rows = append(rows, cells)
	}
	return table(rows)
}

func (w *wordFile) paragraph(p *node) string {
	level := w.property(p, "numPr", "ilvl").number("val", maxLevel)
	marker := w.lists.next(w.property(p, "numPr", "numId").attr("val"), level)
	text := strings.TrimSpace(w.inline(p))
	if text == "" {
		return ""
	}
	if depth := w.headingDepth(p); depth > 0 {
		return strings.Repeat("#", depth) + " " + marker + text + "\n"
	}
	if marker != "" {
		marker = strings.Repeat("  ", level) + marker
	}
	return marker + text + "\n"
}

// headingDepth is zero for ordinary text. A style's name is English in every language of Word.
func (w *wordFile) headingDepth(p *node) int {
	name := strings.ToLower(w.styles[p.child("pPr", "pStyle").attr("val")].child("name").attr("val"))
	if depth, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
		return min(depth, maxLevel+1)
	}
	if outline := w.property(p, "outlineLvl"); outline != nil && outline.number("val", maxLevel+1) <= maxLevel {
		return outline.number("val", maxLevel) + 1
	}
	if name == "title" {
		return 1
	}
	return 0
}

// property returns a paragraph's own, or else that of its style or of one that this is based on.
func (w *wordFile) property(p *node, names ...string) *node {
	found, style := p.child("pPr").child(names...), w.styles[p.child("pPr", "pStyle").attr("val")]
	for range maxLevel {
		found = cmp.Or(found, style.child("pPr").child(names...))
		style = w.styles[style.child("basedOn").attr("val")]
	}
	return found
}

func (w *wordFile) inline(parent *node) string {
	var text strings.Builder
	for _, n := range parent.elements() {
		switch n.name {
		case "t":
			text.WriteString(n.text)
		case "tab":
			text.WriteString("\t")
		case "br", "cr":
			text.WriteString("\n")
		case "noBreakHyphen":
			text.WriteString("-")
		case "footnoteReference", "endnoteReference", "commentReference":
			fmt.Fprintf(&text, "[%s %s]", strings.TrimSuffix(n.name, "Reference"), n.attr("id"))
		case "docPr":
			text.WriteString("[" + strings.TrimSpace("picture "+n.attr("descr")) + "]")
		case "txbxContent":
			text.WriteString("\n" + w.blocks(n))
		case "hyperlink":
			label, target := w.inline(n), w.links[n.relation()].target
			if target != "" && target != label {
				label = "[" + label + "](" + target + ")"
			}
			text.WriteString(label)
		case "pPr", "del", "moveFrom":
		default:
			text.WriteString(w.inline(n))
		}
	}
	return text.String()
}
