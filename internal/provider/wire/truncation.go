package wire

import "ambit/internal/msg"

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

// truncationDetector notices a server that silently drops part of a prompt, as Ollama does.
type truncationDetector struct {
	last     promptSize
	lastRead int
	warned   bool
}

// check returns a warning, once, if the server read far fewer tokens than were
// sent, or read no more although much was added.
func (d *truncationDetector) check(sent promptSize, read int) *msg.Message {
	const significant = 500 // words
	short := sent.words-read > significant && read < sent.words*3/4
	stalled := sent.midTask && sent.turns == d.last.turns+2 && sent.words-d.last.words > significant && read <= d.lastRead
	d.last, d.lastRead = sent, read
	if d.warned || read == 0 || !short && !stalled {
		return nil
	}
	d.warned = true
	return msg.New("provider.prompt_cut", "The server read only {tokens} tokens of a longer prompt, so its context is too small and the model "+
		"is missing part of the conversation. Raise it (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; "+
		"LM Studio: Context Length) and give Ambit the same number with --context-window.", read)
}
