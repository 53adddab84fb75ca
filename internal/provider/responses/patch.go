package responses

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// From GPT-5 on, the patch tool is a custom one: the model writes the patch as
// plain text under a grammar, not escaped inside JSON. The service's built-in
// apply_patch type would not do: it cannot move a file, and gateways lack it.
// Outside this driver the call has ordinary arguments.

// patchGrammar is in Lark.
const patchGrammar = `start: "*** Begin Patch\n" file+ "*** End Patch" "\n"?
file: "*** Add File: " REST ("+" (REST | "\n"))* | "*** Delete File: " REST | "*** Update File: " REST ("*** Move to: " REST)? line*
line: ("@@" | " " | "-" | "+") (REST | "\n") | "*** End of File\n"
REST: /.+\n/`

func customTools() wire.Feature {
	return wire.Feature{Name: "custom tools", ErrorPhrases: []string{"custom", "grammar", "lark", "tool type", "].type", "].function", "].parameters"}}
}

// isCustom reports whether a tool is declared as a custom one.
func (d dialect) isCustom(name string, features *wire.Features) bool {
	return name == llm.PatchTool && llm.GPTVersion(d.model) >= 5 && features.Refusal(customTools().Name) == ""
}

func declareCustom(tool llm.Tool) wire.Object {
	format := wire.Object{"type": "grammar", "syntax": "lark", "definition": patchGrammar}
	return wire.Object{"type": "custom", "name": tool.Name, "description": tool.Description, "format": format}
}

// asCustom respells an item that is a call of a custom tool.
func asCustom(call inputItem) inputItem {
	// Arguments that were cleared or cut have no input, and say so themselves.
	input := cmp.Or(gjson.Get(call.Arguments, "input").Str, call.Arguments)
	call.Type, call.Input, call.Arguments = "custom_tool_call", &input, ""
	return call
}

// customArguments wraps a custom call's text.
func customArguments(input string) string {
	encoded, _ := json.Marshal(map[string]string{"input": input}) // it is text
	return string(encoded)
}
