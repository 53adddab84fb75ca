package document

import (
	"errors"
	"strconv"
	"strings"
)

// Range is a run of pages, counted from 1. A zero leaves its end open.
type Range struct{ First, Last int }

// ParseRange reads "3", "3-5" or "3-". An empty text is all pages.
func ParseRange(text string) (Range, error) {
	if text == "" {
		return Range{}, nil
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(from) // zero is refused below
	last, _ := strconv.Atoi(to)
	if first < 1 || to != "" && last < first {
		return Range{}, errors.New(`pages must be one number or one range, counted from 1, such as "3" or "3-5"`)
	}
	return Range{first, last}, nil
}
