package document

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"ambit/internal/document/documenttest"
	"ambit/internal/document/extract"
	"ambit/internal/llm"
	"ambit/internal/redact"
)

const (
	keyBegin = "-----BEGIN RSA PRIVATE " + "KEY-----\nX5FVDtsD8LuJF9pX8PiBiXb12pcTB7fuSIa7lRxIkaHxb4QNro9lWqXfcYiE68Fb"
	keyEnd   = "0GNFdwXWbW8BbkzddH2zr41w6/02ut1j3myMpKnYv7XYdOf711CqgE3K3a5+7vUe\nq7Zw==\n-----END RSA PRIVATE KEY-----"
)

func hidesAll(t *testing.T, doc *Document, shown string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(doc.Text, piece) {
			t.Errorf("%q is shown in:\n%s", piece, doc)
		}
	}
	if !strings.Contains(doc.Text, shown) {
		t.Errorf("%q is not shown in:\n%s", shown, doc)
	}
}

func TestEachPieceOfAWrappedSecretIsHiddenWithItsImage(t *testing.T) {
	t.Parallel()
	const known = "Zq8vK2mW9xLp4RtY7nBc3HdF6jSa1GeU"
	pieces := []string{token[:10], token[10:25], token[25:], known[:16], known[16:], "X5FVD", "0GNFd", "q7Zw", "IOSFOD", "NN7EXA"}
	for name, pages := range map[string][]string{
		"lines":         {"a word\n" + token[:10] + "\n" + token[10:25] + " \n" + token[25:] + " stays"},
		"known value":   {"use " + known[:16] + "\n" + known[16:] + " stays"},
		"fixed length":  {"use AKIA" + "IOSFOD\nNN7EXAMPLQ\nthis stays"},
		"after a name":  {"this stays\nthe password:\n" + known[:16] + "x"},
		"after a blank": {"send Bearer\n" + known[16:] + "\n" + known[:16] + " stays"},
		"page break":    {"use " + token[:10] + "\n" + token[10:25] + "\nPage 1 of 2", "ACME runbook\n" + token[25:] + " stays"},
		"private key":   {keyBegin + "\nPage 1 of 2", "ACME runbook\n" + keyEnd + "\nthis stays"},
		"only its end":  {"ACME runbook\n" + keyEnd + "\nthis stays"},
	} {
		found := extract.Content{Wrapped: true}
		for i, text := range pages {
			found.Pages = append(found.Pages, extract.Page{Number: i + 1, Text: text, Pictures: 1, Images: make([]llm.Image, 1)})
		}
		masker := redact.New(nil)
		masker.Add(known)
		doc := assemble(found, Range{}, masker)
		hidesAll(t, doc, " stays", pieces...)
		for _, page := range doc.Pages {
			if len(page.Images) > 0 {
				t.Errorf("%s: page %d has its image", name, page.Number)
			}
		}
	}
}

func TestAKeyIsHiddenAcrossOutputs(t *testing.T) {
	t.Parallel()
	doc := read(t, "a.ipynb", notebook(code("stays", object{"text": keyBegin}, object{"text": "a warning"}, object{"text": keyEnd})), Range{})
	hidesAll(t, doc, "stays", "X5FVD", "warning", "0GNFd", "q7Zw")
}

func TestSecretsInTablesAreHidden(t *testing.T) {
	t.Parallel()
	table := func(rows ...string) string {
		var text strings.Builder
		for _, row := range rows {
			text.WriteString("<tr><tc>" + strings.ReplaceAll(paragraph("", row), "|", "</t></r></p></tc><tc><p><r><t>") + "</tc></tr>")
		}
		return "<tbl>" + text.String() + "</tbl>"
	}
	body := table("DB_PASSWORD|Xk29fjLq0Pz7vv", "S3_BUCKET|files2", "password:||Mn83hdQw1Zr5tt", "yaml|db:\n  password: Uu83hdQw1Zr5ii\n  x: 1") +
		table("User|API key", "ana|Tt83hdQw1Zr5yy", "ben|Rr83hdQw1Zr5oo")
	hidesAll(t, read(t, "a.docx", documenttest.Word(body), Range{}), "| S3_BUCKET | files2 |", "Xk29", "Mn83", "Uu83", "Tt83", "Rr83")
}

func TestAHugeOutputDoesNotBlockItsNotebook(t *testing.T) {
	t.Parallel()
	huge := "first " + token + strings.Repeat("x", extract.MaxText) + token + " last"
	doc := read(t, "a.ipynb", notebook(code("", object{"text": huge}), code("needle")), Range{})
	hidesAll(t, doc, "bytes left out]\n[cell 2: code]\nneedle", token[:8], token[30:])
}

// It is not parallel, since it takes every turn.
func TestAReadingWaitsForItsTurnUntilItIsCancelled(t *testing.T) {
	for range maxChildren {
		children <- struct{}{}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := watchedContext{ctx, cancel}
	if _, err := (Reader{}).Read(waiting, "a.ipynb", []byte(notebook()), Options{}); !errors.Is(err, context.Canceled) || len(children) != maxChildren {
		t.Errorf("with no turn free: %v, and %d are taken", err, len(children))
	}
	<-children
	var tookTurn atomic.Bool
	running := watchedContext{context.Background(), func() { tookTurn.CompareAndSwap(false, len(children) == maxChildren) }}
	if _, err := (Reader{}).Read(running, "a.ipynb", []byte(notebook()), Options{Masker: redact.New(nil)}); err != nil {
		t.Error(err)
	}
	if !tookTurn.Load() || len(children) != maxChildren-1 {
		t.Errorf("took the last turn: %v, and %d are taken afterwards", tookTurn.Load(), len(children))
	}
	for len(children) > 0 {
		<-children
	}
}

// watchedContext calls onWait whenever anything waits on it.
type watchedContext struct {
	context.Context
	onWait func()
}

func (c watchedContext) Done() <-chan struct{} {
	c.onWait()
	return c.Context.Done()
}
