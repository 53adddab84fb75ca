// Package devicetest fakes what is outside a model library: GGUF files, the Hugging Face hub and llama-server.
package devicetest

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
)

// Weights is the number of parameters in a file from GGUF.
const Weights = 256 * 100

// Keys is the metadata of a file. A value is a string, a uint32, or a list of either.
type Keys = map[string]any

// GGUF returns a well-formed model with one tensor of noise. Keys add to or replace the usual ones.
func GGUF(keys Keys) []byte {
	all := Keys{
		"general.architecture": "llama", "llama.context_length": uint32(8192), "llama.block_count": uint32(30),
		"llama.embedding_length": uint32(576), "llama.attention.head_count": uint32(9), "llama.attention.head_count_kv": uint32(3),
		"tokenizer.ggml.tokens": []string{"a", "b"}, "tokenizer.chat_template": "{% if tools %}{{ tools }}{% endif %}",
	}
	maps.Copy(all, keys)
	file := put([]byte("GGUF"), uint32(3), uint64(1), uint64(len(all)))
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch file = put(file, key); value := all[key].(type) {
		case string:
			file = put(file, uint32(8), value)
		case uint32:
			file = put(file, uint32(4), value)
		case []uint32:
			file = put(file, uint32(9), uint32(4), uint64(len(value)), value)
		case []string:
			file = put(file, uint32(9), uint32(8), uint64(len(value)))
			for _, text := range value {
				file = put(file, text)
			}
		}
	}
	file = put(file, "token_embd.weight", uint32(2), uint64(256), uint64(Weights/256), uint32(0), uint64(0))
	data := make([]byte, Weights*4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return slices.Concat(file, make([]byte, -len(file)&31), data)
}

func put(file []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			file = append(put(file, uint64(len(text))), text...)
		} else {
			file, _ = binary.Append(file, binary.LittleEndian, value)
		}
	}
	return file
}
