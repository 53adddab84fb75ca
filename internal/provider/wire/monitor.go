package wire

import "fmt"

// promptSize is a cheap measure of a request. No tokenizer needs fewer tokens
// than there are words.
type promptSize struct {
	words, turns int
	// midTask says that the last turn holds only results. At other times a server
	// may rightly shrink the prompt, by leaving out earlier reasoning.
	midTask bool
}

func countWords(text string) (words int) {
	inWord := false
	for i := range len(text) {
		letter := text[i] > ' '
		if letter && !inWord {
			words++
		}
		inWord = letter
	}
	return words
}

// monitor notices a server that silently drops part of a prompt, as Ollama does.
type monitor struct {
	last     promptSize
	lastRead int
	warned   bool
}

// check returns a warning, once, if the server read far fewer tokens than were
// sent, or read no more although much was added.
func (m *monitor) check(sent promptSize, read int) string {
	const significant = 500 // words
	short := sent.words-read > significant && read < sent.words*3/4
	stalled := sent.midTask && sent.turns == m.last.turns+2 && sent.words-m.last.words > significant && read <= m.lastRead
	m.last, m.lastRead = sent, read
	if m.warned || read == 0 || !short && !stalled {
		return ""
	}
	m.warned = true
	return fmt.Sprintf("The server read only %d tokens of a longer prompt, so its context is too small and the model "+
		"is missing part of the conversation. Raise it (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; "+
		"LM Studio: Context Length) and give Ambit the same number with --context-window.", read)
}
