package wire

import (
	"bytes"
	"slices"
)

// Claude caches a prompt only up to a marked block. Marks are no part of the prompt, so they can move between requests.
const (
	// CacheBreakpoints names the feature of marks on blocks, which needs content to be a list of them.
	CacheBreakpoints = "cache marks on blocks"
	// blocksEnd closes an entry whose last field is such a list.
	blocksEnd = `}]}`
	markedEnd = `,"cache_control":{"type":"ephemeral"}` + blocksEnd
)

// CacheBreakpoint is the value of a cache_control field.
func CacheBreakpoint() Object { return Object{"type": "ephemeral"} }

// AskClaudeToCache marks the end of the history, and the end of the previous request's, which the service
// would not look back to past a turn of many blocks. Where automatic, the first is left to the service.
// It reports whether blocks take marks, as the system prompt's should.
func AskClaudeToCache(head *Head, prompt Prompt, automatic bool) bool {
	if automatic = automatic && prompt.Try(Field("cache_control")); automatic {
		head.Fields["cache_control"] = CacheBreakpoint()
	}
	if !prompt.Try(Feature{Name: CacheBreakpoints, ErrorPhrases: []string{"cache_control", "must be a string", "valid string", "expected a string"}}) {
		return false
	}
	head.BreakpointTurns = []int{2}
	if !automatic {
		head.BreakpointTurns = []int{0, 2}
	}
	return true
}

// mark ends the last block of some turns with a cache mark, without copying them. Places count back from the last turn, and rise.
func mark(turns [][]byte, places []int) [][]byte {
	last := len(turns) - 1
	for _, place := range places {
		if i := last - place; i >= 0 {
			if open, ok := bytes.CutSuffix(turns[i], []byte(blocksEnd)); ok {
				turns = slices.Replace(turns, i, i+1, open, []byte(markedEnd))
			}
		}
	}
	return turns
}
