package ondevice

import (
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/ondevice/hub"
	"ambit/internal/provider"
	"ambit/internal/provider/fit"
)

// What a browser can hold: a file has to fit in one buffer, and all of it in WebAssembly's 4 GB.
const (
	browserFile   = 2 << 30
	BrowserMemory = 4 << 30
	browserWindow = 8192
)

// Entry is a model of the catalogue.
type Entry struct {
	Name, Title, Licence string
	hub.File
	// Fits says that a runtime can run it here, and Recommended that it is the best which leaves room for other work.
	Fits, Recommended bool
}

// entries lists the catalogue, smallest first.
func entries() []Entry {
	entry := func(name, title, repo, commit, path string, size int64, sha256 string) Entry {
		return Entry{Name: name, Title: title, Licence: "Apache-2.0", File: hub.File{Repo: repo, Commit: commit, Path: path, Size: size, SHA256: sha256}}
	}
	return []Entry{
		entry("qwen3.5-0.8b", "Qwen3.5 0.8B", "unsloth/Qwen3.5-0.8B-GGUF", "6ab461498e2023f6e3c1baea90a8f0fe38ab64d0",
			"Qwen3.5-0.8B-Q4_K_M.gguf", 532_517_120, "bd258782e35f7f458f8aced1adc053e6e92e89bc735ba3be89d38a06121dc517"),
		entry("qwen3.5-2b", "Qwen3.5 2B", "unsloth/Qwen3.5-2B-GGUF", "f6d5376be1edb4d416d56da11e5397a961aca8ae",
			"Qwen3.5-2B-Q4_K_M.gguf", 1_280_835_840, "aaf42c8b7c3cab2bf3d69c355048d4a0ee9973d48f16c731c0520ee914699223"),
		entry("granite-4.2-3b", "Granite 4.2 3B", "ibm-granite/granite-4.2-3b-GGUF", "c40945d71cd90f249a56985e8155551a9188dc30",
			"granite-4.2-3b-Q4_K_M.gguf", 2_244_011_552, "e0406663965846ae22a403456eb826ccce5f450840491f71952f18a7cb78e7d5"),
		entry("qwen3.5-4b", "Qwen3.5 4B", "unsloth/Qwen3.5-4B-GGUF", "e87f176479d0855a907a41277aca2f8ee7a09523",
			"Qwen3.5-4B-Q4_K_M.gguf", 2_740_937_888, "00fe7986ff5f6b463e62455821146049db6f9313603938a70800d1fb69ef11a4"),
		entry("gemma-4-e4b", "Gemma 4 E4B", "unsloth/gemma-4-E4B-it-GGUF", "0720adb23527c2cd5ea01d1db067cd960327fdac",
			"gemma-4-E4B-it-Q4_K_M.gguf", 4_977_169_568, "519b9793ed6ce0ff530f1b7c96e848e08e49e7af4d57bb97f76215963a54146d"),
		entry("qwen3.5-9b", "Qwen3.5 9B", "unsloth/Qwen3.5-9B-GGUF", "3885219b6810b007914f3a7950a8d1b469d598a5",
			"Qwen3.5-9B-Q4_K_M.gguf", 5_680_522_464, "03b74727a860a56338e042c4420bb3f04b2fec5734175f4cb9fa853daf52b7e8"),
	}
}

func listing(name string) (Entry, bool) {
	all := entries()
	if i := slices.IndexFunc(all, func(entry Entry) bool { return strings.EqualFold(entry.Name, name) }); i >= 0 {
		return all[i], true
	}
	return Entry{}, false
}

// memoryNeeded is about the memory that weights of a size take, with a modest context.
func memoryNeeded(size int64) int64 { return size + 2*fit.Overhead }

// Fits reports whether a runtime can run weights of a size on this machine.
func (l *Library) Fits(runtime provider.Protocol, size int64) bool {
	return memoryNeeded(size) <= l.Memory()/5*4 && (runtime != provider.Browser || size < browserFile)
}

// Catalogue lists the models that can be downloaded by a short name, smallest first. At most one is recommended.
func (l *Library) Catalogue(runtime provider.Protocol) []Entry {
	share := l.Memory() / 2
	if runtime == provider.Browser {
		share /= 2 // a tab holds the file as well as the loaded model
	}
	all, best := entries(), 0
	for i, entry := range all {
		if all[i].Fits = l.Fits(runtime, entry.Size); all[i].Fits && memoryNeeded(entry.Size) <= share {
			best = i
		}
	}
	all[best].Recommended = all[best].Fits
	return all
}

// Info describes a model as a runtime would run it here.
func (l *Library) Info(runtime provider.Protocol, model Model) llm.ModelInfo {
	window := model.Window(l.Memory())
	if runtime == provider.Browser {
		window = min(model.Window(min(l.Memory(), BrowserMemory)), browserWindow)
	}
	return llm.ModelInfo{ID: model.Name, ContextWindow: window, Parameters: model.Parameters, NoTools: !model.Tools}
}

// Describe implements endpoint.Device.
func (l *Library) Describe(runtime provider.Protocol, name string) (llm.ModelInfo, error) {
	model, err := l.Find(name)
	if err != nil {
		return llm.ModelInfo{}, err
	}
	if runtime == provider.Browser && model.Weights >= browserFile {
		return llm.ModelInfo{}, refuse(msg.New("device.too_large_for_browser", "{name} is too large for a browser, which takes files under 2 GB. Choose a smaller model, or the provider local", model.Name))
	}
	return l.Info(runtime, model), nil
}

// Offered implements endpoint.Device.
func (l *Library) Offered(runtime provider.Protocol) (offered []llm.ModelInfo, _ error) {
	models, err := l.Models()
	for _, model := range models {
		if model.Problem == nil && (runtime != provider.Browser || model.Weights < browserFile) {
			offered = append(offered, l.Info(runtime, model))
		}
	}
	return offered, err
}
