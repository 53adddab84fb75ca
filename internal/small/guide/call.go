package guide

import (
	"cmp"
	"crypto/rand"
	"path"
	"slices"

	"github.com/tidwall/gjson"

	"ambit/internal/agent/textcall"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// call returns the call that a step means, or else has the model try again.
func (g *Guide) call(name, arguments string) (llm.Call, error) {
	if name == readFile || name == editFile {
		arguments = rewritten(arguments, "path", g.situation.resolve)
	}
	if name == editFile && gjson.Get(arguments, "@keys").Raw == `["path"]` {
		name = readFile
	}
	file := path.Clean(cmp.Or(gjson.Get(arguments, "path").Str, gjson.Get(arguments, "from").Str))
	if changesFiles(name) && g.choices(g.kind).protected(file) {
		return llm.Call{}, &llm.RetryableError{
			Fault:    llm.FaultMalformedCall,
			Reason:   msg.New("model.changed_test", "the model tried to change a test instead of the code"),
			Advice:   msg.New("advice.name_test", "If the test is to change, name its file in the request"),
			Feedback: "The test must stay as it is. Change the code that it tests.",
		}
	}
	// Mistral's templates take an id of nine letters or digits and nothing else.
	return llm.Call{ID: rand.Text()[:9], Name: name, Arguments: arguments}, nil
}

func changesFiles(tool string) bool {
	return slices.Contains([]string{editFile, writeFile, deleteFile, moveFile}, tool)
}

// rewritten changes one string of a JSON object, and leaves the rest as it was written.
func rewritten(object, key string, change func(string) string) string {
	given := gjson.Get(object, key)
	if given.Type != gjson.String || change(given.Str) == given.Str {
		return object
	}
	return object[:given.Index] + textcall.Encode(change(given.Str)) + object[given.Index+len(given.Raw):]
}
