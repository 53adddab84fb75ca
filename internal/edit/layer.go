package edit

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// span is text[start:end].
type span struct{ start, end int }

// splice puts text in place of a span.
type splice struct {
	span
	text string
}

// applySplices needs splices in order and without overlaps.
func applySplices(source string, splices []splice) string {
	if len(splices) == 0 {
		return source
	}
	size := len(source)
	for _, s := range splices {
		size += len(s.text) - (s.end - s.start)
	}
	var result strings.Builder
	result.Grow(size)
	done := 0
	for _, s := range splices {
		result.WriteString(source[done:s.start])
		result.WriteString(s.text)
		done = s.end
	}
	result.WriteString(source[done:])
	return result.String()
}

// layer is a text derived from a source by splices, with the way back.
type layer struct {
	text  string
	swaps []swap
}

// swap says that shown, in a layer, stands for source.
type swap struct{ shown, source span }

func newLayer(source string, splices []splice) layer {
	l := layer{text: applySplices(source, splices), swaps: make([]swap, len(splices))}
	shift := 0
	for i, s := range splices {
		l.swaps[i] = swap{span{s.start + shift, s.start + shift + len(s.text)}, s.span}
		shift += len(s.text) - (s.end - s.start)
	}
	return l
}

// before counts the swaps that start before offset.
func (l layer) before(offset int) int {
	return sort.Search(len(l.swaps), func(i int) bool { return l.swaps[i].shown.start >= offset })
}

// splits reports whether offset is strictly inside a swap.
func (l layer) splits(offset int) bool {
	i := l.before(offset)
	return i > 0 && offset < l.swaps[i-1].shown.end
}

// toSource maps an offset that splits no swap. Where text was dropped, it gives the place before that text.
func (l layer) toSource(offset int) int {
	i := l.before(offset)
	if i == 0 {
		return offset
	}
	return l.swaps[i-1].source.end + offset - l.swaps[i-1].shown.end
}

func (l layer) spanSource(s span) span { return span{l.toSource(s.start), l.toSource(s.end)} }

func (l layer) spliceSource(splices []splice) []splice {
	mapped := make([]splice, len(splices))
	for i, s := range splices {
		mapped[i] = splice{l.spanSource(s.span), s.text}
	}
	return mapped
}

// validLayer shows each run of invalid UTF-8 as one U+FFFD.
func validLayer(text string) layer {
	if utf8.ValidString(text) {
		return layer{text: text}
	}
	var splices []splice
	for i, r := range text {
		if r != utf8.RuneError || strings.HasPrefix(text[i:], undecodable) {
			continue
		}
		if last := len(splices) - 1; last >= 0 && splices[last].end == i {
			splices[last].end++
		} else {
			splices = append(splices, splice{span{i, i + 1}, undecodable})
		}
	}
	return newLayer(text, splices)
}
