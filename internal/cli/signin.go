package cli

import "context"

const pasteAddress = "If your browser is on another machine, sign in there and paste the final URL from its address bar:"

// pendingSignIn waits for the user to finish in a browser.
type pendingSignIn interface {
	Wait(context.Context) error
	Paste(string) error
}

// awaitSignIn sends the user to a page, and waits. With a prompt, it meanwhile takes what they paste.
func (cl *commandLine) awaitSignIn(ctx context.Context, page, prompt string, signIn pendingSignIn) error {
	cl.err.Line("Sign in at:")
	cl.err.Flush()
	cl.out.Line(page)
	cl.out.Flush()
	_ = cl.openBrowser(page) // the address is printed too
	if cl.console == nil || prompt == "" {
		return signIn.Wait(ctx)
	}
	waiting, ended := context.WithCancel(ctx)
	go func() {
		defer ended()
		_ = signIn.Wait(waiting) // its outcome is read below
	}()
	for {
		pasted, err := cl.console.Ask(waiting, prompt)
		if err != nil && waiting.Err() == nil {
			return err
		} else if err != nil {
			break
		}
		if err = signIn.Paste(pasted); err == nil {
			break
		}
		cl.err.Line("Not signed in yet: " + err.Error() + ".")
	}
	return signIn.Wait(ctx)
}
