package command

import (
	"fmt"
	"math"
	"reflect"
	"strings"
)

// Convert implements tool.Converter for the ways in which other agents' tools take a command.
func (runInput) Convert(arguments map[string]any) {
	// move leaves a value that would replace another, so that the call is refused.
	move := func(from, to string, value any) {
		if other, taken := arguments[to]; !taken || reflect.DeepEqual(other, value) {
			delete(arguments, from)
			arguments[to] = value
		}
	}
	for _, name := range []string{"command", "cmd", "argv"} {
		switch command := arguments[name].(type) {
		case []any:
			if name != "argv" {
				move(name, "argv", command)
			}
		case string:
			if words, given := arguments["args"].([]any); given && arguments["argv"] == nil {
				delete(arguments, "args")
				move(name, "argv", append([]any{command}, words...))
			} else {
				move(name, "script", command)
			}
		}
	}
	if timeout, given := arguments["timeout"].(float64); given {
		if timeout > maxTimeout.Seconds() {
			timeout /= 1000 // too long to be seconds
		}
		move("timeout", "timeout_s", math.Ceil(timeout))
	}
	if timeout, given := arguments["timeout_ms"].(float64); given {
		move("timeout_ms", "timeout_s", math.Ceil(timeout/1000))
	}
	if keys, listed := arguments["keys"].([]any); listed {
		arguments["keys"] = strings.TrimSpace(fmt.Sprintln(keys...))
	}
	// An approval shows the command itself, never what the model says of it.
	for _, name := range []string{"description", "explanation", "justification"} {
		delete(arguments, name)
	}
}
