// Package ondevice keeps the models on this device: a catalogue, downloads and
// files that the user has. Its subpackages read, fetch and run them.
//
// In the library's folder, a model NAME has up to three files. NAME.json says
// where it is from. NAME.part is a download so far, which no runtime is given.
// It becomes NAME.gguf by a rename, only once it is synced and its SHA-256 is
// right. Whoever changes them holds an OS lock on the name. A file of the
// user's stays where it is, and is never deleted.
package ondevice

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gofrs/flock"

	"ambit/internal/msg"
	"ambit/internal/ondevice/gguf"
	"ambit/internal/ondevice/hub"
)

const (
	modelExt  = ".gguf"
	partExt   = ".part"
	recordExt = ".json"
)

// The failures that callers tell apart. A hub.Refusal is a model that cannot be had or used.
var (
	ErrUnknown = msg.New("device.unknown", "there is no such model on this device")
	ErrBusy    = msg.New("device.downloading", "it is being downloaded")
	ErrNoSpace = msg.New("device.no_space", "there is not enough disk space")
)

func refuse(why *msg.Message) error { return hub.Refusal{Message: why} }

// Config sets up a Library.
type Config struct {
	// Dir is made when it is first needed.
	Dir string
	Hub hub.Client
	// Memory returns the machine's, and FreeSpace that of a folder's disk, in bytes.
	Memory    func() int64
	FreeSpace func(dir string) (int64, error)
	// Changed, if set, is told when the models or the downloads change.
	Changed func()
}

// Library is the models in one folder, which other processes may share. It is safe for concurrent use.
type Library struct {
	Config
	mutex sync.Mutex
	jobs  map[string]*job
}

// New returns a Library. It reads nothing.
func New(config Config) *Library {
	if config.Changed == nil {
		config.Changed = func() {}
	}
	return &Library{Config: config, jobs: map[string]*job{}}
}

// Model is a GGUF file that is ready to run.
type Model struct {
	// Name is the file's absolute path if it is not in the library.
	Name, Path string
	// Source is empty for a file of the user's.
	Source hub.File
	gguf.Facts
	// Problem, which only Models sets, says why it cannot be used after all.
	Problem error
}

// record is the content of NAME.json. One of its fields is set.
type record struct {
	Source hub.File `json:"source,omitzero"`
	Path   string   `json:"path,omitempty"`
}

func (l *Library) file(name, ext string) string { return filepath.Join(l.Dir, name+ext) }

func (l *Library) record(name string) (r record) {
	data, _ := os.ReadFile(l.file(name, recordExt))
	_ = json.Unmarshal(data, &r) // a missing or damaged one says nothing
	return r
}

func (l *Library) saveRecord(name string, r record) error {
	data, _ := json.Marshal(r)
	return os.WriteFile(l.file(name, recordExt), data, 0o600)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// installed returns a model without its facts.
func (l *Library) installed(name string) (Model, bool) {
	r := l.record(name)
	model := Model{Name: name, Path: cmp.Or(r.Path, l.file(name, modelExt)), Source: r.Source}
	return model, r.Path != "" || exists(model.Path)
}

// names lists all that have a file here, sorted.
func (l *Library) names() (names []string, _ error) {
	entries, err := os.ReadDir(l.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext == modelExt || ext == recordExt || ext == partExt {
			names = append(names, strings.TrimSuffix(entry.Name(), ext))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// CheckWindow refuses a context that is longer than the model was made for.
func (m *Model) CheckWindow(window int) error {
	if m.Trained > 0 && window > m.Trained {
		return msg.New("device.context_too_large", "{name} was made for a context of at most {trained} tokens, not {window}. Lower the context size (--context-window), or leave it out", filepath.Base(m.Name), m.Trained, window)
	}
	return nil
}

func (m *Model) read() (err error) {
	if m.Facts, err = gguf.Read(m.Path); errors.Is(err, fs.ErrNotExist) {
		return refuse(msg.New("device.no_file", "there is no file {path}", m.Path))
	} else if err != nil {
		return refuse(msg.New("device.unusable", "cannot use {path}: {cause}", m.Path, err))
	}
	return nil
}

// Models lists the installed models by name.
func (l *Library) Models() (models []Model, _ error) {
	names, err := l.names()
	for _, name := range names {
		if model, ok := l.installed(name); ok {
			model.Problem = model.read()
			models = append(models, model)
		}
	}
	return models, err
}

// lookUp returns the name that text means: its own in any case, or that of the only model whose source or file it is.
func (l *Library) lookUp(text string) (string, bool) {
	names, _ := l.names() // what cannot be listed is not found
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
		return names[i], true
	}
	ref, err := l.Hub.Parse(text)
	path, _ := filepath.Abs(text) // without a working folder it matches none
	names = slices.DeleteFunc(names, func(name string) bool {
		r := l.record(name)
		byFile := strings.EqualFold(text, name+modelExt) || r.Source.Path != "" && strings.EqualFold(text, filepath.Base(r.Source.Path))
		byFile = byFile || path == cmp.Or(r.Path, l.file(name, modelExt))
		return !byFile && (err != nil || !ref.Matches(r.Source))
	})
	if len(names) != 1 {
		return "", false
	}
	return names[0], true
}

// Find returns the model that text means: an installed one, or any GGUF file. It never downloads.
func (l *Library) Find(text string) (Model, error) {
	text = strings.TrimSpace(text)
	name, known := l.lookUp(text)
	// A file wins over a model that is only named like it.
	if model, ok := l.installed(name); known && ok && (strings.EqualFold(name, text) || !exists(text)) {
		err := model.read()
		return model, err
	}
	ref, notHub := l.Hub.Parse(text)
	_, listed := listing(text)
	switch {
	case !listed && exists(text), filepath.IsAbs(text), !known && ref.Path == "" && strings.EqualFold(filepath.Ext(text), modelExt), notHub != nil && strings.ContainsAny(text, `/\`):
		return open(text)
	case known || listed || notHub == nil:
		return Model{}, msg.New("device.not_downloaded", "{cause}: {name}. To download it: ambit models pull {name}", ErrUnknown, text, text)
	}
	return Model{}, msg.New("device.unknown_name", "{cause}: {name:q}. `ambit models list` shows the models that are here, and those that you can download", ErrUnknown, text)
}

func open(path string) (Model, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Model{}, err
	}
	model := Model{Name: path, Path: path}
	err = model.read()
	return model, err
}

// Add puts a file of the user's on the list, without copying it.
func (l *Library) Add(path string) (Model, error) {
	model, err := open(strings.TrimSpace(path))
	if err != nil {
		return model, err
	}
	model.Name = l.nameFor(filepath.Base(model.Path), func(name string) bool {
		there, _ := l.installed(name)
		return there.Path == model.Path
	})
	lock, err := l.lock(model.Name)
	if err != nil {
		return model, err
	}
	defer lock.Close()
	defer l.Changed()
	if model.Path == l.file(model.Name, modelExt) {
		return model, nil
	}
	return model, l.saveRecord(model.Name, record{Path: model.Path})
}

// nameFor returns the name that a file has here already, as same tells, or else a free one that is safe on every system.
func (l *Library) nameFor(file string, same func(name string) bool) string {
	const longest = 60
	names, _ := l.names() // writing will meet the same failure
	if i := slices.IndexFunc(names, same); i >= 0 {
		return names[i]
	}
	words := strings.FieldsFunc(strings.TrimSuffix(strings.ToLower(file), modelExt), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_'
	})
	stem := []rune(cmp.Or(strings.Trim(strings.Join(words, "-"), "."), "model"))
	base := string(stem[:min(len(stem), longest)])
	if !filepath.IsLocal(base) { // on Windows, a device such as CON
		base = "model-" + base
	}
	for name, n := base, 2; ; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if _, listed := listing(name); !listed && !slices.ContainsFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
			return name
		}
	}
}

// lock takes the right to change a name's files. Lock files stay, since removing one would let two hold it.
func (l *Library) lock(name string) (*flock.Flock, error) {
	dir := filepath.Join(l.Dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, name))
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or[error](err, msg.New("device.busy", "cannot change {name}: it is being downloaded by another Ambit. Wait for that one, or stop it", name).Wrapping(ErrBusy))
	}
	return lock, nil
}

// Remove deletes a download, whole or not, or takes a file of the user's off the list. It returns the name.
func (l *Library) Remove(text string) (string, error) {
	text = strings.TrimSpace(text)
	name, ok := l.lookUp(text)
	if dropped := l.Cancel(cmp.Or(name, text)); dropped && !ok {
		return text, nil
	} else if !ok {
		return "", msg.New("device.not_here", "{cause}: {name:q}. `ambit models list` shows those that are here", ErrUnknown, text)
	}
	lock, err := l.lock(name)
	if err != nil {
		return name, err
	}
	defer lock.Close()
	if own := l.file(name, modelExt); exists(own) && l.record(name).Source.Repo == "" {
		return name, refuse(msg.New("device.own_file", "Ambit did not download {path}, so it does not delete it. Move or delete that file yourself", own))
	}
	defer l.Changed()
	return name, l.erase(name, modelExt, partExt, recordExt)
}

func (l *Library) erase(name string, exts ...string) error {
	for _, ext := range exts {
		if err := os.Remove(l.file(name, ext)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
