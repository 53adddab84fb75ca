package lsp

import "testing"

func TestPositionsCountUTF16AndEveryLineEnd(t *testing.T) {
	const content = "a\r\n한😀x\rb\n"
	text := NewText(content)
	for offset, want := range map[int]Position{0: {0, 0}, 3: {1, 0}, 6: {1, 1}, 10: {1, 3}, 12: {2, 0}, 14: {3, 0}} {
		if got := text.Position(offset); got != want || text.Offset(want) != offset {
			t.Errorf("offset %d is %v, and %v is offset %d", offset, got, want, text.Offset(want))
		}
	}
	if got := text.Offset(Position{0, 99}); got != 1 {
		t.Errorf("past the line's end is %d", got)
	}
}

func TestEditsApplyInAnyOrderUnlessTheyOverlap(t *testing.T) {
	at := func(line, from, to int, text string) TextEdit {
		return TextEdit{Range{Position{line, from}, Position{line, to}}, text}
	}
	text := NewText("😀 old\r\nold\r\n")
	if got, err := text.Apply([]TextEdit{at(1, 0, 3, "새"), at(0, 3, 6, "새"), at(1, 0, 3, "새")}); err != nil || got != "😀 새\r\n새\r\n" {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := text.Apply([]TextEdit{at(1, 0, 2, "a"), at(1, 1, 3, "b")}); err == nil {
		t.Error("overlapping edits were applied")
	}
}

func TestAPathSurvivesItsURI(t *testing.T) {
	const path = "/my work/주문 #1 100%?.ts"
	if got := pathOf(uriOf(path)); got != path {
		t.Error(got)
	}
}
