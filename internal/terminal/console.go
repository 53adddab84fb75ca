package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"
)

// Console is a person at a terminal.
type Console struct {
	Screen *Screen
	out    *os.File
	keys   *keyboard
}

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
	return console
}

// Ask shows a prompt and returns the line typed after it, trimmed.
func (c *Console) Ask(ctx context.Context, prompt string) (string, error) {
	c.keys.discard()
	c.Screen.endLine()
	c.Screen.write(bold, prompt+" ")
	c.Screen.Flush()
	line, err := bufio.NewReader(c.keys.reader(ctx)).ReadString('\n')
	c.Screen.put("", err != nil) // the terminal has echoed Enter
	return strings.TrimSpace(line), err
}

// Choose asks until the answer is one of the words or its first letter, and
// returns that word and what was typed after it. Enter alone gives fallback, if any.
func (c *Console) Choose(ctx context.Context, prompt, fallback string, words ...string) (word, rest string, err error) {
	for {
		line, err := c.Ask(ctx, prompt)
		if err != nil {
			return "", "", err
		}
		if line == "" && fallback != "" {
			return fallback, "", nil
		}
		typed, rest, _ := strings.Cut(line, " ")
		typed = strings.ToLower(strings.TrimRight(typed, ",.:"))
		if i := slices.IndexFunc(words, func(word string) bool { return typed == word || typed == word[:1] }); i >= 0 {
			return words[i], strings.TrimSpace(rest), nil
		}
		c.Screen.Line("Type one of: " + strings.Join(words, ", ") + ".")
	}
}

// Confirm asks a question whose answer is no unless the user says yes.
func (c *Console) Confirm(ctx context.Context, question string) (bool, error) {
	word, _, err := c.Choose(ctx, question+" [y/N]", "no", "yes", "no")
	return word == "yes", err
}

// Secret reads a line without showing it. Ctrl-C gives context.Canceled.
func (c *Console) Secret(ctx context.Context, prompt string) (string, error) {
	c.Screen.endLine()
	c.Screen.Flush()
	fd := int(c.keys.file.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // it fails only if the terminal is gone
	c.keys.discard()
	secret, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.keys.reader(ctx), c.out}, "").ReadPassword(prompt + " ")
	if errors.Is(err, io.EOF) {
		c.Screen.put("\r\n", false)
		err = context.Canceled
	}
	return secret, err
}

// Pick lists options and returns the one whose number is typed, or else what was typed.
func (c *Console) Pick(ctx context.Context, prompt string, options []string) (string, error) {
	for i, option := range options {
		c.Screen.Line(fmt.Sprintf("%4d  %s", i+1, Name(option)))
	}
	for {
		typed, err := c.Ask(ctx, prompt)
		n, notNumber := strconv.Atoi(typed)
		if err != nil || notNumber != nil || len(options) == 0 {
			return typed, err
		}
		if n >= 1 && n <= len(options) {
			return options[n-1], nil
		}
	}
}
