package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"ambit/internal/msg"
)

// linePrompter is the Prompter that reads whole lines.
type linePrompter struct{ *Console }

func (c linePrompter) Ask(ctx context.Context, prompt string) (string, error) {
	c.keys.discard()
	c.Screen.endLine()
	c.Screen.write(bold, prompt+" ")
	c.Screen.Flush()
	line, err := bufio.NewReader(c.keys.reader(ctx)).ReadString('\n')
	c.Screen.put("", err != nil) // the terminal has echoed Enter
	return strings.TrimSpace(line), err
}

func (c linePrompter) Choose(ctx context.Context, prompt, fallback string, words ...string) (word, rest string, err error) {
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
		c.Screen.Say(msg.New("terminal.type_one_of", "Type one of: {words}.", words))
	}
}

func (c linePrompter) Secret(ctx context.Context, prompt string) (string, error) {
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

func (c linePrompter) Pick(ctx context.Context, prompt string, options []string) (string, error) {
	for i, option := range options {
		c.listOption(i, Option{Label: option})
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

func (c linePrompter) Select(ctx context.Context, prompt string, options []Option) (int, error) {
	for i, option := range options {
		c.listOption(i, option)
	}
	for {
		typed, err := c.Ask(ctx, fmt.Sprintf("%s [1-%d]", prompt, len(options)))
		if err != nil || typed == "" {
			return 0, cmp.Or(err, context.Canceled)
		}
		if n, _ := strconv.Atoi(typed); n >= 1 && n <= len(options) {
			return n - 1, nil
		}
		if i := slices.IndexFunc(options, func(option Option) bool { return strings.EqualFold(option.Label, typed) }); i >= 0 {
			return i, nil
		}
	}
}

func (c linePrompter) listOption(index int, option Option) {
	c.Screen.write(plain, fmt.Sprintf("%4d  %s", index+1, Name(option.Label)))
	if option.Detail != "" {
		c.Screen.write(dim, "  "+Name(option.Detail))
	}
	c.Screen.endLine()
}
