package sandbox

import (
	"context"
	"os"

	"ambit/internal/proc"
)

// Tether is proc.Start, with no confinement, for a process that must end when
// Ambit is killed, along with its children and on every system. It needs cmd.Path.
func Tether(ctx context.Context, cmd proc.Cmd) (*proc.Process, error) {
	tethered := &job{spec: spec{Path: cmd.Path, Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env}}
	return proc.Attend(ctx, cmd, func(stdio []*os.File) (proc.Tree, error) { return unconfined().launch(tethered, stdio) })
}
