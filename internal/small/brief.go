package small

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	maxDescription = 140
	// maxNote bounds what is said of one argument, and maxOptional how many are named beside the required ones.
	maxNote     = 50
	maxOptional = 3

	// editFile is the one tool whose short form has other arguments.
	editFile = "edit_file"
)

// brief is a built-in tool in few words. Its other arguments still work, and find_tools shows them.
type brief struct {
	description string
	// arguments lists those that are shown, with ? after an optional one.
	arguments string
}

func briefOf(name string) (brief, bool) {
	command := "script"
	if runtime.GOOS == "windows" { // which may have no shell
		command = "argv"
	}
	found, ok := map[string]brief{
		"read_file":      {"Read a file. Give offset only to continue a long one.", "path offset?"},
		"list_files":     {"List the files in the workspace, or in a folder.", "path?"},
		"search":         {"Find a word or regular expression in all files.", "pattern"},
		"edit_file":      {"Replace the exact text old with new in a file.", "path old new"},
		"write_file":     {"Create a file, or replace all of one.", "path content"},
		"delete_file":    {"Delete a file.", "path"},
		"move_file":      {"Move or rename a file.", "from to"},
		"run_command":    {"Run a shell command, such as the tests.", command},
		"command_output": {"Read a background command's output.", "id"},
		"stop_command":   {"Stop a background command.", "id"},
		"git_status":     {"Show the branch and the changed files.", ""},
		"git_diff":       {"Show the uncommitted changes.", "path?"},
		"git_commit":     {"Commit all changes.", "message"},
		"web_fetch":      {"Read a web page.", "url page?"},
		"web_search":     {"Search the web.", "query"},
		"update_plan":    {"Replace your checklist.", "steps"},
		"ask_user":       {"Ask the user a question.", "question"},
		"skill":          {"Load a skill's instructions.", "name"},
		"memory":         {"Remember a fact for later conversations.", "new"},
		"recall":         {"Search earlier conversations.", "query"},
		"delegate":       {"Give a task to a read-only subagent.", "agent task"},
		"checkpoint":     {"Save your progress.", "note"},
		"finish_goal":    {"Run the goal's checks, and complete it if they pass.", "summary"},
		"block_goal":     {"Stop the goal until the user helps.", "reason"},
		"read_more":      {"Read on where a long result was cut.", "part"},
		"find_tools":     {"Find more tools by keyword, if none here fits.", "query"},
		"call_tool":      {"Run a tool that find_tools gave.", "name arguments"},
	}[name]
	return found, ok
}

// shortened returns a tool with a short description and schema. Its calls are checked against the whole schema.
func shortened(t *tool.Tool) *tool.Tool {
	short, schema := *t, gjson.ParseBytes(t.Schema)
	known, builtIn := briefOf(t.Name)
	switch {
	case !builtIn:
		sentence, _, _ := strings.Cut(strings.Join(strings.Fields(t.Description), " "), ". ")
		short.Description = truncate.End(sentence, maxDescription)
		// What refers to other parts of a schema cannot be taken out of it.
		if schema.Get("properties").IsObject() && !strings.Contains(schema.Raw, `"$ref"`) {
			short.Schema = object(schema.Get("properties"), usual(schema), true)
		}
		return &short
	case t.Name == editFile: // small models lose their way in a list of objects, and the tool takes one edit flat too
		schema = gjson.Parse(`{"properties":{"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"}}}`)
	}
	short.Description, short.Schema = known.description, object(schema.Get("properties"), strings.Fields(known.arguments), false)
	return &short
}

// usual lists a schema's required arguments and its first few others.
func usual(schema gjson.Result) (names []string) {
	optional := 0
	schema.Get("properties").ForEach(func(name, _ gjson.Result) bool {
		if slices.ContainsFunc(schema.Get("required").Array(), func(required gjson.Result) bool { return required.Str == name.Str }) {
			names = append(names, name.Str)
		} else if optional++; optional <= maxOptional {
			names = append(names, name.Str+"?")
		}
		return true
	})
	return names
}

// object returns the schema of an object with some of the properties, in the order given.
func object(properties gjson.Result, names []string, noted bool) json.RawMessage {
	var members, required []string
	all := properties.Map()
	for _, name := range names {
		name, optional := strings.CutSuffix(name, "?")
		var property map[string]any
		if json.Unmarshal([]byte(all[name].Raw), &property) != nil {
			property = map[string]any{}
		}
		if note, ok := property["description"].(string); ok && noted {
			property["description"] = truncate.End(note, maxNote)
		} else {
			delete(property, "description")
		}
		delete(property, "title")
		key, _ := json.Marshal(name)
		value, _ := json.Marshal(property) // it came from JSON
		if members = append(members, string(key)+":"+string(value)); !optional {
			required = append(required, string(key))
		}
	}
	schema := `{"type":"object","properties":{` + strings.Join(members, ",") + "}"
	if len(required) > 0 {
		schema += `,"required":[` + strings.Join(required, ",") + "]"
	}
	return json.RawMessage(schema + "}")
}
