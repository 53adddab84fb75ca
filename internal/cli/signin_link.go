package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/server/guard"
	"ambit/internal/server/instance"
)

// showSignInLink prints a fresh sign-in link, and opens a browser or says how to reach the workbench over SSH.
func (cl *commandLine) showSignInLink(ctx context.Context, o serveOptions, passes *guard.Tokens, at instance.Record) error {
	var folder string
	if o.conversation != "" {
		folder = "&conversation=" + url.QueryEscape(o.conversation)
	} else if o.workspace != "" {
		folder = "&workspace=" + strings.ReplaceAll(url.QueryEscape(o.workspace), "+", "%20")
	}
	link, err := passes.Link(ctx, at.URL)
	if err != nil {
		return err
	}
	cl.err.Flush()
	cl.out.Line(link + folder)
	cl.out.Flush()
	if remote := cl.Getenv("SSH_CONNECTION")+cl.Getenv("SSH_TTY") != ""; remote {
		if at.Listening.Addr().IsLoopback() && strings.HasSuffix(at.URL, "//"+at.Listening.String()) {
			cl.err.Line("On your own machine, run this and then open the link:\n  " + cl.tunnelCommand(at))
		}
		return nil
	}
	if o.noOpen {
		return nil
	}
	if link, err = passes.LaunchLink(ctx, at.URL); err != nil {
		return err
	}
	if err := cl.openBrowser(link + folder); err != nil {
		cl.err.Line("No browser was opened (" + err.Error() + "), so open the link yourself.")
	}
	return nil
}

// tunnelCommand keeps the address and the port, so the link and its Host hold at both ends.
func (cl *commandLine) tunnelCommand(at instance.Record) string {
	words := []string{"ssh", "-N", "-L", fmt.Sprintf("%s:%[1]s", at.Listening)}
	host, _ := os.Hostname() // SSH_CONNECTION nearly always says better
	if ends := strings.Fields(cl.Getenv("SSH_CONNECTION")); len(ends) == 4 {
		if host = ends[2]; ends[3] != "22" {
			words = append(words, "-p", ends[3])
		}
	}
	if user := cmp.Or(cl.Getenv("USER"), cl.Getenv("USERNAME")); user != "" {
		host = user + "@" + host
	}
	return proc.Join(append(words, host))
}

// openBrowser starts the one process that must outlive Ambit, with all that it
// starts, which is why it does not go through proc. It gets none of Ambit's secrets.
func (cl *commandLine) openBrowser(link string) error {
	argv := []string{"xdg-open", link}
	switch chosen := cl.Getenv("BROWSER"); {
	case chosen != "" && !strings.ContainsAny(chosen, "%"+string(os.PathListSeparator)):
		argv[0] = chosen
	case runtime.GOOS == "darwin":
		argv[0] = "open"
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler", link}
	case cl.Getenv("DISPLAY")+cl.Getenv("WAYLAND_DISPLAY") == "":
		return errors.New("there is no display")
	}
	path, err := proc.LookPath(argv[0], cl.Home, cl.Environ)
	if err != nil {
		return err
	}
	nothing, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer nothing.Close()
	secrets := cl.Providers.Secrets()
	env := slices.DeleteFunc(slices.Clone(cl.Environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "AMBIT_") || slices.Contains(secrets, strings.TrimSpace(value))
	})
	browser, err := os.StartProcess(path, argv, &os.ProcAttr{Env: env, Files: []*os.File{nothing, nothing, nothing}, Sys: detached()})
	if err == nil {
		go browser.Wait() //nolint:errcheck // it is only reaped
	}
	return err
}
