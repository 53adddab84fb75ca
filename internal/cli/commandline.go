package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"ambit/internal/app"
	"ambit/internal/automation"
	"ambit/internal/session"
	"ambit/internal/terminal"
	"ambit/internal/terminal/tui"
)

// commandLine is what every command works with.
type commandLine struct {
	// App is nil until a command has opened the data folder.
	*app.App
	environ  []string
	out, err *terminal.Screen
	// console is nil when there is nobody to ask.
	console *terminal.Console
	// ui is set while the full interface has the terminal, and stopWork stops what it shows as under way.
	ui       *tui.UI
	stopWork atomic.Pointer[context.CancelFunc]
	// parsed says that the command line was understood.
	parsed bool
	// access holds the flags of a command that reaches a model.
	access accessOptions
	// repositoryDeclined says that the user has just refused the whole repository.
	repositoryDeclined bool
}

func newCommandLine() *commandLine {
	environ := os.Environ()
	cl := &commandLine{environ: environ, out: terminal.NewScreen(os.Stdout, environ), err: terminal.NewScreen(os.Stderr, environ)}
	cl.console = terminal.OpenConsole(os.Stdin, os.Stderr, cl.err, environ)
	return cl
}

func (cl *commandLine) open(ctx context.Context) (err error) {
	cl.App, err = app.Open(ctx, app.Config{
		Version: version(), Environ: cl.environ, Notice: cl.err.Say,
		AskPassphrase: cl.askPassphrase, HoldVault: true, VaultNotice: cl.err.Say, ScheduleTool: automation.Tool,
	})
	return err
}

// approver returns the person at the terminal, or nil.
func (cl *commandLine) approver() session.Approver {
	if cl.console == nil {
		return nil
	} else if cl.ui != nil {
		return interfaceApprover{cl}
	}
	return cl.console
}

func (cl *commandLine) flush() {
	cl.out.Flush()
	cl.err.Flush()
}

// table prints rows in columns under a heading, or the sentence empty if there are none.
func (cl *commandLine) table(empty string, heading []string, rows [][]string) {
	if len(rows) == 0 {
		cl.err.Line(empty)
		return
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i, cell := range row {
			row[i] = terminal.Name(cell)
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	columns.Flush()
	cl.out.Line(strings.TrimSuffix(text.String(), "\n"))
}
