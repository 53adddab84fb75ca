package cli

import (
	"context"
	"errors"
	"fmt"

	"ambit/internal/app"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

func (cl *commandLine) grant(ctx context.Context, dir string, texts []string) error {
	grants, err := cl.CheckGrants(ctx, dir, texts...)
	if err != nil {
		return exitError{exitUsage, err}
	}
	if err := cl.RequireTrust(ctx, dir); err != nil {
		return err
	}
	for _, grant := range grants {
		if err := cl.Store.AddGrant(ctx, dir, grant); err != nil {
			return err
		}
		cl.out.Line(terminal.Name("Commands in " + dir + " now have " + grant))
	}
	return nil
}

func (cl *commandLine) ungrant(ctx context.Context, dir string, texts []string) error {
	var grants []string
	for _, text := range texts {
		grant, err := app.NormalGrant(dir, text)
		if err != nil {
			return exitError{exitUsage, err}
		}
		grants = append(grants, grant)
	}
	for _, grant := range grants {
		if err := cl.Store.RemoveGrant(ctx, dir, grant); errors.Is(err, store.ErrNotFound) {
			return fmt.Errorf("%s does not have %s; `ambit trust list` shows its grants", dir, grant)
		} else if err != nil {
			return err
		}
		cl.out.Line(terminal.Name("Commands in " + dir + " no longer have " + grant))
	}
	return nil
}
