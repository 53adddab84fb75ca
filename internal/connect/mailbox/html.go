package mailbox

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"ambit/internal/tools/web"
)

// HTMLText returns what a reader would see of a mail, as Markdown. Nothing in it is fetched.
func HTMLText(ctx context.Context, source string) string {
	const unreadable = "[The HTML is too large or too deeply nested to read.]"
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return unreadable
	}
	declutter(root, false)
	text, err := web.Markdown(ctx, root, &url.URL{})
	if err != nil {
		return unreadable
	}
	return text
}

// declutter removes what is hidden, and takes apart the tables that only lay a mail out.
func declutter(node *html.Node, inLayout bool) {
	switch node.DataAtom {
	case atom.Table:
		if inLayout = !holdsData(node); inLayout {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
		if inLayout {
			node.DataAtom, node.Data = atom.Div, "div"
		}
	case atom.Td, atom.Th:
		if inLayout {
			node.DataAtom, node.Data = atom.Span, "span"
			node.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
	for _, child := range slices.Collect(node.ChildNodes()) {
		if isHidden(child) {
			node.RemoveChild(child)
		} else {
			declutter(child, inLayout)
		}
	}
}

// holdsData says whether a table has headings, and no table inside.
func holdsData(table *html.Node) (headed bool) {
	for node := range table.Descendants() {
		if node.DataAtom == atom.Table {
			return false
		}
		headed = headed || node.DataAtom == atom.Th
	}
	return headed
}

// isHidden knows the usual ways to hide a preview text or a tracking image, and is no defence.
func isHidden(node *html.Node) bool {
	style := ";" + strings.ToLower(strings.Join(strings.Fields(dom.GetAttributeOr(node, "style", "")), ""))
	if _, hidden := dom.GetAttribute(node, "hidden"); hidden || strings.Contains(style, ";display:none") || strings.Contains(style, ";visibility:hidden") {
		return true
	}
	return node.DataAtom == atom.Img && slices.ContainsFunc([]string{"width", "height"}, func(side string) bool {
		size := strings.TrimSuffix(dom.GetAttributeOr(node, side, ""), "px")
		return size == "0" || size == "1" || strings.Contains(style, ";"+side+":1px")
	})
}
