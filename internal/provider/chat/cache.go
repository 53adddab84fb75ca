package chat

import (
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// setCaching serves the services that have to be asked; the others cache any repeated prefix.
func (d dialect) setCaching(head *wire.Head, prompt wire.Prompt) {
	if d.takesCacheKey() && prompt.CacheKey != "" && prompt.Try(wire.Field("prompt_cache_key")) {
		head.Fields["prompt_cache_key"] = wire.CacheKey(prompt)
	}
	if d.family == llm.Claude && wire.AskClaudeToCache(head, prompt, d.host == openRouter) && prompt.System != "" {
		head.First = message{Role: "system", Content: []wire.Object{{"type": "text", "text": prompt.System, "cache_control": wire.CacheBreakpoint()}}}
	}
}

// takesCacheKey goes by the service or, for a gateway, by the model's maker.
func (d dialect) takesCacheKey() bool {
	byMistral := slices.ContainsFunc([]string{"mistral", "ministral", "magistral", "codestral", "devstral"}, func(line string) bool {
		return strings.Contains(d.model, line)
	})
	return d.host == openAI || d.host == openRouter || d.host == mistral || d.family == llm.GPT || byMistral
}

// asBlocks makes a list of blocks of plain text, for a model whose blocks take cache marks.
func (d dialect) asBlocks(content any, features *wire.Features) any {
	if text, plain := content.(string); plain && d.family == llm.Claude && features.Refusal(wire.CacheBreakpoints) == "" {
		return []wire.Object{{"type": "text", "text": text}}
	}
	return content
}
