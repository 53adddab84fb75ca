package terminal

import (
	"bufio"
	"context"
	"strings"
	"time"

	"ambit/internal/msg"
)

// InputKind says what the user wants.
type InputKind int

// The values of InputKind.
const (
	// Message is for the model, unless it is a slash command.
	Message InputKind = iota
	// Script is for the shell.
	Script
	// Stop stops what is under way.
	Stop
	// Withdraw takes back the last message that waits.
	Withdraw
	Exit
)

// Input is one thing that the user has sent in a conversation.
type Input struct {
	Kind InputKind
	// Text is all of it, and Typed what the user saw: there a long paste is only a label.
	Text, Typed string
	// Images were pasted from the clipboard.
	Images [][]byte
	// Later says that a message waits for the run under way to end, and does not steer it.
	Later bool
}

// NewInput tells a script from a message by what the user saw, so that a paste runs nothing.
func NewInput(text, typed string) Input {
	in := Input{Text: strings.TrimSpace(text), Typed: strings.TrimSpace(typed)}
	if strings.HasPrefix(in.Typed, "!") && !strings.HasPrefix(in.Typed, "![") { // which begins an image in Markdown
		in.Kind, in.Text = Script, strings.TrimSpace(in.Text[1:])
	}
	return in
}

const (
	// pasteGap is the longest pause between two lines of a paste.
	pasteGap = 25 * time.Millisecond
	// longestLine is where a terminal that edits lines itself starts to drop what is typed.
	longestLine = 4095
)

// ReadMessage reads one at a terminal that cannot move its cursor. A line that ends in
// a backslash continues on the next, and lines that come together are a paste.
func (c *Console) ReadMessage(ctx context.Context) (Input, error) {
	var text, typed string
	for prompt := "> "; ; prompt = "  " {
		c.Screen.endLine()
		c.Screen.write(plain, prompt)
		c.Screen.Flush()
		lines, err := c.readLines(ctx)
		if c.Screen.put("", err != nil); err != nil { // the terminal has echoed Enter
			return Input{}, err
		}
		line, continues := strings.CutSuffix(strings.Join(lines, "\n"), `\`)
		for _, each := range lines {
			if len(each) >= longestLine {
				c.Screen.Say(msg.New("terminal.line_too_long", "Nothing was sent: this terminal cuts a line off at {limit} bytes. Put the text in a file, and name that with @.", longestLine))
				return Input{}, nil
			}
		}
		if text += line; len(lines) == 1 {
			typed += line
		} else {
			typed += "…"
		}
		if !continues {
			return NewInput(text, typed), nil
		}
		text, typed = text+"\n", typed+"\n"
	}
}

func (c *Console) readLines(ctx context.Context) (lines []string, _ error) {
	line, err := bufio.NewReader(c.keys.reader(ctx)).ReadString('\n')
	if err != nil {
		return nil, err
	}
	for err == nil {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
		soon, cancel := context.WithTimeout(ctx, pasteGap)
		line, err = bufio.NewReaderSize(c.keys.reader(soon), 16).ReadString('\n')
		cancel()
	}
	return lines, nil
}
