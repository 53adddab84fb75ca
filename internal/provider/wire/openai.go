package wire

// ToolChoice is the tool_choice, on both OpenAI protocols, that forces a
// prompt's ForceTool. It avoids the named form where it can, which llama.cpp ignores.
func ToolChoice(prompt Prompt, named Object) any {
	if len(prompt.Tools) == 1 {
		return "required"
	}
	return named
}

// CacheKey is a prompt's CacheKey within the length that OpenAI allows.
func CacheKey(prompt Prompt) string {
	if len(prompt.CacheKey) > 64 {
		return Digest(prompt.CacheKey)
	}
	return prompt.CacheKey
}
