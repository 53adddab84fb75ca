package wire

import "ambit/internal/llm"

// Functions declares tools as Chat Completions and Ollama take them.
func Functions(tools []llm.Tool) (declared []Object) {
	for _, tool := range tools {
		function := Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}
		declared = append(declared, Object{"type": "function", "function": function})
	}
	return declared
}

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
