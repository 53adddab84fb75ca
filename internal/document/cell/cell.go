// Package cell turns a change to one cell of a notebook into an edit of the notebook's JSON, which leaves all its
// other bytes alone. It only finds places in that text, so it needs no process of its own.
package cell

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/edit"
)

// Usage tells a model how to name a cell.
const Usage = `cell "3" edits that cell's source; "delete 3" takes all its source as old; "insert code 3" or "insert markdown 3" adds new as cell 3`

// Op is what is done to a cell.
type Op string

// The operations, as a model writes them.
const (
	Edit           Op = ""
	Delete         Op = "delete"
	InsertCode     Op = "insert code"
	InsertMarkdown Op = "insert markdown"
)

// Target is an operation on a cell, counted from 1.
type Target struct {
	Op     Op
	Number int
}

// ParseTarget reads what Usage describes.
func ParseTarget(text string) (Target, error) {
	if words := strings.Fields(text); len(words) > 0 {
		number, _ := strconv.Atoi(words[len(words)-1]) // zero is refused below
		op := Op(strings.Join(words[:len(words)-1], " "))
		if number > 0 && (op == Edit || op == Delete || op == InsertCode || op == InsertMarkdown) {
			return Target{op, number}, nil
		}
	}
	return Target{}, errors.New("that names no cell: " + Usage)
}

// Change returns the edit of notebook that does e to the cell.
func (t Target) Change(notebook string, e edit.Edit) (none edit.Edit, _ error) {
	list := gjson.Get(notebook, "cells")
	if !json.Valid([]byte(notebook)) || !list.IsArray() {
		return none, errors.New("it cannot be read as a notebook. Read it with encoding utf-8, and edit it without cell")
	}
	var cells []gjson.Result
	for _, cell := range list.ForEach {
		cells = append(cells, cell)
	}
	inserts := t.Op == InsertCode || t.Op == InsertMarkdown
	if t.Number > len(cells)+1 || t.Number > len(cells) && !inserts {
		return none, fmt.Errorf("it has no cell %d: the last is %d", t.Number, len(cells))
	}
	if inserts {
		return t.insert(notebook, list, cells, e.New), nil
	}
	source := cells[t.Number-1].Get("source")
	if t.Op == Edit {
		return editSource(notebook, source, e)
	}
	if strings.TrimSpace(e.Old) != strings.TrimSpace(joined(source)) || e.New != "" {
		return none, fmt.Errorf("to delete cell %d, give all its source as old, and an empty new. Read it again if it has changed", t.Number)
	}
	switch i := t.Number - 1; {
	case i > 0:
		return replace(notebook, end(cells[i-1]), end(cells[i]), ""), nil
	case len(cells) > 1:
		return replace(notebook, cells[0].Index, cells[1].Index, ""), nil
	}
	return replace(notebook, list.Index, end(list), "[]"), nil
}

func end(value gjson.Result) int { return value.Index + len(value.Raw) }

// replace quotes the whole notebook, so that the edit fits in only one place.
func replace(notebook string, from, to int, text string) edit.Edit {
	return edit.Edit{Old: notebook, New: notebook[:from] + text + notebook[to:]}
}

// joined reads a source that is a string or a list of lines.
func joined(source gjson.Result) string {
	var text strings.Builder
	for _, line := range source.Array() {
		text.WriteString(line.Str)
	}
	return text.String()
}

func editSource(notebook string, source gjson.Result, e edit.Edit) (none edit.Edit, _ error) {
	text := joined(source)
	switch count := strings.Count(text, e.Old); {
	case !source.Exists():
		return none, errors.New("that cell has no source. Read the notebook with encoding utf-8, and edit it without cell")
	case e.Old == "" && text != "":
		return none, errors.New("old is empty, but the cell is not. Give a neighbouring line as old and repeat it in new")
	case count == 0:
		return none, errors.New("old is not in that cell's source. Read the cell again, and copy from it exactly, without any hidden secret")
	case count > 1 && !e.All:
		return none, fmt.Errorf("old is in that cell %d times. Give more of the text around it, or set all", count)
	}
	text = strings.ReplaceAll(text, e.Old, e.New)
	if !source.IsArray() {
		return replace(notebook, source.Index, end(source), quote(text)), nil
	}
	// Lines that stay keep their spelling.
	spelled := map[string]string{}
	for _, line := range source.Array() {
		spelled[line.Str] = line.Raw
	}
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, cmp.Or(spelled[line], quote(line)))
	}
	outer := lineStart(notebook, source.Index)
	inner := outer + indentUnit(notebook)
	if len(lines) == 0 {
		inner, outer = "", ""
	}
	return replace(notebook, source.Index, end(source), "["+inner+strings.Join(lines, ","+inner)+outer+"]"), nil
}

func (t Target) insert(notebook string, list gjson.Result, cells []gjson.Result, source string) edit.Edit {
	lines := []string{}
	for line := range strings.Lines(source) {
		lines = append(lines, line)
	}
	cell := map[string]any{"cell_type": "markdown", "metadata": struct{}{}, "source": lines}
	if t.Op == InsertCode {
		cell["cell_type"], cell["execution_count"], cell["outputs"] = "code", nil, []any{}
	}
	// Earlier versions forbid an ID. It follows from the content, so that staging the call again gives the same proposal.
	if gjson.Get(notebook, "nbformat_minor").Int() >= 5 {
		cell["id"] = fmt.Sprintf("%.4x", sha256.Sum256([]byte(notebook+source)))
	}
	outer, unit := lineStart(notebook, list.Index), indentUnit(notebook)
	inner := outer + unit
	text := encode(cell, strings.TrimPrefix(inner, "\n"), unit)
	switch {
	case len(cells) == 0:
		return replace(notebook, list.Index, end(list), "["+inner+text+outer+"]")
	case t.Number == 1:
		return replace(notebook, cells[0].Index, cells[0].Index, text+","+inner)
	}
	at := end(cells[t.Number-2])
	return replace(notebook, at, at, ","+inner+text)
}

// lineStart returns the line break and the indent before the line that has an offset. The first line has none.
func lineStart(notebook string, offset int) string {
	at := strings.LastIndexByte(notebook[:offset], '\n')
	if at < 0 {
		return ""
	}
	return notebook[at : len(notebook)-len(strings.TrimLeft(notebook[at+1:], " \t"))]
}

// indentUnit is one level of the notebook's indentation.
func indentUnit(notebook string) string {
	return strings.TrimPrefix(lineStart(notebook, gjson.Get(notebook, "cells").Index), "\n")
}

func quote(text string) string { return encode(text, "", "") }

func encode(value any, prefix, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value) // strings and maps of them always encode
	return strings.TrimSuffix(text.String(), "\n")
}
