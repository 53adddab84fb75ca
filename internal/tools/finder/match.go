package finder

import (
	"math"
	"slices"
	"strings"

	"ambit/internal/tool"
)

// maxRequestTerms is how much of a request is looked at.
const maxRequestTerms = 256

// Match returns the tools that a request in prose clearly points to, best first:
// by a telling word of a name or a keyword, or by several words of a description.
func Match(tools []*tool.Tool, request string) []*tool.Tool {
	common := strings.Fields(`a an the and or but not no of in on at to for from with by as into is are was be it its this that these those
		i me my we our you your do does did can will should please what which how when who all any each one if then than so has have
		only also there here about file files tool tools use user get new output free mcp`)
	var wanted []string
	for _, term := range terms(request) {
		if len(wanted) < maxRequestTerms && !slices.Contains(common, term) && !slices.Contains(wanted, term) {
			wanted = append(wanted, term)
		}
	}
	found, scores := score(tools, wanted)
	least := 1.5 * math.Log(1+float64(len(tools)))
	return slices.DeleteFunc(found, func(t *tool.Tool) bool { return scores[t] < least })
}

// keyTerms is terms without the first characters of longer runs, which too many words share.
func keyTerms(keywords string) (all []string) {
	for word := range strings.FieldsSeq(keywords) {
		found := terms(word)
		if len(found) > 1 && joins([]rune(found[0])[0]) {
			found = found[1:]
		}
		all = append(all, found...)
	}
	return all
}
