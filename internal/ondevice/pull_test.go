package ondevice_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ambit/internal/ondevice"
	"ambit/internal/ondevice/devicetest"
)

type fault = devicetest.Fault

func TestEachWayToNameAFileOnTheHubFindsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	files := map[string][]byte{}
	for _, file := range []string{
		"README.md", "m-BF16.gguf", "m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf", "old/a b.gguf", "z/m-Q6_K-00001-of-00002.gguf", "z/m-Q6_K-00002-of-00002.gguf",
	} {
		files[file] = []byte(file)
	}
	r.fake.Publish("example/Many", devicetest.Repo{Files: files})
	r.fake.Publish("example/odd", devicetest.Repo{Files: map[string][]byte{"a.gguf": {1}, "b.gguf": {2}}})
	r.fake.Publish("example/weights", devicetest.Repo{Files: map[string][]byte{"model.safetensors": {1}}})
	for text, want := range map[string]string{
		" example/Many\n": "m-Q4_K_M.gguf", "EXAMPLE/many:f16": "m-F16.gguf", "hf.co/example/Many:Q8_0": "m-Q8_0.gguf",
		"example/Many/old/a b.gguf": "old/a b.gguf", "hf://example/Many/M-q8_0.gguf": "m-Q8_0.gguf", r.fake.URL + "/example/Many/": "m-Q4_K_M.gguf",
		"https://huggingface.co/example/Many/tree/main":                              "m-Q4_K_M.gguf",
		"https://huggingface.co/example/Many?show_file_info=m-F16.gguf":              "m-F16.gguf",
		"https://huggingface.co/example/Many/blob/main/old/a%20b.gguf":               "old/a b.gguf",
		"https://huggingface.co/example/Many/resolve/main/m-Q8_0.gguf?download=true": "m-Q8_0.gguf",
	} {
		if plan, err := r.Plan(t.Context(), text); err != nil || plan.Source.Path != want || plan.Source.Size != int64(len(want)) {
			t.Errorf("%q: %+v, %v", text, plan, err)
		}
	}
	for text, want := range map[string]string{
		"example/Many:Q6_K": "split model", "example/Many:Q2": "It has: m-BF16.gguf", "example/odd": "a.gguf, b.gguf", "example/weights": "no GGUF model",
		"example/absent": "no repository example/absent", "example/Many/blob/v2/m-F16.gguf": "that revision", "llama": "names no model",
		"../etc": "names no model", "example/Many/../../x.gguf": "names no model", "https://example.com/a/b.gguf": "only from Hugging Face",
		filepath.Join(r.Dir, "m.gguf"): "ambit models add",
	} {
		_, err := r.Plan(t.Context(), text)
		r.fails(err, want)
	}
}

func TestAnEndlessListingIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	var pages atomic.Int32
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		pages.Add(1)
		w.Header().Set("Link", `<?cursor=1>; rel="next"`)
		_, _ = io.WriteString(w, "["+strings.Repeat("{},", 30_000)+"{}]")
	}))
	t.Cleanup(endless.Close)
	r := newRig(t)
	r.Hub.Endpoint = endless.URL
	_, err := r.Plan(t.Context(), repo)
	if r.fails(err, "too many files"); pages.Load() != 1 {
		t.Errorf("%d pages were read", pages.Load())
	}
}

func TestAClosedRepositoryIsExplainedAndOpensWithAToken(t *testing.T) {
	t.Parallel()
	for want, closed := range map[string]devicetest.Repo{"Accept its terms": {Gated: true}, "if it is private, set HF_TOKEN": {Private: true}} {
		r := newRig(t)
		closed.Files = map[string][]byte{"model.gguf": r.content}
		r.fake.Publish(repo, closed)
		_, err := r.pull(repo)
		r.fails(err, want)
		r.Hub.Token = devicetest.Token
		r.whole(repo)
	}
}

func TestACutDownloadGoesOnFromWhereItWas(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fake.Spoil(fault{Cut: true, After: 1000}, fault{Cut: true, After: 2000}, fault{Cut: true})
	_, err := r.pull(repo)
	r.fails(err, "broke off. 3.0 kB of")
	r.unusable()
	r.fake.Spoil(fault{Status: http.StatusForbidden})
	_, err = r.pull(name)
	r.fails(err, "storage answered HTTP 403")

	// The rest comes from the commit that the start came from.
	r.fake.Publish(repo, devicetest.Repo{Files: map[string][]byte{"Tiny-Q4_K_M.gguf": devicetest.GGUF(devicetest.Keys{"general.name": "newer"})}})
	r.whole(name)
	r.whole(name)
	if got := r.fake.Ranges(); !slices.Equal(got, []string{"bytes=0-", "bytes=1000-", "bytes=3000-", "bytes=3000-", "bytes=3000-"}) {
		t.Errorf("ranges %q", got)
	}
	if newer, err := r.pull(repo); err != nil || newer.Name != name+"-2" {
		t.Errorf("the newer file: %+v, %v", newer, err)
	}
}

func TestADownloadStartsOverIfTheServerCannotResume(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fake.Spoil(fault{Cut: true, After: 1000}, fault{Whole: true})
	r.whole(repo)
}

func TestWhatIsNotTheModelIsDeleted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fake.Publish("example/text", devicetest.Repo{Files: map[string][]byte{"text.gguf": []byte("plain text")}})
	r.fake.Spoil(fault{Corrupt: true})
	for _, step := range [][2]string{{repo, "SHA-256, so it was deleted. Download " + repo + "/Tiny-Q4_K_M.gguf again"}, {"example/text", "not a GGUF file"}} {
		_, err := r.pull(step[0])
		r.fails(err, step[1])
		r.unusable()
		if left, _ := r.Downloads(); len(left) > 0 {
			t.Errorf("left: %+v", left)
		}
	}
	r.whole(repo + "/Tiny-Q4_K_M.gguf")
}

func TestAPartThatWasDamagedOnDiskIsCaught(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.fake.Spoil(fault{Cut: true, After: 1000}, fault{Cut: true})
	_, _ = r.pull(repo)
	r.must(os.WriteFile(r.Dir+"/"+name+".part", make([]byte, 1000), 0o600))
	_, err := r.pull(repo)
	r.fails(err, "SHA-256")
	r.unusable()
}

func TestADownloadNeedsRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.FreeSpace = func(string) (int64, error) { return 1 << 20, nil }
	if _, err := r.pull(repo); !errors.Is(err, ondevice.ErrNoSpace) || len(r.fake.Ranges()) > 0 {
		t.Errorf("error %v after %q", err, r.fake.Ranges())
	}
	r.unusable()

	free := int64(gb)
	r.FreeSpace = func(string) (int64, error) { // something else fills the disk once it has begun
		defer func() { free = 0 }()
		return free, nil
	}
	_, err := r.pull(repo)
	r.fails(err, "not enough disk space")
	r.unusable()
	r.FreeSpace = ondevice.FreeSpace
	if r.whole(repo); r.fake.Ranges()[1] == "bytes=0-" {
		t.Error("what had come was not kept")
	}
}

func TestOnlyOneProcessHasADownloadAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := ondevice.New(r.Config)
	r.fake.Spoil(fault{Hang: true, After: 1000})
	plan, err := other.Plan(t.Context(), repo)
	r.must(err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err = other.Pull(ctx, plan, func(d ondevice.Download) {
		if d.Received == 1000 {
			_, pulling := r.pull(repo)
			_, removing := r.Remove(name)
			if !errors.Is(pulling, ondevice.ErrBusy) || !errors.Is(removing, ondevice.ErrBusy) {
				t.Errorf("pulling: %v; removing: %v", pulling, removing)
			}
			stop()
		}
	})
	r.fails(err, "canceled")
	r.unusable()
	r.whole(repo)
	if _, err = other.Pull(t.Context(), plan, nil); err != nil || len(r.fake.Ranges()) != 2 {
		t.Errorf("a plan that another has carried out: %v after %q", err, r.fake.Ranges())
	}
}

// until waits for the only download to be in a state, or for there to be none if that is Done.
func (r *rig) until(state ondevice.State) ondevice.Download {
	r.Helper()
	for {
		all, err := r.Downloads()
		r.must(err)
		if len(all) == 0 && state == ondevice.Done {
			return ondevice.Download{}
		} else if len(all) == 1 && all[0].State == state {
			return all[0]
		}
		<-r.changed
	}
}

func TestADownloadInTheBackgroundCanBeFollowed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	start := func(text string) {
		t.Helper()
		_, err := r.Start(t.Context(), text)
		r.must(err)
	}
	r.fake.Spoil(fault{Cut: true, After: 1000}, fault{Cut: true})
	start(repo)
	r.fails(r.until(ondevice.Failed).Err, "broke off")
	r.Cancel(name)
	if paused := r.until(ondevice.Paused); paused.Received != 1000 {
		t.Errorf("paused: %+v", paused)
	}
	start(name)
	start(repo)
	r.until(ondevice.Done)
	r.whole(name)

	_, err := r.Remove(repo)
	r.must(err)
	r.fake.Spoil(fault{Hang: true, After: 1000})
	start(repo)
	_, err = r.Remove(name)
	r.must(err)
	r.until(ondevice.Done)
	r.unusable()
}

func TestADownloadThatFailedAndLeftNothingCanBeRetriedByItsName(t *testing.T) {
	t.Parallel()
	for _, spoilt := range []fault{{Corrupt: true}, {Status: http.StatusServiceUnavailable}} {
		r := newRig(t)
		r.fake.Spoil(spoilt)
		_, err := r.Start(t.Context(), repo)
		r.must(err)
		_, err = r.Start(t.Context(), r.until(ondevice.Failed).Name)
		r.must(err)
		r.until(ondevice.Done)
		r.whole(name)
	}
}
