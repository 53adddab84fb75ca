package sandbox

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"

	"ambit/internal/proc/intercept"
)

// passedOver has Git go on as if it had changed the protected files that it cannot. It would otherwise stop in the middle of a
// checkout, with only some of the other files changed. Nothing is written, so a command gains nothing by calling itself git.
type passedOver struct {
	places []string

	mu    sync.Mutex
	paths map[string]bool
}

// after returns a handler that answers Git's calls to delete or make a file in the places, and leaves all others to next.
func (p *passedOver) after(next intercept.Handler) intercept.Handler {
	return func(call intercept.Call) error {
		if call.Op != intercept.Remove && call.Op != intercept.Create || !withinAny(call.Path, p.places) || !isGit(call.Caller) {
			return next(call)
		}
		if call.Opens || call.Op == intercept.Remove && exists(call.Path) && !isDir(call.Path) {
			p.mu.Lock()
			p.paths[call.Path] = true
			p.mu.Unlock()
		}
		if !call.Opens {
			return intercept.ErrDone
		}
		sink, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return intercept.OpenedError{File: sink}
	}
}

func isGit(caller intercept.Caller) bool {
	name, _ := os.ReadFile("/proc/" + strconv.Itoa(int(caller.Thread)) + "/comm") // one that has ended is nobody
	return string(name) == "git\n"
}

// PassedOver lists the files in Guard.GitPassesOver that Git believes it has changed.
func (p *Process) PassedOver() []string {
	if p.passedOver == nil {
		return nil
	}
	p.passedOver.mu.Lock()
	defer p.passedOver.mu.Unlock()
	return slices.Sorted(maps.Keys(p.passedOver.paths))
}
