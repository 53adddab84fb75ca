package wire

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/llm"
)

// Turn is a piece of history that every service accepts. User and assistant
// turns alternate, starting and ending with the user's, and none is empty.
//
// Each call has a legal name, a unique id and a JSON object for arguments, and
// its result is in the next turn. Only a part that this very model wrote, in a
// whole reply, has Replay data; reasoning without any is left out. Text is not
// blank unless it has Replay data.
type Turn struct {
	Role llm.Role
	// Results answer the previous turn's calls, in their order, and come first.
	Results []Result
	// Parts holds no results.
	Parts []llm.Part
}

// Result answers a call. Its Text is not blank.
type Result struct {
	llm.Result
	// Name is the tool's.
	Name string
}

// Labelled is the result's text for a protocol that has no flag for errors.
func (r Result) Labelled() string {
	if r.IsError {
		return "Error: " + r.Text
	}
	return r.Text
}

// PartsWithResultImages is the turn's parts, after the images of those results that the protocol does not let hold them.
func (t Turn) PartsWithResultImages(holdsImages func(Result) bool) []llm.Part {
	var parts []llm.Part
	for _, result := range t.Results {
		if len(result.Images) > 0 && !holdsImages(result) {
			parts = append(parts, llm.Text("From the result of "+result.Name+" ("+result.CallID+"):"))
			parts = append(parts, result.ImageParts()...)
		}
	}
	return append(parts, t.Parts...)
}

// TextOnly is for PartsWithResultImages on a protocol where no result holds images.
func TextOnly(Result) bool { return false }

// ImageParts returns the result's images as parts.
func (r Result) ImageParts() (parts []llm.Part) {
	for i := range r.Images {
		parts = append(parts, llm.Part{Kind: llm.KindImage, Image: &r.Images[i]})
	}
	return parts
}

// DataURL returns an image as a data: URL.
func DataURL(image *llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// ReplayOf decodes a part's replay data. Damaged data counts as none.
func ReplayOf[T any](part llm.Part) T {
	var replay, none T
	if part.Replay == nil || json.Unmarshal(part.Replay, &replay) != nil {
		return none
	}
	return replay
}

// What stands in for something that the wire needs and the history lacks.
const (
	missingTurn   = "Continue."
	missingResult = "The call was interrupted and has no result."
	missingOutput = "(no output)"
)

// Blank reports whether text holds only white space.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// asStored replaces invalid bytes as storing text in JSON does, so that it is
// encoded alike before and after a restart.
func asStored(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func substantial(part llm.Part) bool {
	return part.Kind == llm.KindCall && part.Call != nil || part.Kind == llm.KindText && !Blank(part.Text)
}

// isAssistantTurn reports whether a message makes an assistant turn.
func isAssistantTurn(message *llm.Message) bool {
	return message.Role == llm.Assistant && slices.ContainsFunc(message.Parts, substantial)
}

// pendingCall is a call as it was sent, and the id that its result has in the history.
type pendingCall struct {
	storedID, id, name string
}

func assistantTurn(message *llm.Message, replay bool, wireID func(string) string) (Turn, []pendingCall) {
	turn := Turn{Role: llm.Assistant}
	var calls []pendingCall
	for _, part := range message.Parts {
		if !replay || message.Incomplete {
			part.Replay = nil
		}
		part.Text = asStored(part.Text)
		switch {
		case part.Kind == llm.KindCall && part.Call != nil:
			call := llm.Call{ID: wireID(part.Call.ID), Name: legalName(part.Call.Name), Arguments: asStored(part.Call.Arguments)}
			if !isObject(call.Arguments) {
				call.Arguments = "{}"
			}
			calls = append(calls, pendingCall{storedID: part.Call.ID, id: call.ID, name: call.Name})
			part.Call = &call
		case substantial(part):
		case part.Replay != nil && (part.Kind == llm.KindText || part.Kind == llm.KindReasoning):
		default:
			continue
		}
		turn.Parts = append(turn.Parts, part)
	}
	// Reasoning that led to nothing is refused.
	for i := len(turn.Parts) - 1; !substantial(turn.Parts[i]); i-- {
		if turn.Parts[i].Kind == llm.KindReasoning {
			turn.Parts = slices.Delete(turn.Parts, i, i+1)
		}
	}
	return turn, calls
}

func isObject(text string) bool {
	trimmed := strings.TrimSpace(text)
	return strings.HasPrefix(trimmed, "{") && strings.HasSuffix(trimmed, "}") && json.Valid([]byte(text))
}

// userTurn merges the messages between two assistant turns. A result that
// answers none of the calls is kept as text.
func userTurn(messages []*llm.Message, calls []pendingCall) Turn {
	turn := Turn{Role: llm.User, Results: make([]Result, len(calls))}
	for _, message := range messages {
		if message.Role == llm.Assistant {
			continue
		}
		for _, part := range message.Parts {
			part.Text, part.Replay = asStored(part.Text), nil
			switch {
			case part.Kind == llm.KindResult && part.Result != nil:
				turn.answer(calls, *part.Result)
			case part.Kind == llm.KindImage && part.Image != nil, part.Kind == llm.KindText && !Blank(part.Text):
				turn.Parts = append(turn.Parts, part)
			}
		}
	}
	for i, call := range calls {
		if turn.Results[i].Name == "" {
			turn.Results[i] = Result{Name: call.name, Result: llm.Result{CallID: call.id, Text: missingResult, IsError: true}}
		}
	}
	if len(calls) == 0 && len(turn.Parts) == 0 {
		turn.Parts = []llm.Part{llm.Text(missingTurn)}
	}
	return turn
}

func (t *Turn) answer(calls []pendingCall, result llm.Result) {
	if result.Text = asStored(result.Text); Blank(result.Text) {
		result.Text = missingOutput
	}
	for i, call := range calls {
		if call.storedID == result.CallID && t.Results[i].Name == "" {
			result.CallID = call.id
			t.Results[i] = Result{Name: call.name, Result: result}
			return
		}
	}
	t.Parts = append(t.Parts, llm.Text("Result of an earlier tool call:\n"+result.Text))
}
