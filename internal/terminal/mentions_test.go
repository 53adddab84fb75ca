package terminal

import (
	"slices"
	"testing"
)

func TestMentionsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]struct {
		path        string
		first, last int
	}{
		"see @a.go.":                    {path: "a.go"},
		"(@src/a.go:10-20), then":       {"src/a.go", 10, 20},
		"@a.go:7?":                      {"a.go", 7, 7},
		"@메모.txt를 읽어 줘":                 {path: "메모.txt"},
		`@C:\work\a.go`:                 {path: `C:\work\a.go`},
		"x " + Mention(`my "own" file`): {path: `my "own" file`},
	} {
		if got := Mentions(typed); len(got) != 1 || !slices.Contains(got[0].Paths, want.path) || got[0].First != want.first || got[0].Last != want.last {
			t.Errorf("%s gives %+v", typed, got)
		}
	}
	if got := Mentions("write to me@a.go, or @"); got != nil {
		t.Errorf("got %+v", got)
	}
}
