package extract

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxColumns = 16384

// workbook holds what the sheets of an Excel file share.
type workbook struct {
	strings []string
	// formats has the number format of each style.
	formats  []numberFormat
	from1904 bool
}

func parseWorkbook(a *archive, root *node, links relations, request Request) (Content, error) {
	epoch := root.child("workbookPr").attr("date1904")
	w := &workbook{from1904: epoch == "1" || epoch == "true"}
	a.each(links.ofType("sharedStrings"), "si", func(n *node) { w.strings = append(w.strings, richText(n)) })
	styles := a.tree(links.ofType("styles"))
	custom := by("numFmtId", styles.child("numFmts").all("numFmt"))
	for _, style := range styles.child("cellXfs").all("xf") {
		code := cmp.Or(custom[style.attr("numFmtId")].attr("formatCode"), builtInFormat(style.number("numFmtId", 1000)))
		w.formats = append(w.formats, parseFormat(code))
	}
	sheets := root.child("sheets").all("sheet")
	return request.collect(Content{Format: "Excel workbook", Unit: "sheet", Count: len(sheets)}, func(index int) (Page, []picture, error) {
		sheet := sheets[index]
		page := Page{Label: sheet.attr("name"), Text: w.sheet(a, links[sheet.relation()].target)}
		if state := sheet.attr("state"); state != "" && state != "visible" {
			page.Label += " (hidden)"
		}
		return page, nil, a.err
	})
}

// sheet writes the rows and columns that hold something, under their numbers and letters.
func (w *workbook) sheet(a *archive, part string) string {
	type cell struct {
		row, column int
		text        string
	}
	var cells []cell
	used, row, size := map[int]bool{}, 0, 0
	a.each(part, "row", func(n *node) {
		row = cmp.Or(n.number("r", 1<<30), row+1)
		column := 0
		for _, c := range n.all("c") {
			column = cmp.Or(columnOf(c.attr("r")), column+1)
			if text := w.value(c); text != "" {
				cells, used[column] = append(cells, cell{row, column, text}), true
				size += len(text) + len("|  ")
			}
		}
		if size > MaxText {
			a.fail(TooMuchText)
		}
	})
	if len(cells) == 0 || a.err != nil {
		return ""
	}
	columns := slices.Sorted(maps.Keys(used))
	line := []string{""}
	for _, column := range columns {
		line = append(line, columnName(column))
	}
	var text strings.Builder
	text.WriteString(table([][]string{line}))
	clear(line)
	for i, c := range cells {
		at, _ := slices.BinarySearch(columns, c.column)
		line[0], line[at+1] = strconv.Itoa(c.row), c.text
		if i+1 == len(cells) || cells[i+1].row != c.row {
			text.WriteString(tableRow(line))
			clear(line)
		}
		if text.Len() > MaxText {
			break // collect refuses it
		}
	}
	return text.String()
}

// value is what a cell shows, or its formula if no result was saved.
func (w *workbook) value(c *node) string {
	value := c.child("v").content()
	switch kind := c.attr("t"); {
	case kind == "inlineStr":
		return richText(c.child("is"))
	case value == "" && kind != "str" && c.child("f").content() != "":
		return "=" + c.child("f").content()
	case kind == "s":
		if index, err := strconv.Atoi(value); err == nil && index >= 0 && index < len(w.strings) {
			return w.strings[index]
		}
		return ""
	case kind == "b" && value == "1":
		return "TRUE"
	case kind == "b" && value == "0":
		return "FALSE"
	case kind != "" && kind != "n":
		return value
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	if style := c.number("s", len(w.formats)); style < len(w.formats) {
		return w.formats[style].show(number, w.from1904)
	}
	return general(number)
}

// richText leaves out the readings that go with East Asian text.
func richText(n *node) string {
	var text strings.Builder
	text.WriteString(n.child("t").content())
	for _, run := range n.all("r") {
		text.WriteString(run.child("t").content())
	}
	return strings.ReplaceAll(text.String(), "_x000D_", "\r")
}

// columnOf returns the column of a reference such as B7, counted from 1.
func columnOf(reference string) (column int) {
	for _, letter := range reference {
		if letter >= 'A' && letter <= 'Z' {
			column = min(column*26+int(letter-'A')+1, maxColumns)
		}
	}
	return column
}

func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
