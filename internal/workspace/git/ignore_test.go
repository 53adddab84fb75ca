package git

import (
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestIndexesDifferWithOrWithoutAChecksum(t *testing.T) {
	t.Parallel()
	const size = 20
	files := map[string]string{
		"summed": "one" + strings.Repeat("a", size), "summed-other": "two" + strings.Repeat("b", size),
		"unsummed": "one" + strings.Repeat("\x00", size), "unsummed-other": "two" + strings.Repeat("\x00", size),
		"short": "one", "short-other": "two",
	}
	dir := testenv.Dir(t, files)
	seen := map[string]string{indexState(filepath.Join(dir, "absent")): "absent"}
	for name := range files {
		state := indexState(filepath.Join(dir, name))
		if other, found := seen[state]; found {
			t.Errorf("%s passes for %s", name, other)
		}
		seen[state] = name
	}
}
