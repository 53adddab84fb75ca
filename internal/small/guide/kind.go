package guide

// requestKind is what the user wants, as the model says in its first step.
type requestKind string

const (
	question requestKind = "tell me something"
	change   requestKind = "change files"
	// fix is a change that a test or a build judges.
	fix   requestKind = "make failing tests pass"
	other requestKind = "something else"
)

// kindKey is the member of a first step that holds the kind.
const kindKey = "the user asks me to"

// Preface returns what the model should hear just before a request, if anything.
// In the system prompt, the same words make it name the wrong kind far more often.
func (g *Guide) Preface(request string) string {
	if request == "" || g.config.Workspace == nil || onlyAsks(request) {
		return ""
	}
	return `First say what the next message asks of you. "tell me something": look at files and answer, without changing them. ` +
		`"change files": edit, create, move or delete. "make failing tests pass": a test or build fails and must be fixed. "something else": chat, or another action.`
}

// kinds returns those that the next step may be of.
func (g *Guide) kinds() []requestKind {
	switch {
	case g.kind != "" || g.config.Workspace == nil:
		return []requestKind{g.kind}
	case onlyAsks(g.situation.request):
		return []requestKind{question, other}
	}
	return []requestKind{question, change, fix, other}
}

// onlyAsks reports whether a request has the words of a question and none of an
// order, in English or Korean. A model takes "why does it fail?" for a call to fix it.
func onlyAsks(request string) bool {
	return questionWords().MatchString(request) && !orderWords().MatchString(request)
}

var (
	questionWords = pattern(`(?i)\b(tell me|why|what|which|where|who|how|explain|describe)\b|알려|설명|왜|어디|무엇|뭐`)
	orderWords    = pattern(`(?i)\b(fix|mend|repair|correct|change|edit|update|replace|rename|move|add|create|write|remove|delete|make|implement|refactor|put|save)\b|` +
		`고쳐|고치|수정|바꿔|바꾸|변경|추가|만들|작성|삭제|지워|옮겨|옮기|저장`)
)
