package llm

const (
	// BytesPerToken is about right for English and code, and for Korean in UTF-8.
	BytesPerToken = 4
	// imageTokens is what the services charge for a full-sized picture, roughly.
	imageTokens = 1500
	// partTokens covers the framing of one part.
	partTokens = 4
)

// Tokens estimates the message's size.
func (m *Message) Tokens() int {
	bytes, tokens := 0, partTokens*len(m.Parts)
	for _, part := range m.Parts {
		bytes += len(part.Text)
		switch {
		case part.Image != nil:
			tokens += imageTokens
		case part.Call != nil:
			bytes += len(part.Call.ID) + len(part.Call.Name) + len(part.Call.Arguments)
		case part.Result != nil:
			bytes += len(part.Result.CallID) + len(part.Result.Text)
			tokens += imageTokens * len(part.Result.Images)
		}
	}
	return tokens + bytes/BytesPerToken
}

// Tokens estimates the request's size.
func (r Request) Tokens() int {
	bytes := len(r.System)
	for _, tool := range r.Tools {
		bytes += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	tokens := bytes / BytesPerToken
	for _, message := range r.Messages {
		tokens += message.Tokens()
	}
	return tokens
}
