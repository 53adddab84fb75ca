package intercept

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheHandlerSeesTheOldContentAndCanRefuse(t *testing.T) {
	scene{setup: "echo old >a", act: func() {
		fails(tryOpen("a", unix.O_WRONLY|unix.O_TRUNC), unix.EDQUOT)
		fails(unix.Unlink("a"), unix.EDQUOT)
	}, script: "test -s a", handle: func(call Call) error {
		if content, _ := os.ReadFile(call.Path); string(content) != "old\n" {
			t.Errorf("the file held %q", content)
		}
		return errors.New("no")
	}}.expect(t, "Write a", "Remove a")
}

func TestOtherCallsGoOnWhileHandlersBlock(t *testing.T) {
	// Each call is let go only once the one after it has come.
	next := map[string]string{"a": "b", "b": "c"}
	came := map[string]chan struct{}{"a": make(chan struct{}), "b": make(chan struct{}), "c": make(chan struct{})}
	calls := scene{script: "mkdir a | mkdir b | mkdir c", handle: func(call Call) error {
		name := filepath.Base(call.Path)
		close(came[name])
		<-came["a"]
		if next[name] != "" {
			<-came[next[name]]
		}
		return nil
	}}.run(t)
	if len(calls) != 3 {
		t.Errorf("the calls were %q", calls)
	}
}

func TestNoCallOfManyProcessesIsMissed(t *testing.T) {
	calls := scene{script: `for p in 1 2 3 4; do for i in $(seq 200); do true >$p.$i; done | cat & done; wait; test $(ls | wc -l) = 800`}.run(t)
	for p := range 4 {
		for i := range 200 {
			if want := fmt.Sprintf("Write %d.%d +create", p+1, i+1); !slices.Contains(calls, want) {
				t.Fatalf("no %s among %d calls", want, len(calls))
			}
		}
	}
}

// BenchmarkHeldCall times a call that fails at once, so that nearly all of it is the holding.
func BenchmarkHeldCall(b *testing.B) {
	b.Chdir(b.TempDir())
	for name, path := range map[string]string{"relative": "a/b", "absolute": get(filepath.Abs("a/b")), "walked": "../a/b"} {
		b.Run(name, func(b *testing.B) {
			listeners, done := make(chan *os.File), make(chan struct{})
			go func() {
				defer close(done)
				runtime.LockOSThread() // for good, so that the filter ends with the goroutine
				must(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
				listeners <- get(Install(false))
				for range b.N {
					fails(unix.Unlink(path), unix.ENOENT)
				}
			}()
			defer Serve(<-listeners, func(Call) error { return nil })()
			<-done
		})
	}
}
