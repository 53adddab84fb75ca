package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestUnifiedWritesTheUsualFormat(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		before, after string
		want          Diff
	}{
		{"same\n", "same\n", Diff{}},
		{"", "a\n", Diff{"@@ -0,0 +1 @@\n+a\n", 1, 0}},
		{"a\nb\n", "", Diff{"@@ -1,2 +0,0 @@\n-a\n-b\n", 0, 2}},
		{"1\n2\n3\n4\n5\n6\n7\n8\n9\n10", "1\n2\n3\n4\n55\n6\n7\n8\n9\n10", Diff{"@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+55\n 6\n 7\n 8\n", 1, 1}},
		{"x\nx\nx\nx\nx\n", "x\nx\nx\nx\nx\nx\n", Diff{"@@ -3,3 +3,4 @@\n x\n x\n x\n+x\n", 1, 0}},
		{"a", "a\n", Diff{"@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", 1, 1}},
		{
			"1\n2\n3\n4\n5\n6\n7\n8\n9\n", "one\n2\n3\n4\n5\n6\n7\n8\n",
			Diff{"@@ -1,4 +1,4 @@\n-1\n+one\n 2\n 3\n 4\n@@ -6,4 +6,3 @@\n 6\n 7\n 8\n-9\n", 1, 2},
		},
	} {
		if got := Unified(c.before, c.after); got != c.want {
			t.Errorf("Unified(%q, %q) = %+v, want %+v", c.before, c.after, got, c.want)
		}
	}
}

// patched applies hunks to a text whose lines all end in a line break.
func patched(t *testing.T, text, hunks string) string {
	lines, at := slices.Collect(strings.Lines(text)), 0
	var out strings.Builder
	for line := range strings.Lines(hunks) {
		if line[0] == '@' {
			start, count := 0, 1
			_, _ = fmt.Sscanf(line, "@@ -%d,%d", &start, &count)
			start -= min(count, 1)
			out.WriteString(strings.Join(lines[at:start], ""))
			at = start
			continue
		}
		if line[0] != '+' {
			if at++; lines[at-1] != line[1:] {
				t.Fatalf("line %d is %q, but the diff has %q", at, lines[at-1], line)
			}
		}
		if line[0] != '-' {
			out.WriteString(line[1:])
		}
	}
	return out.String() + strings.Join(lines[at:], "")
}

func TestUnifiedTurnsOneTextIntoTheOther(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var before, after strings.Builder
		variety, odds := 2+random.IntN(2000), 2+random.IntN(30)
		for range random.IntN(500) {
			line := fmt.Sprintln(random.IntN(variety))
			roll := random.IntN(odds)
			if roll != 0 {
				before.WriteString(line)
			}
			if roll != 1 {
				after.WriteString(line)
			}
		}
		if got := patched(t, before.String(), Unified(before.String(), after.String()).Hunks); got != after.String() {
			t.Fatalf("patching gave %q, want %q", got, after.String())
		}
	}
}

func reformatted(lines int) (before, after string) {
	var a, b strings.Builder
	for i := range lines {
		fmt.Fprintln(&a, "line", i)
		if i%10 == 0 {
			b.WriteByte('\t')
		}
		fmt.Fprintln(&b, "line", i)
	}
	return a.String(), b.String()
}

func TestUnifiedStaysShortForManyScatteredChanges(t *testing.T) {
	t.Parallel()
	if diff := Unified(reformatted(20_000)); diff.Added != 2000 || diff.Removed != 2000 {
		t.Fatalf("+%d -%d, want +2000 -2000", diff.Added, diff.Removed)
	}
}

func BenchmarkUnified(b *testing.B) {
	before, after := reformatted(1_000_000)
	for b.Loop() {
		Unified(before, after)
	}
}
