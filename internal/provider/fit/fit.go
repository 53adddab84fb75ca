// Package fit works out how much context a model can have in a machine's memory.
package fit

import (
	"cmp"
	"slices"
)

// The bounds of a context that Ambit chooses. Above the upper one, a laptop reads a prompt too slowly to be of use.
const (
	MinWindow = 4096
	MaxWindow = 32768
)

// Overhead is what a runtime needs besides the weights and the context.
const Overhead = 512 << 20

// Shape is what decides the memory that a model takes. Zero means unknown.
type Shape struct {
	// Weights is their size in bytes.
	Weights int64
	// Trained is the longest context that the model was made for.
	Trained int
	// TokenBytes is what one token of context takes.
	TokenBytes int64
}

// ShapeOf reads GGUF metadata. Numbers returns the value of one of the architecture's
// keys, such as "block_count": one number, one for each layer, or none.
func ShapeOf(weights int64, numbers func(key string) []int64) Shape {
	const (
		valueBytes = 2 // the cache holds half floats
		largest    = 1 << 16
	)
	at := func(key string, layer int64) int64 {
		all := numbers(key)
		if len(all) == 0 {
			return 0
		}
		return min(max(all[min(int(layer), len(all)-1)], 0), largest)
	}
	shape := Shape{Weights: weights}
	if trained := numbers("context_length"); len(trained) > 0 {
		shape.Trained = int(min(max(trained[0], 0), 1<<30))
	}
	heads := "attention.head_count_kv"
	if len(numbers(heads)) == 0 {
		heads = "attention.head_count"
	}
	head := at("embedding_length", 0) / slices.Max(append(slices.Clone(numbers("attention.head_count")), 1))
	width := cmp.Or(at("attention.key_length", 0), head) + cmp.Or(at("attention.value_length", 0), head)
	interval, sliding := max(at("full_attention_interval", 0), 1), numbers("attention.sliding_window_pattern")
	for layer := range at("block_count", 0) {
		// Recurrent layers and those with a sliding window do not grow with the context.
		if (layer+1)%interval == 0 && (len(sliding) < 2 || at("attention.sliding_window_pattern", layer) == 0) {
			shape.TokenBytes += at(heads, layer) * width * valueBytes
		}
	}
	return shape
}

// Window returns the context to run with. It goes by the whole memory rather
// than by what is free, so that a conversation's size stays the same.
func (s Shape) Window(memory int64) int {
	const (
		step      = 1024
		usualCost = 128 << 10
	)
	spare := memory/5*3 - s.Weights - Overhead
	tokens := int(min(max(spare/cmp.Or(s.TokenBytes, usualCost), MinWindow), MaxWindow)) / step * step
	return min(tokens, cmp.Or(s.Trained, tokens))
}
