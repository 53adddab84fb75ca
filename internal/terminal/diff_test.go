package terminal

import (
	"strings"
	"testing"

	"ambit/internal/edit"
)

func shownDiff(before, after string, limit int) string {
	var out strings.Builder
	screen := NewScreen(&out, nil)
	screen.diff(edit.Unified(before, after).Hunks, limit)
	screen.Flush()
	return out.String()
}

func TestALongLineIsShownAroundWhatChanges(t *testing.T) {
	filler := strings.Repeat("same ", 100_000)
	for _, limit := range []int{Whole, unaskedDiffLines} {
		got := shownDiff(filler+"\n"+filler+"old"+filler, filler+"\n"+filler+"new"+filler, limit)
		if len(got) > 4*longLine || !strings.Contains(got, "same old") || !strings.Contains(got, "same new") {
			t.Errorf("%d bytes: %.3000s", len(got), got)
		}
	}
}

func TestAWholeDiffHidesNoPartOfAChange(t *testing.T) {
	filler := strings.Repeat("same ", 1000)
	added := "first" + filler + "middle" + filler + "last"
	for _, before := range []string{"", "short\n", filler + filler + "\n"} {
		if got := shownDiff(before, filler+added+filler+"\n", Whole); !strings.Contains(got, added) {
			t.Errorf("after %.9q, got %.3000s", before, got)
		}
	}
}
