package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"ambit/internal/terminal"
)

func (cl *commandLine) doctorCommand() *cobra.Command {
	var dir string
	command := cl.command("doctor", "Check what works on this machine, and show how to fix the rest", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		dir, err := realFolder(dir)
		if err != nil {
			return err
		}
		for _, finding := range cl.Findings(ctx, dir) {
			detail := finding.Detail.Error()
			if finding.Aside != "" {
				detail += " (" + finding.Aside + ")"
			}
			status := "no"
			if finding.OK {
				status = "ok"
			}
			cl.out.Line(fmt.Sprintf("%-4s%s: %s", status, terminal.Name(finding.Name.Error()), detail))
			if finding.Fix != nil {
				cl.out.Line("    To fix it: " + finding.Fix.Text)
			}
		}
		return nil
	})
	workspaceFlag(command, &dir)
	return command
}
