package command

import (
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
)

// noteAbove keeps a path that a command is about to make in a folder above the workspace. In the sandbox that
// can be a part of its own home, which is discarded. Programs' own files there start with a dot.
func (e *execution) noteAbove(path string) {
	dir := filepath.Dir(path)
	if path != "" && dir != e.workspace && dir != "/tmp" && isAtOrIn(e.workspace, dir) && !strings.HasPrefix(filepath.Base(path), ".") {
		e.madeAbove.first(path)
	}
}

// warnOfDiscarded names what an ended command has tried to make there.
func (r *Runner) warnOfDiscarded(e *execution) []*msg.Message {
	lost := slices.DeleteFunc(e.madeAbove.list(), func(path string) bool {
		return e.process.Access(path) == sandbox.Writable || slices.ContainsFunc(r.writable(), func(dir string) bool { return isAtOrIn(dir, path) })
	})
	if len(lost) == 0 {
		return nil
	}
	return []*msg.Message{msg.New("sandbox.discarded", "Not kept, since it is outside the folders that this run can change: what the command wrote to {paths}", r.named(lost))}
}
