package truncate

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnEllipsisCountsTowardsTheLimit(t *testing.T) {
	for _, c := range []struct {
		text       string
		limit      int
		end, start string
	}{
		{"", 0, "", ""},
		{"가나다", 3, "가나다", "가나다"},
		{"가나다라", 3, "가나…", "…다라"},
		{"😀😀😀😀😀😀", 2, "😀…", "…😀"},
		{"abc", 1, "…", "…"},
	} {
		if end, start := End(c.text, c.limit), Start(c.text, c.limit); end != c.end || start != c.start {
			t.Errorf("%q in %d: got %q and %q, want %q and %q", c.text, c.limit, end, start, c.end, c.start)
		}
	}
}

func TestALimitInBytesIsNotOneInCharacters(t *testing.T) {
	if whole, cut := EndBytes("가나다", 9), EndBytes("가나다", 8); whole != "가나다" || cut != "가나…" {
		t.Errorf("got %q and %q", whole, cut)
	}
}

func TestEverySizeKeepsAllTheWholeCharactersThatFit(t *testing.T) {
	const text = "aé가😀가éa"
	for size := -1; size <= len(text)+1; size++ {
		var head, tail string
		for at := range text + " " {
			if at <= size {
				head = text[:at]
			}
			if rest := text[at:]; len(rest) <= size && len(rest) > len(tail) {
				tail = rest
			}
		}
		if Head(text, size) != head || Tail(text, size) != tail {
			t.Errorf("%d bytes: got %q and %q, want %q and %q", size, Head(text, size), Tail(text, size), head, tail)
		}
	}
}

func TestBytesThatAreNotTextAreStillCutNearTheLimit(t *testing.T) {
	text := strings.Repeat("\x80", 100)
	for _, got := range []string{Head(text, 50), Tail(text, 50)} {
		if len(got) > 50 || len(got) <= 50-utf8.UTFMax {
			t.Errorf("kept %d bytes of 50", len(got))
		}
	}
}
