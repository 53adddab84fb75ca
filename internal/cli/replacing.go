package cli

import (
	"context"
	"errors"
)

// confirmLoss says what a command is about to replace or delete. A person must agree; a script goes on.
func (cl *commandLine) confirmLoss(ctx context.Context, what string) error {
	cl.err.Line(what)
	if cl.err.Flush(); !cl.stdinIsTerminal() {
		return nil
	}
	if yes, err := cl.console.Confirm(ctx, "Go ahead?"); yes || err != nil {
		return err
	}
	return errors.New("nothing was changed")
}
