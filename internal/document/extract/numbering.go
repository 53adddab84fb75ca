package extract

import (
	"cmp"
	"strconv"
	"strings"
)

// numbering counts the items of a Word file's lists.
type numbering struct {
	lists, definitions map[string]*node
	// counts holds the last number of each level, by definition. Zero is a level that has not begun.
	counts map[string][maxLevel + 1]int
	begun  map[string]bool
}

func newNumbering(root *node) *numbering {
	return &numbering{
		lists: by("numId", root.all("num")), definitions: by("abstractNumId", root.all("abstractNum")),
		counts: map[string][maxLevel + 1]int{}, begun: map[string]bool{},
	}
}

// next returns the marker of a list's next item, with a space, or nothing if there is no such list.
func (n *numbering) next(id string, level int) string {
	const maxStart = 1 << 20
	list := n.lists[id]
	if list == nil {
		return ""
	}
	definition := list.child("abstractNumId").attr("val")
	levels, overrides := by("ilvl", n.definitions[definition].all("lvl")), by("ilvl", list.all("lvlOverride"))
	format := func(level int) *node {
		return cmp.Or(overrides[strconv.Itoa(level)].child("lvl"), levels[strconv.Itoa(level)])
	}
	counts := n.counts[definition]
	switch restart := overrides[strconv.Itoa(level)].child("startOverride"); {
	case restart != nil && !n.begun[id]:
		counts[level] = restart.number("val", maxStart)
	case counts[level] == 0:
		counts[level] = max(format(level).child("start").number("val", maxStart), 1)
	default:
		counts[level]++
	}
	clear(counts[level+1:])
	n.counts[definition], n.begun[id] = counts, true
	if format(level) == nil || format(level).child("numFmt").attr("val") == "bullet" {
		return "- "
	}
	marker := format(level).child("lvlText").attr("val")
	for i, count := range counts {
		marker = strings.ReplaceAll(marker, "%"+strconv.Itoa(i+1), numeral(max(count, 1), format(i).child("numFmt").attr("val")))
	}
	return strings.TrimLeft(marker+" ", " ")
}

// numeral writes a number from 1 up in a list's style, or in digits where that has no sign for it.
func numeral(n int, style string) string {
	const roman = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
	var signs []string
	switch style {
	case "none":
		return ""
	case "lowerLetter", "upperLetter":
		signs = strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	case "lowerRoman", "upperRoman":
		signs = strings.Fields(roman)
	case "ganada":
		signs = strings.Split("가나다라마바사아자차카타파하", "")
	case "decimalEnclosedCircle":
		signs = strings.Split("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳", "")
	}
	switch {
	case n > len(signs):
		return strconv.Itoa(n)
	case strings.HasPrefix(style, "upper"):
		return strings.ToUpper(signs[n-1])
	}
	return signs[n-1]
}
