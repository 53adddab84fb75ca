package extract

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// outputEnd is how many bytes are kept of each end of a long output. It is far more than is shown, so that masking has its context.
const outputEnd = 32 << 10

type notebookCell struct {
	Type    string `json:"cell_type"`
	Source  json.RawMessage
	Outputs []notebookOutput
}

type notebookOutput struct {
	Text          json.RawMessage
	Data          map[string]json.RawMessage
	Ename, Evalue string
	Traceback     []string
}

func parseNotebook(content []byte, request Request) (Content, error) {
	var notebook struct {
		Version int `json:"nbformat"`
		Cells   []notebookCell
	}
	if err := json.Unmarshal(content, &notebook); err != nil {
		return Content{}, err
	}
	if notebook.Version != 4 {
		return Content{}, Unsupported
	}
	return request.collect(Content{Format: "Notebook", Unit: "cell", Count: len(notebook.Cells)}, func(index int) (Page, []picture, error) {
		cell := notebook.Cells[index]
		page := Page{Label: cell.Type, Text: joined(cell.Source)}
		var plots []picture
		for _, output := range cell.Outputs {
			if plot := cmp.Or(joined(output.Data["image/png"]), joined(output.Data["image/jpeg"])); plot != "" {
				plots = append(plots, func() ([]byte, error) { return base64.StdEncoding.DecodeString(plot) })
			}
			if text := output.text(); text != "" {
				page.Outputs = append(page.Outputs, bounded(unixLines(ansi.Strip(text))))
			}
		}
		return page, plots, nil
	})
}

// bounded drops the middle of a long output, and with it any word that the cut would part.
func bounded(text string) Output {
	if len(text) <= 2*outputEnd {
		return Output{Text: text}
	}
	const separators = " \t\n,"
	head, tail := text[:outputEnd], text[len(text)-outputEnd:]
	head = head[:strings.LastIndexAny(head, separators)+1]
	if i := strings.IndexAny(tail, separators); i >= 0 {
		tail = tail[i:]
	} else {
		tail = ""
	}
	return Output{Text: head + "\n" + tail, Omitted: len(text) - len(head) - len(tail) - 1}
}

func (o notebookOutput) text() string {
	if o.Ename != "" {
		return cmp.Or(strings.Join(o.Traceback, "\n"), o.Ename+": "+o.Evalue)
	}
	return cmp.Or(joined(o.Text), joined(o.Data["text/markdown"]), joined(o.Data["text/plain"]), joined(o.Data["text/html"]),
		strings.Join(slices.Sorted(maps.Keys(o.Data)), ", "))
}

// joined reads a text that is stored as a string or as a list of lines.
func joined(value json.RawMessage) string {
	var whole string
	if json.Unmarshal(value, &whole) == nil {
		return whole
	}
	var lines []string
	_ = json.Unmarshal(value, &lines) // anything else is no text
	return strings.Join(lines, "")
}
