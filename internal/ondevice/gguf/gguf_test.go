package gguf_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/ondevice/devicetest"
	"ambit/internal/ondevice/gguf"
)

type keys = devicetest.Keys

func read(t *testing.T, dir string, content []byte) (gguf.Facts, error) {
	t.Helper()
	path := filepath.Join(dir, "model.gguf")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return gguf.Read(path)
}

func TestReadsAModelsFacts(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		keys       keys
		tokenBytes int64
		tools      bool
	}{
		"plain":                {nil, 30 * 3 * 128 * 2, true},
		"no tools":             {keys{"tokenizer.chat_template": "{{ messages }}"}, 30 * 3 * 128 * 2, false},
		"a template for tools": {keys{"tokenizer.chat_template": "", "tokenizer.chat_template.tool_use": "x"}, 30 * 3 * 128 * 2, true},
		"stated head sizes":    {keys{"llama.attention.key_length": uint32(256), "llama.attention.value_length": uint32(128)}, 30 * 3 * 384 * 2, true},
		"recurrent layers":     {keys{"llama.full_attention_interval": uint32(3)}, 10 * 3 * 128 * 2, true},
		"heads by layer":       {keys{"llama.block_count": uint32(3), "llama.attention.head_count_kv": []uint32{0, 4, 1}}, 5 * 128 * 2, true},
		"sliding layers":       {keys{"llama.block_count": uint32(3), "llama.attention.sliding_window_pattern": []uint32{1, 1, 0}}, 3 * 128 * 2, true},
	} {
		content := devicetest.GGUF(test.keys)
		facts, err := read(t, t.TempDir(), content)
		if err != nil || facts.Parameters != devicetest.Weights || facts.Trained != 8192 || facts.Weights != int64(len(content)) ||
			facts.TokenBytes != test.tokenBytes || facts.Tools != test.tools {
			t.Errorf("%s: %+v, %v", name, facts, err)
		}
	}
}

func TestSaysWhyAFileIsNoModel(t *testing.T) {
	t.Parallel()
	whole := devicetest.GGUF(nil)
	for want, content := range map[string][]byte{
		"not a GGUF file":  []byte("version https://git-lfs.github.com/spec/v1"),
		"cut short":        whole[:len(whole)-1],
		"version 9":        slices.Concat(whole[:4], []byte{9}, whole[5:]),
		"llama-gguf-split": devicetest.GGUF(keys{"split.count": uint32(2)}),
		"image projector":  devicetest.GGUF(keys{"general.architecture": "clip"}),
	} {
		if _, err := read(t, t.TempDir(), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	if _, err := gguf.Read(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a file") {
		t.Errorf("a folder: %v", err)
	}
}

func TestADamagedHeaderIsRefusedOrGivesAUsableWindow(t *testing.T) {
	t.Parallel()
	whole, random, dir := devicetest.GGUF(nil), rand.New(rand.NewPCG(1, 2)), t.TempDir()
	header := len(whole) - devicetest.Weights*4
	for range 300 {
		if _, err := read(t, dir, whole[:random.IntN(header)]); err == nil {
			t.Fatal("a part of a header was taken for a model")
		}
		damaged := slices.Clone(whole)
		damaged[random.IntN(header)] = []byte{0, 0x7f, 0xff}[random.IntN(3)]
		if facts, err := read(t, dir, damaged); err == nil && (facts.Window(8<<30) <= 0 || facts.Parameters < 0) {
			t.Fatalf("%+v", facts)
		}
	}
}
