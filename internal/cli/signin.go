package cli

import (
	"context"

	"ambit/internal/msg"
	"ambit/internal/terminal"
)

var pasteAddress = msg.New("cli.paste_address", "If your browser is on another machine, sign in there and paste the final URL from its address bar:")

// pendingSignIn waits for the user to finish in a browser.
type pendingSignIn interface {
	Wait(context.Context) error
	Paste(string) error
}

// awaitSignIn sends the user to a page, and waits. With a prompt, it meanwhile takes what they paste.
func (cl *commandLine) awaitSignIn(ctx context.Context, page string, prompt *msg.Message, signIn pendingSignIn) error {
	return cl.awaitSignInOn(ctx, cl.out, page, prompt, signIn)
}

// awaitSignInOn is awaitSignIn with the page's address on another screen.
func (cl *commandLine) awaitSignInOn(ctx context.Context, screen *terminal.Screen, page string, prompt *msg.Message, signIn pendingSignIn) error {
	cl.err.Say(msg.New("cli.sign_in_at", "Sign in at:"))
	cl.err.Flush()
	screen.Line(page)
	screen.Flush()
	_ = cl.openBrowser(page) // the address is printed too
	if cl.console == nil || prompt == nil {
		return signIn.Wait(ctx)
	}
	waiting, ended := context.WithCancel(ctx)
	go func() {
		defer ended()
		_ = signIn.Wait(waiting) // its outcome is read below
	}()
	for {
		pasted, err := cl.console.Ask(waiting, cl.console.Screen.Text(prompt))
		if err != nil && waiting.Err() == nil {
			return err
		} else if err != nil {
			break
		}
		if err = signIn.Paste(pasted); err == nil {
			break
		}
		cl.err.Say(msg.New("cli.not_signed_in", "Not signed in yet: {cause}.", err))
	}
	return signIn.Wait(ctx)
}
