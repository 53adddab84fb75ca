package hook

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"ambit/internal/proc"
)

type object = map[string]any

// input is what a hook reads on its standard input. It knows the tool as toolName.
func input(call Call, toolName, dir string) string {
	fields := object{"hook_event_name": call.Event, "session_id": call.In.Conversation, "cwd": dir}
	if call.Agent != "" {
		fields["agent_type"] = call.Agent
	}
	switch call.Event {
	case SessionStart:
		fields["source"] = call.Source
	case UserPromptSubmit, SubagentStart:
		fields["prompt"] = call.Text
	case Stop, SubagentStop:
		fields["last_assistant_message"], fields["stop_hook_active"] = call.Text, call.Continued
	case PreToolUse, PostToolUse:
		fields["tool_name"], fields["tool_use_id"], fields["tool_input"] = toolName, call.In.Call, toolInput(call, dir)
	}
	if call.Result != nil {
		fields["tool_response"] = object{"output": call.Result.Text, "success": !call.Result.IsError}
	}
	// Unescaped, since a hook often looks for > or && with grep.
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // all of it came from JSON, or is text
	return text.String()
}

// toolInput is a call's arguments, and the same under the names that published hooks look for.
func toolInput(call Call, dir string) object {
	arguments := object{}
	if json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil {
		return object{}
	}
	add := func(name, value string) {
		if _, taken := arguments[name]; !taken {
			arguments[name] = value
		}
	}
	if file := cmp.Or(decodeArgument[string](arguments["path"]), decodeArgument[string](arguments["to"])); filepath.IsAbs(file) {
		add("file_path", filepath.Clean(file))
	} else if file != "" {
		add("file_path", filepath.Join(dir, file))
	}
	if argv := decodeArgument[[]string](arguments["argv"]); len(argv) > 0 {
		add("command", proc.Join(argv))
	} else if script := decodeArgument[string](arguments["script"]); script != "" {
		add("command", script)
	} else if decodeArgument[int](arguments["terminal_id"]) != 0 {
		add("command", decodeArgument[string](arguments["stdin"]))
	}
	var before, after []string
	for _, edit := range decodeArgument[[]struct{ Old, New string }](arguments["edits"]) {
		before, after = append(before, edit.Old), append(after, edit.New)
	}
	if before != nil {
		add("old_string", strings.Join(before, "\n"))
		add("new_string", strings.Join(after, "\n"))
	}
	return arguments
}

// decodeArgument reads an argument as the tool does, which also takes a list that is written inside a string.
func decodeArgument[T any](value any) (typed T) {
	encoded, _ := json.Marshal(value) // it came from JSON
	if text, quoted := value.(string); json.Unmarshal(encoded, &typed) != nil && quoted {
		_ = json.Unmarshal([]byte(text), &typed) // what does not fit is left out
	}
	return typed
}
