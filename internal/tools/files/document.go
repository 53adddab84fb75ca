package files

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"ambit/internal/document"
	"ambit/internal/document/cell"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/search"
)

// headSize is how much of a file tells what kind it is.
const headSize = 512

// presentFile is present for what may also be a document. One that is also text is shown as that if the call names an encoding.
func (t *toolset) presentFile(ctx context.Context, path workspace.Path, content *bufio.Reader, size int64, in readInput, room int) (tool.Result, lineSet, error) {
	head, _ := content.Peek(headSize) // an error comes again at the next read
	if document.Is(path.Rel, head) && (in.Encoding == "" || !document.IsNotebook(path.Rel, head)) {
		whole, err := document.Load(content)
		if err != nil {
			return tool.Result{}, nil, err
		}
		if in.Encoding == "" || bytes.IndexByte(whole, 0) >= 0 {
			if result, err := t.readDocument(ctx, path, whole, in, room); !document.OnlyText(path.Rel, whole, err) {
				return result, nil, err
			}
		}
		content = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(whole), content), headSize)
	}
	return t.present(ctx, content, size, in, room)
}

// readDocument shows a document's text as numbered lines, with the images of the pages that begin in them.
func (t *toolset) readDocument(ctx context.Context, path workspace.Path, content []byte, in readInput, room int) (tool.Result, error) {
	pages, _ := document.ParseRange(in.Pages) // preparing the call has checked it
	options := document.Options{Pages: pages, Images: true, Masker: t.Masker}
	if path.Is(workspace.Sensitive) {
		left := maxLearned
		options.Learn = func(text string) {
			text = text[:min(len(text), left)]
			left -= len(text)
			t.Masker.AddFile([]byte(text))
		}
	}
	doc, err := document.NewReader(t.Home).Read(ctx, path.Rel, content, options)
	if err != nil {
		return tool.Result{}, err
	}
	if len(doc.Pages) == 0 && in.Pages != "" {
		return tool.Result{}, fmt.Errorf("pages %s is past the end (%s). Use a smaller number", in.Pages, doc.Description())
	}
	lines := newPage(in.Offset, in.Limit, room)
	if err := lines.read(ctx, strings.NewReader(doc.Text), t.Masker.Stream(), true); err != nil {
		return tool.Result{}, err
	}
	result, err := lines.result()
	for _, page := range doc.Pages {
		if page.Line >= lines.first && page.Line < lines.first+lines.shown {
			result.Images = append(result.Images, page.Images...)
		}
	}
	result.Text = "[" + doc.Description() + "." + documentAdvice(doc) + "]\n" + result.Text
	return result, err
}

func documentAdvice(doc *document.Document) string {
	switch doc.Unit {
	case "":
		return ""
	case "page":
		return " Set pages to one page to see it as an image too."
	case "cell":
		return ` Set pages to choose cells, or encoding to "utf-8" for the JSON. In edit_file, ` + cell.Usage + "."
	}
	return " Set pages to choose " + doc.Unit + "s."
}

// searchDocument searches the text of a file that a search may open, if it is a document.
func (t *toolset) searchDocument(ctx context.Context, path workspace.Path, pattern *search.Pattern, options search.Options) (*search.Result, error) {
	file, _, err := path.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head := make([]byte, headSize)
	if n, _ := file.ReadAt(head, 0); !document.Is(path.Rel, head[:n]) {
		return nil, nil
	}
	content, err := document.Load(file)
	if err != nil {
		return nil, err
	}
	doc, err := document.NewReader(t.Home).Read(ctx, path.Rel, content, document.Options{Masker: t.Masker})
	if document.OnlyText(path.Rel, content, err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := t.finder().SearchText(ctx, path.Name(), doc.Text, pattern, options)
	for i, hit := range found.Hits {
		if doc.Unit != "" {
			found.Hits[i].Text = fmt.Sprintf("[%s %d] %s", doc.Unit, doc.PageAt(hit.Line), hit.Text)
		}
	}
	return &found, ctx.Err()
}
