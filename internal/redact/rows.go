package redact

import "slices"

// FindInRows is Find for the next lines of a screen. breaks has the offsets, in order, of the line breaks after full
// rows, where the program may have parted a secret. Such a secret gives one span for each row.
func (s *Stream) FindInRows(lines string, breaks []int) []Span {
	spans := s.Find(lines)
	if len(breaks) == 0 {
		return spans
	}
	var joined []Span
	for _, line := range trimmedLines(lines) {
		joined = append(joined, line)
		if _, continues := slices.BinarySearch(breaks, line.End); continues {
			continue
		}
		if len(joined) > 1 {
			spans = append(spans, s.masker.findJoined(lines, joined)...)
		}
		joined = nil
	}
	if len(joined) > 1 {
		spans = append(spans, s.masker.findJoined(lines, joined)...)
	}
	spans = merge(spans)
	for i, span := range spans {
		spans[i].Placeholder = s.masker.placeholder(lines[span.Start:span.End])
	}
	return spans
}
