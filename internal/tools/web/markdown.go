package web

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"ambit/internal/egress"
)

// maxLinkBytes bounds what making links absolute can add to a page.
const maxLinkBytes = 4 << 20

// toMarkdown returns the title and the readable content of an HTML page.
func toMarkdown(ctx context.Context, source string, address *url.URL) (title, text string, err error) {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", "", unreadable("The page's HTML is nested too deeply to read. Try another source.")
	}
	if element := firstElement(root, "title"); element != nil && element.Namespace == "" {
		title = dom.CollectText(element)
	}
	if element := firstElement(root, "base"); element != nil {
		if declared, err := address.Parse(dom.GetAttributeOr(element, "href", "")); err == nil {
			address = declared
		}
	}
	text, err = convert(ctx, root, address, mainContent)
	return title, text, err
}

// Markdown returns all the readable content of a document, which it changes. Links are relative to address.
func Markdown(ctx context.Context, root *html.Node, address *url.URL) (string, error) {
	return convert(ctx, root, address, func(whole *html.Node, _ pageSize) *html.Node { return whole })
}

// convert returns the part of a document that pick chooses.
func convert(ctx context.Context, root *html.Node, address *url.URL, pick func(*html.Node, pageSize) *html.Node) (string, error) {
	size := simplify(root)
	if size.elements > maxElements {
		return "", unreadable(fmt.Sprintf("The page is over the limit of %d HTML elements. Look for a smaller one.", maxElements))
	}
	markdown, err := newConverter(address).ConvertNode(pick(root, size), converter.WithContext(ctx))
	return string(markdown), err
}

func firstElement(root *html.Node, name string) *html.Node {
	return dom.FindFirstNode(root, func(node *html.Node) bool { return dom.NodeName(node) == name })
}

// mainContent returns a page's article without the menus around it. An index
// or a reference page, of which that would lose most, is returned whole.
func mainContent(root *html.Node, size pageSize) *html.Node {
	if size.weight > maxArticleWeight || !readability.CheckDocument(root) {
		return root
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the languages of code blocks
	article, err := parser.ParseDocument(root, nil)
	if err != nil || article.Node == nil {
		return root
	}
	whole := root
	if marked := firstElement(root, "main"); marked != nil {
		whole = marked
	}
	if 2*textBytes(article.Node) < textBytes(whole) {
		return whole
	}
	return article.Node
}

func textBytes(root *html.Node) int {
	total := 0
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			total += len(strings.TrimSpace(node.Data))
		}
	}
	return total
}

func newConverter(address *url.URL) *converter.Converter {
	c := converter.NewConverter(
		// The reader is a model, which would copy the backslashes.
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
			strikethrough.NewStrikethroughPlugin(),
			table.NewTablePlugin(
				table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
				table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
				table.WithHeaderPromotion(true),
			),
		),
	)
	links := &linkRenderer{page: address}
	c.Register.RendererFor("a", converter.TagTypeInline, links.render, converter.PriorityEarly)
	c.Register.RendererFor("img", converter.TagTypeInline, renderImage, converter.PriorityEarly)
	return c
}

// linkRenderer writes each link as web_fetch would request it. The converter's
// own would encode queries anew, which some servers do not take for the same.
type linkRenderer struct {
	page    *url.URL
	written int
}

func (l *linkRenderer) render(ctx converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	var content bytes.Buffer
	ctx.RenderChildNodes(ctx, &content, node)
	label := strings.TrimSpace(content.String())
	target := l.target(strings.TrimSpace(dom.GetAttributeOr(node, "href", "")))
	if label == "" || target == "" {
		fmt.Fprint(w, &content)
		return converter.RenderSuccess
	}
	before, after, _ := strings.Cut(content.String(), label)
	fmt.Fprintf(w, "%s[%s](%s)%s", before, strings.Join(strings.Fields(label), " "), target, after)
	return converter.RenderSuccess
}

// target is empty for a link that leads nowhere that can be fetched.
func (l *linkRenderer) target(href string) string {
	if href == "" || href[0] == '#' || l.written > maxLinkBytes {
		return ""
	}
	resolved, err := l.page.Parse(href)
	if err != nil {
		return ""
	}
	spelled := resolved.String()
	l.written += len(spelled)
	address, _, _ := egress.NormalURL(spelled) // empty if it is refused
	if urlLength(address) < len(address) {
		return strings.NewReplacer("(", "%28", ")", "%29", "[", "%5B", "]", "%5D").Replace(address)
	}
	return address
}

// renderImage keeps only the description, since an image cannot be fetched.
func renderImage(_ converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
	if words := strings.Fields(dom.GetAttributeOr(node, "alt", "")); len(words) > 0 {
		fmt.Fprintf(w, "(image: %s)", strings.Join(words, " "))
	}
	return converter.RenderSuccess
}
