package prompt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/truncate"
)

// clip cuts the middle from a text of more than size bytes, and says so.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	note := fmt.Sprintf("\n[… cut from %d bytes to fit the context window; ask for less at a time …]\n", len(text))
	room := max(size-len(note), 0)
	return truncate.Head(text, room*2/3) + note + truncate.Tail(text, room/3)
}

// afterCompaction returns a message as it is sent after a compaction. Its reasoning was
// signed for another history, so it goes as if from another model. With a size,
// its long parts are cut, but for what the user typed.
func afterCompaction(message *llm.Message, size int) *llm.Message {
	copied := &llm.Message{Role: message.Role, Incomplete: message.Incomplete}
	for _, part := range message.Parts {
		if part.Replay = nil; part.Kind == llm.KindReasoning {
			continue
		}
		if size > 0 {
			part = clipped(part, message.Role, size)
		}
		copied.Parts = append(copied.Parts, part)
	}
	return copied
}

func clipped(part llm.Part, role llm.Role, size int) llm.Part {
	switch {
	case part.Result != nil:
		result := *part.Result
		result.Text, part.Result = clip(result.Text, size), &result
		if (&llm.Message{Parts: []llm.Part{part}}).Tokens() > 2*size/llm.BytesPerToken && len(result.Images) > 0 {
			result.Text, result.Images = result.Text+"\n[The image is left out to fit the context window.]", nil
		}
	case part.Call != nil && len(part.Call.Arguments) > size:
		call := *part.Call
		arguments, _ := json.Marshal(map[string]string{"shortened": clip(call.Arguments, size/2)}) // only strings
		call.Arguments, part.Call = string(arguments), &call
	case role == llm.Assistant || strings.HasPrefix(part.Text, attachmentTag):
		part.Text = clip(part.Text, size)
	}
	return part
}

// clipSize returns the largest size to which the messages' parts can be cut so
// that they fit in so many tokens, or zero if they fit as they are.
func clipSize(messages []*llm.Message, tokens int) int {
	const least = 200
	at := func(size int) (total int) {
		for _, message := range messages {
			total += afterCompaction(message, size).Tokens()
		}
		return total
	}
	if at(0) <= tokens {
		return 0
	}
	size := tokens * llm.BytesPerToken
	for size > least && at(size) > tokens {
		size = size * 3 / 4
	}
	return max(size, least)
}

// record writes messages out for the summariser, in about size bytes.
func record(messages []*llm.Message, size int) string {
	const longestResult = 2000
	var lines []string
	for _, message := range messages {
		for _, part := range message.Parts {
			switch {
			case part.Call != nil:
				lines = append(lines, "[call] "+part.Call.Name+" "+clip(part.Call.Arguments, longestResult))
			case part.Result != nil:
				lines = append(lines, "[result] "+clip(part.Result.Text, longestResult))
			case part.Kind == llm.KindText && !strings.HasPrefix(part.Text, "<ambit>"):
				lines = append(lines, "["+string(message.Role)+"] "+clip(part.Text, 4*longestResult))
			}
		}
	}
	return clip(strings.Join(lines, "\n"), size)
}

// recentCalls lists the latest calls among messages, in about size bytes, for when no model can summarise them.
func recentCalls(messages []*llm.Message, size int) string {
	const longestCall = 160
	var lines []string
	for _, message := range slices.Backward(messages) {
		for _, call := range slices.Backward(message.Calls()) {
			line := truncate.Head(call.Name+" "+call.Arguments, longestCall)
			if size -= len(line); size >= 0 {
				lines = append(lines, line)
			}
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
