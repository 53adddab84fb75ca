// Package gguf reads the facts of a model from the header of its GGUF file.
// A file may come from anywhere, so every count in it is checked against the file's size.
package gguf

import (
	"bufio"
	"os"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/provider/fit"
)

// ErrSplit refuses a model that comes in several files.
var ErrSplit = msg.New("gguf.split", "it is one part of a split model, which Ambit does not take. Choose a single file, or join the parts with `llama-gguf-split --merge`")

// Facts describe a model.
type Facts struct {
	fit.Shape
	Parameters int64
	// Tools says that the chat template takes tools.
	Tools bool
	// Licence is what the file says, if anything.
	Licence string
}

// Read returns the facts of a whole model in one file. Its errors do not name the file.
func Read(path string) (Facts, error) {
	info, err := os.Stat(path) // first, since opening a pipe would block
	if err != nil {
		return Facts{}, err
	}
	if !info.Mode().IsRegular() {
		return Facts{}, msg.New("gguf.not_file", "it is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return Facts{}, err
	}
	defer file.Close()
	r := &reader{source: bufio.NewReaderSize(file, 64<<10), size: info.Size()}
	if string(r.bytes(4)) != "GGUF" {
		return Facts{}, msg.New("gguf.other_format", "it is not a GGUF file")
	}
	if version := r.integer(4); r.err == nil && version != 2 && version != 3 {
		return Facts{}, msg.New("gguf.version", "it has version {version} of the GGUF format, and Ambit reads 2 and 3", version)
	}
	tensors := r.count()
	m := r.metadata()
	parameters, end := r.tensors(tensors)
	architecture := m.texts["general.architecture"]
	switch {
	case r.err != nil:
		return Facts{}, r.err
	case m.number("split.count") > 1:
		return Facts{}, ErrSplit
	case architecture == "" || architecture == "clip" || m.texts["general.type"] == "adapter" || tensors == 0:
		return Facts{}, msg.New("gguf.not_model", "it is not a language model but an addition to one, such as an image projector or an adapter")
	case end > r.size-align(r.offset, m.number("general.alignment")):
		return Facts{}, errShort
	}
	_, toolTemplate := m.texts["tokenizer.chat_template.tool_use"]
	return Facts{
		Shape:      fit.ShapeOf(r.size, func(key string) []int64 { return m.numbers[architecture+"."+key] }),
		Parameters: parameters,
		Tools:      toolTemplate || strings.Contains(m.texts["tokenizer.chat_template"], "tools"),
		Licence:    m.texts["general.license"],
	}, nil
}

func align(offset, alignment int64) int64 {
	if alignment <= 0 || alignment > 1<<30 {
		alignment = 32
	}
	return (offset + alignment - 1) / alignment * alignment
}

// tensors returns the number of their values, and how far their data reaches at least.
func (r *reader) tensors(count int64) (values, end int64) {
	const maxDimensions = 4
	for ; count > 0 && r.err == nil; count-- {
		r.skip(r.count())
		dimensions, n := r.integer(4), int64(1)
		if dimensions > maxDimensions {
			r.fail(errDamaged)
		}
		for ; dimensions > 0 && r.err == nil; dimensions-- {
			length := r.integer(8)
			if length < 0 || length > 0 && n > 1<<48/length {
				r.fail(errDamaged)
			}
			n *= length
		}
		block, size := blockOf(r.integer(4))
		values, end = values+n, max(end, min(r.integer(8), r.size)+n/block*size)
	}
	return values, end
}

// blockOf returns how many values of a tensor type take how many bytes. A rare type counts as one bit a value.
func blockOf(kind int64) (values, bytes int64) {
	blocks := [...][2]int64{
		0: {1, 4}, 1: {1, 2}, 30: {1, 2}, // F32, F16, BF16
		2: {32, 18}, 3: {32, 20}, 6: {32, 22}, 7: {32, 24}, 8: {32, 34}, // Q4_0, Q4_1, Q5_0, Q5_1, Q8_0
		10: {256, 84}, 11: {256, 110}, 12: {256, 144}, 13: {256, 176}, 14: {256, 210}, // Q2_K to Q6_K
	}
	if kind >= int64(len(blocks)) || blocks[kind][0] == 0 {
		return 8, 1
	}
	return blocks[kind][0], blocks[kind][1]
}
