package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// These keep the time and memory that a page takes in proportion to its size.
const (
	maxElements      = 150_000
	maxArticleWeight = 40 << 20
	maxNesting       = 10
	maxColumns       = 40
	// maxSpanned bounds the cells that reach into later rows and push those wider.
	maxSpanned = 500
)

// pageSize is how big a page is.
type pageSize struct {
	elements int
	// weight counts each byte of text once for each element around it, and an
	// element as some text. The cost of finding an article follows it.
	weight int
}

// simplify removes what a reader would not see, and flattens the structures
// whose Markdown could be many times the size of their HTML.
func simplify(root *html.Node) pageSize {
	var size pageSize
	size.visit(root, position{})
	return size
}

// position is what lies around a node.
type position struct {
	depth int
	// nesting counts the elements that indent or repeat their content.
	nesting int
	inCode  bool
}

func (e *pageSize) visit(node *html.Node, at position) {
	if node.Type == html.TextNode {
		e.weight += at.depth * len(node.Data)
		if at.inCode { // each line is indented once for each level, as an element would be
			e.elements += at.nesting * strings.Count(node.Data, "\n")
		}
		return
	}
	at.depth++
	e.elements++
	e.weight += at.depth * 50
	switch node.DataAtom {
	case atom.Blockquote, atom.Ul, atom.Ol, atom.Table:
		if len(dom.GetAttributeOr(node, "start", "")) > 4 { // a list's numbers set its indent
			node.Attr = nil
		}
		if at.nesting++; at.nesting > maxNesting || node.DataAtom == atom.Table && isTooWide(node) {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	case atom.Pre:
		at.inCode = true
	case atom.Td, atom.Th:
		// A cell's end must show even where its table is not rendered as one.
		node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
	}
	for _, child := range slices.Collect(node.ChildNodes()) {
		if isUnseen(child) {
			node.RemoveChild(child)
		} else {
			e.visit(child, at)
		}
	}
}

func isUnseen(node *html.Node) bool {
	switch node.DataAtom {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Select:
		return true
	}
	return node.Type == html.CommentNode
}

// isTooWide says whether a table could come to more than maxColumns, to which
// every one of its rows would be filled out.
func isTooWide(table *html.Node) bool {
	spanned := 0
	for row := range table.Descendants() {
		if row.DataAtom != atom.Tr {
			continue
		}
		columns := 0
		for cell := range row.ChildNodes() {
			if cell.Type != html.ElementNode {
				continue
			}
			columns += span(cell, "colspan")
			spanned += (span(cell, "rowspan") - 1) * span(cell, "colspan")
			if columns > maxColumns || spanned > maxSpanned {
				return true
			}
		}
	}
	return false
}

func span(cell *html.Node, name string) int {
	count, _ := strconv.Atoi(dom.GetAttributeOr(cell, name, "")) // what is not a number spans one
	return min(max(count, 1), maxElements)
}
