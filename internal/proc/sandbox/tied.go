package sandbox

import (
	"context"
	"os"

	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
)

// StartTied is proc.Start, with no confinement, for a process that must end when
// Ambit is killed, along with its children and on every system. It needs cmd.Path.
func StartTied(ctx context.Context, cmd proc.Cmd) (*proc.Process, error) {
	tethered := &job{spec: helper.Spec{Path: cmd.Path, Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env}}
	return proc.Supervise(ctx, cmd, func(stdio []*os.File) (proc.Tree, error) { return unconfined().launch(tethered, stdio) })
}
