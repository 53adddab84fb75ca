package terminal

import (
	"context"
	"os"
)

// Console is a person at a terminal.
type Console struct {
	Screen *Screen
	// Prompter asks the questions: a line at a time, unless the full interface has the terminal.
	Prompter
	out  *os.File
	keys *keyboard
}

// Prompter is a way to ask the user. If they cancel, the error is context.Canceled.
type Prompter interface {
	// Ask shows a prompt and returns the line typed after it, trimmed.
	Ask(ctx context.Context, prompt string) (string, error)
	// Secret reads a line without showing it.
	Secret(ctx context.Context, prompt string) (string, error)
	// Choose asks until the answer is one of the words or its first letter, and returns
	// that word and what was typed after it. Enter alone gives fallback, if any.
	Choose(ctx context.Context, prompt, fallback string, words ...string) (word, rest string, err error)
	// Pick lists options and returns the one chosen, or else what was typed.
	Pick(ctx context.Context, prompt string, options []string) (string, error)
	// Select lists options and returns the index of the one chosen.
	Select(ctx context.Context, prompt string, options []Option) (int, error)
}

// Option is one thing to select, with a few words about it.
type Option struct{ Label, Detail string }

// OpenConsole finds the person, also when standard input is a pipe or standard
// error a file. It returns nil if neither is a terminal. errors is the screen on stderr.
func OpenConsole(stdin, stderr *os.File, errors *Screen, environ []string) *Console {
	console := &Console{Screen: errors, out: stderr, keys: &keyboard{file: stdin}}
	var err error
	switch in, out := IsTerminal(stdin), IsTerminal(stderr); {
	case !in && !out:
		return nil
	case !in:
		console.keys.file, err = os.OpenFile(ttyIn, os.O_RDWR, 0)
	case !out:
		console.out, err = os.OpenFile(ttyOut, os.O_RDWR, 0)
		console.Screen = NewScreen(console.out, environ)
	}
	if err != nil {
		return nil
	}
	console.Prompter = console.LinePrompter()
	return console
}

// LinePrompter returns the Prompter that reads whole lines.
func (c *Console) LinePrompter() Prompter { return linePrompter{c} }

// Confirm asks a question whose answer is no unless the user says yes.
func (c *Console) Confirm(ctx context.Context, question string) (bool, error) {
	word, _, err := c.Choose(ctx, question+" [y/N]", "no", "yes", "no")
	return word == "yes", err
}
