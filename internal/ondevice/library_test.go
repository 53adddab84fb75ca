package ondevice_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/egress"
	"ambit/internal/ondevice"
	"ambit/internal/ondevice/devicetest"
	"ambit/internal/ondevice/hub"
	"ambit/internal/provider"
	"ambit/internal/testenv"
)

const (
	gb   = 1 << 30
	repo = "example/Tiny-GGUF"
	name = "tiny-q4_k_m"
)

type rig struct {
	*testing.T
	*ondevice.Library
	fake    *devicetest.Hub
	content []byte
	changed chan struct{}
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, fake: devicetest.NewHub(t), content: devicetest.GGUF(nil), changed: make(chan struct{}, 1)}
	r.fake.Publish(repo, devicetest.Repo{Files: map[string][]byte{"Tiny-Q4_K_M.gguf": r.content}})
	client := egress.New(egress.Config{})
	r.Library = ondevice.New(ondevice.Config{
		Dir: filepath.Join(t.TempDir(), "models"), Hub: hub.Client{HTTP: client.For("test"), Endpoint: r.fake.URL},
		Memory: func() int64 { return 16 * gb }, FreeSpace: ondevice.FreeSpace,
		Changed: func() {
			select {
			case r.changed <- struct{}{}:
			default:
			}
		},
	})
	t.Cleanup(r.Close)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("error = %v, want %q", err, want)
	}
}

func (r *rig) pull(text string) (ondevice.Model, error) {
	plan, err := r.Plan(r.Context(), text)
	if err != nil {
		return ondevice.Model{}, err
	}
	return r.Pull(r.Context(), plan, func(ondevice.Download) {})
}

// whole pulls the model, which must arrive as it was published.
func (r *rig) whole(text string) {
	r.Helper()
	model, err := r.pull(text)
	r.must(err)
	if got, _ := os.ReadFile(model.Path); !bytes.Equal(got, r.content) {
		r.Errorf("%s differs from what was published", model.Path)
	}
}

// unusable checks that nothing could pass for a model.
func (r *rig) unusable() {
	r.Helper()
	files, _ := filepath.Glob(filepath.Join(r.Dir, "*.gguf"))
	models, _ := r.Models()
	if _, err := r.Find(name); !errors.Is(err, ondevice.ErrUnknown) || len(files)+len(models) > 0 {
		r.Errorf("files %v, models %v, error %v", files, models, err)
	}
}

func TestAModelIsFoundByAnyOfItsNames(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.whole(repo)
	for _, text := range []string{name, " Tiny-Q4_K_M ", "Tiny-Q4_K_M.gguf", repo, "example/tiny-gguf:q4_k_m", "https://huggingface.co/" + repo} {
		if info, err := r.Describe(provider.Local, text); err != nil || info.ID != name || info.ContextWindow != 8192 || info.Parameters != devicetest.Weights || info.NoTools {
			t.Errorf("%q: %+v, %v", text, info, err)
		}
	}
	for text, want := range map[string]string{
		repo + ":Q8_0": "ambit models pull " + repo + ":Q8_0", "QWEN3.5-4B": "ambit models pull", "other": "ambit models list",
		"absent.gguf": "there is no file", "models/absent.gguf": "there is no file", "./absent": "there is no file",
	} {
		_, err := r.Find(text)
		r.fails(err, want)
	}
}

func TestTheUsersFileIsNeverCopiedOrDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := testenv.Dir(t, map[string]string{"a/My 모델.gguf": string(r.content), "b/My 모델.gguf": string(r.content), "notes.txt": "text"})
	for _, step := range [][2]string{{"a", "my-모델"}, {"b", "my-모델-2"}, {"a", "my-모델"}} {
		path := filepath.Join(dir, step[0], "My 모델.gguf")
		if model, err := r.Add(path); err != nil || model.Name != step[1] || model.Path != path {
			t.Errorf("%v: %+v, %v", step, model, err)
		}
	}
	_, err := r.Add(filepath.Join(dir, "notes.txt"))
	r.fails(err, "not a GGUF file")
	_, err = r.Remove("../" + filepath.Base(r.Dir) + "/my-모델")
	r.fails(err, "no such model")
	_, err = r.Remove(filepath.Join(dir, "a", "My 모델.gguf"))
	r.must(err)
	testenv.Read(t, dir, "a/My 모델.gguf")

	testenv.Write(t, r.Dir, map[string]string{"dropped.gguf": string(r.content)})
	_, err = r.Remove("dropped")
	r.fails(err, "did not download")
	r.must(os.Remove(filepath.Join(r.Dir, "dropped.gguf")))

	r.must(os.RemoveAll(filepath.Join(dir, "b")))
	models, _ := r.Models()
	if offered, _ := r.Offered(provider.Local); len(models) != 1 || len(offered) != 0 {
		t.Fatalf("models %+v, offered %+v", models, offered)
	}
	r.fails(models[0].Problem, "there is no file")
}

func TestTheRecommendationFitsTheMemoryAndTheRuntime(t *testing.T) {
	t.Parallel()
	for memory, want := range map[int64][2]string{
		1: {"", ""}, 4: {"qwen3.5-0.8b", "qwen3.5-0.8b"}, 8: {"qwen3.5-4b", "qwen3.5-0.8b"}, 16: {"qwen3.5-9b", "qwen3.5-2b"}, 128: {"qwen3.5-9b", "qwen3.5-2b"},
	} {
		library := ondevice.New(ondevice.Config{Memory: func() int64 { return memory * gb }})
		for i, runtime := range []provider.Protocol{provider.Local, provider.Browser} {
			var got []string
			for _, entry := range slices.DeleteFunc(library.Catalogue(runtime), func(e ondevice.Entry) bool { return !e.Recommended }) {
				got = append(got, entry.Name)
			}
			if strings.Join(got, ", ") != want[i] {
				t.Errorf("%s with %d GB: %q, want %q", runtime, memory, got, want[i])
			}
		}
	}
}
