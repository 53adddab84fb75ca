package kept

import (
	"os"
	"testing"
	"time"
)

func TestTheOldestCopiesMakeWay(t *testing.T) {
	t.Parallel()
	copies := Copies{dir: t.TempDir(), quota: 8}
	for i, name := range []string{"/tmp/a", "/tmp/../b", "/tmp/c"} {
		if err := copies.Save(name, []byte("four")); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(copies.path(name), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	for name, stays := range map[string]bool{"/tmp/a": false, "/tmp/../b": true, "/tmp/c": true} {
		if _, err := os.Stat(copies.path(name)); (err == nil) != stays {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
