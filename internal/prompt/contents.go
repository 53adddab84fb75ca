package prompt

import "ambit/internal/llm"

// Contents estimates, in tokens, the parts of the next request.
type Contents struct {
	System, Instructions, Tools int
	// Updates are what Ambit has told the model, such as the list of skills.
	Updates                    int
	Messages, Replies, Results int
	// Total is by the server's count, if that was higher. Window is zero if it is unknown.
	Total, Window int
}

// Contents is empty before the first run.
func (t *Transcript) Contents() (c Contents) {
	if t.prefix == nil {
		return c
	}
	c.System = llm.Request{System: t.prefix.System}.Tokens()
	c.Instructions = llm.Request{System: t.prefix.Instructions}.Tokens()
	c.Tools = llm.Request{Tools: t.prefix.Tools}.Tokens()
	for _, message := range t.messages {
		switch {
		case len(message.Parts) > 0 && message.Parts[0].Result != nil:
			c.Results += message.Tokens()
		case message.Role != llm.User:
			c.Replies += message.Tokens()
		case IsContextUpdate(message):
			c.Updates += message.Tokens()
		default:
			c.Messages += message.Tokens()
		}
	}
	c.Total, c.Window = t.size.tokens(), t.size.window(t.size.model.ContextWindow)
	return c
}
