package browser

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// point moves the mouse to the call's element or position, and clicks if the call is a click.
func (t *tab) point(ctx context.Context, c *call) error {
	var at point
	if c.target == nil {
		at = point{float64(c.At[0]), float64(c.At[1])}
	} else {
		if err := c.target.run(ctx, &at, "aim", c.Action == "click"); err != nil {
			return err
		}
		origin, err := c.target.frame.origin(ctx)
		if err != nil {
			return err
		}
		at = point{at.X + origin.X, at.Y + origin.Y}
	}
	if err := t.call(ctx, "Input.dispatchMouseEvent", params{"type": "mouseMoved", "x": at.X, "y": at.Y}, nil); err != nil || c.Action == "hover" {
		return err
	}
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		if err := t.call(ctx, "Input.dispatchMouseEvent", params{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1}, nil); err != nil {
			return err
		}
	}
	return nil
}

// fill replaces a field's content, and then presses the call's key.
func (t *tab) fill(ctx context.Context, c *call) error {
	var filled bool
	err := c.target.run(ctx, &filled, "beginTyping", c.Text)
	switch {
	case err != nil || filled:
	case c.Text == "":
		err = t.press(ctx, nil, keyStroke{key: "Delete", code: "Delete", number: 46})
	default:
		err = t.call(ctx, "Input.insertText", params{"text": c.Text}, nil)
	}
	if err != nil || c.Key == "" {
		return err
	}
	return t.press(ctx, nil, c.stroke)
}

// keyStroke is a key with its modifiers, in the terms of the DOM's keyboard events.
type keyStroke struct {
	key, code, text   string
	number, modifiers int
}

func parseKey(text string) (stroke keyStroke, _ error) {
	const shift = 8
	name := text
	for {
		modifier, rest, _ := strings.Cut(name, "+")
		bit := map[string]int{"alt": 1, "control": 2, "ctrl": 2, "meta": 4, "shift": shift}[strings.ToLower(modifier)]
		if bit == 0 || rest == "" {
			break
		}
		stroke.modifiers, name = stroke.modifiers|bit, rest
	}
	for key, number := range map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
	} {
		if strings.EqualFold(key, name) {
			stroke.key, stroke.code, stroke.number = key, key, number
		}
	}
	character, size := utf8.DecodeRuneInString(name)
	switch upper := unicode.ToUpper(character); {
	case stroke.key == "Enter":
		stroke.text = "\r"
	case stroke.key == "Space":
		stroke.key, stroke.text = " ", " "
	case stroke.key != "":
	case size != len(name):
		return stroke, fmt.Errorf("there is no key %.40q. Give one character, or Enter, Tab, Escape, Space, Backspace, Delete, Home, End, PageUp, PageDown "+
			"or ArrowUp and the like, after any of Control+, Shift+, Alt+ and Meta+", text)
	case upper >= 'A' && upper <= 'Z':
		stroke.key, stroke.text, stroke.code, stroke.number = name, name, "Key"+string(upper), int(upper)
	case upper >= '0' && upper <= '9':
		stroke.key, stroke.text, stroke.code, stroke.number = name, name, "Digit"+name, int(upper)
	default:
		stroke.key, stroke.text = name, name
	}
	if stroke.modifiers&^shift != 0 {
		stroke.text = ""
	}
	return stroke, nil
}

// press sends a key to target, or if that is nil to what has the focus.
func (t *tab) press(ctx context.Context, target *reference, stroke keyStroke) error {
	if target != nil {
		if err := target.run(ctx, nil, "focus"); err != nil {
			return err
		}
	}
	for _, kind := range []string{"keyDown", "keyUp"} {
		event := params{"type": kind, "key": stroke.key, "code": stroke.code, "windowsVirtualKeyCode": stroke.number, "modifiers": stroke.modifiers}
		if kind == "keyDown" {
			event["text"] = stroke.text
		}
		if err := t.call(ctx, "Input.dispatchKeyEvent", event, nil); err != nil {
			return err
		}
	}
	return nil
}
