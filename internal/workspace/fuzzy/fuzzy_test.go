package fuzzy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/unicode/norm"
)

func TestTheLikeliestFileComesFirst(t *testing.T) {
	t.Parallel()
	decomposed := norm.NFD.String("문서/회의록.md")
	index := NewIndex([]string{
		"README.md", "docs/readme/index.md", "cmd/main.go", "internal/domain/aside.go", "internal/server/routes.go", "internal/server/router_test.go",
		"web/src/FileDiff.tsx", "web/src/field.ts", "main/other.go", decomposed, "İstanbul/Ünï.txt", "bad\xffname.txt",
	})
	for query, want := range map[string]string{
		"readme": "README.md", "main": "cmd/main.go", "MAIN.GO": "cmd/main.go", "srv routes": "internal/server/routes.go",
		`server\routes`: "internal/server/routes.go", "fdiff": "web/src/FileDiff.tsx", "rtest": "internal/server/router_test.go",
		"회의": decomposed, "ünï": "İstanbul/Ünï.txt", "badname": "bad\xffname.txt", "": "README.md", "zzz": "", ".*": "",
	} {
		var got string
		if found := index.Find(query, 3); len(found) > 0 {
			if got = found[0].Path; !slices.IsSorted(found[0].At) {
				t.Errorf("%q is at %v", query, found[0].At)
			}
		}
		if got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
	if few, all := index.Find("e", 3), index.Find("e", 99); len(few) != 3 || few[2].Path != all[2].Path {
		t.Errorf("a limit changes the order: %v, %v", few, all)
	}
}

func TestSmallFolderIsAlwaysFreshAndLargeOneNeverWaits(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var cache Cache
		names := map[string]chan string{"small": make(chan string, 9), "large": make(chan string, 9)}
		first := func(folder, now string, takes time.Duration) string {
			names[folder] <- now
			index, err := cache.Index(t.Context(), folder, func(context.Context) ([]string, error) {
				time.Sleep(takes)
				return []string{<-names[folder]}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			return index.Find("", 1)[0].Path
		}
		got := []string{first("small", "a", 0), first("small", "b", 0), first("large", "a", time.Second)}
		time.Sleep(time.Minute)
		got = append(got, first("large", "b", time.Second))
		time.Sleep(2 * time.Second)
		if got = append(got, first("large", "c", time.Second)); !slices.Equal(got, []string{"a", "b", "a", "a", "b"}) {
			t.Errorf("got %v", got)
		}
		if !cache.Drop(time.Minute) || len(cache.folders) != 1 || cache.Drop(0) {
			t.Errorf("kept %v", cache.folders)
		}
		broken := errors.New("broken")
		if _, err := cache.Index(t.Context(), "x", func(context.Context) ([]string, error) { return nil, broken }); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkFindAmong100000(b *testing.B) {
	paths := make([]string, 100_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("packages/service-%d/src/components/module%d/RequestHandler%d.test.ts", i%200, i%53, i)
	}
	index := NewIndex(paths)
	for _, query := range []string{"", "s", "handler", "rqhndlr", "srcmod7reqhand99", "nothing"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				index.Find(query, 50)
			}
		})
	}
}
