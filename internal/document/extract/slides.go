package extract

import (
	"strconv"
	"strings"
)

func parseSlides(a *archive, root *node, links relations, request Request) (Content, error) {
	slides := root.child("sldIdLst").all("sldId")
	return request.collect(Content{Format: "PowerPoint presentation", Unit: "slide", Count: len(slides)}, func(index int) (Page, []picture, error) {
		part := links[slides[index].relation()].target
		slide := a.tree(part)
		page := Page{Text: shapes(slide.child("cSld"))}
		if slide == nil {
			page.Label = "damaged"
		} else if slide.attr("show") == "0" {
			page.Label = "hidden"
		}
		for _, shape := range a.tree(a.relations(part).ofType("notesSlide")).all("sp") {
			if notes := paragraphs(shape, false); notes != "" && placeholder(shape).attr("type") == "body" {
				page.Text += "Notes: " + notes
			}
		}
		return page, nil, a.err
	})
}

func placeholder(shape *node) *node { return shape.child("nvSpPr", "nvPr", "ph") }

func shapes(parent *node) string {
	var text strings.Builder
	for _, n := range parent.elements() {
		switch n.name {
		case "sp":
			text.WriteString(shapeText(n))
		case "pic":
			text.WriteString("[" + strings.TrimSpace("picture "+n.child("nvPicPr", "cNvPr").attr("descr")) + "]\n")
		case "chart":
			text.WriteString("[chart]\n")
		case "relIds":
			text.WriteString("[diagram]\n")
		case "tbl":
			var rows [][]string
			for _, row := range n.all("tr") {
				var cells []string
				for _, cell := range row.all("tc") {
					cells = append(cells, paragraphs(cell, false))
				}
				rows = append(rows, cells)
			}
			text.WriteString(table(rows))
		default:
			text.WriteString(shapes(n))
		}
	}
	return text.String()
}

func shapeText(shape *node) string {
	switch role := placeholder(shape); role.attr("type") {
	case "title", "ctrTitle":
		if title := strings.TrimSpace(paragraphs(shape, false)); title != "" {
			return "# " + strings.ReplaceAll(title, "\n", " ") + "\n"
		}
		return ""
	case "sldNum":
		return ""
	case "", "body", "obj":
		return paragraphs(shape, role != nil)
	}
	return paragraphs(shape, false)
}

// paragraphs writes a line for each. bulleted says what one is that does not say so itself.
func paragraphs(parent *node, bulleted bool) string {
	var text strings.Builder
	var counts [maxLevel + 1]int
	for _, p := range parent.all("p") {
		var line strings.Builder
		for _, run := range p.elements() {
			if run.name == "br" {
				line.WriteString("\n")
			}
			for _, piece := range run.all("t") {
				line.WriteString(piece.text)
			}
		}
		if strings.TrimSpace(line.String()) == "" {
			continue
		}
		style := p.child("pPr")
		level, marker := style.number("lvl", maxLevel), ""
		if numbered := style.child("buAutoNum"); numbered != nil {
			marker = strconv.Itoa(max(numbered.number("startAt", 1<<15), 1)+counts[level]) + ". "
			counts[level]++
		} else {
			counts[level] = 0
			if style.child("buChar") != nil || bulleted && style.child("buNone") == nil {
				marker = "- "
			}
		}
		clear(counts[level+1:])
		text.WriteString(strings.Repeat("  ", level) + marker + line.String() + "\n")
	}
	return text.String()
}
