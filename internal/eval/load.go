package eval

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

//go:embed tasks/*.yaml
var builtIn embed.FS

// BuiltIn returns the tasks that come with Ambit.
func BuiltIn() ([]Task, error) {
	folder, _ := fs.Sub(builtIn, "tasks") // the name is well-formed
	names, err := taskFiles(folder)
	if err != nil {
		return nil, err
	}
	return load(folder, names)
}

// Load returns the tasks of a YAML file, or of those at the top of a folder.
// It checks all that they name, so that a mistake shows before any model is asked.
func Load(ctx context.Context, folders string, environ []string) ([]Task, error) {
	dir, err := locate(".", folders)
	if err != nil {
		return nil, err
	}
	names := []string{filepath.Base(dir)}
	if !isFolder(dir) {
		dir = filepath.Dir(dir)
	} else if names, err = taskFiles(os.DirFS(dir)); err != nil {
		return nil, err
	}
	tasks, err := load(os.DirFS(dir), names)
	if err != nil {
		return nil, err
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s holds no task; tasks are written in .yaml files", folders)
	}
	for i := range tasks {
		t := &tasks[i]
		name := t.source
		t.source, t.environ = filepath.Join(dir, name), environ
		if err := t.resolve(ctx); err != nil {
			return nil, fmt.Errorf("%s: task %s: %w", name, t.Name, err)
		}
	}
	return tasks, nil
}

// taskFiles leaves out the dot files that editors and macOS put beside a file.
func taskFiles(folder fs.FS) (names []string, err error) {
	entries, err := fs.ReadDir(folder, ".")
	for _, entry := range entries {
		extension := strings.ToLower(path.Ext(entry.Name()))
		if (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func load(folder fs.FS, names []string) (all []Task, _ error) {
	for _, name := range names {
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		tasks, err := decode(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for i, t := range tasks {
			if len(tasks) == 1 {
				t.Name = cmp.Or(t.Name, strings.TrimSuffix(name, path.Ext(name)))
			}
			t.Name, t.source = strings.Join(strings.Fields(t.Name), "-"), name
			if t.Name == "" {
				return nil, fmt.Errorf("%s: task %d has no name", name, i+1)
			}
			if at := slices.IndexFunc(all, func(other Task) bool { return strings.EqualFold(other.Name, t.Name) }); at >= 0 {
				return nil, fmt.Errorf("%s: %s already has a task named %s", name, all[at].source, t.Name)
			}
			if err := t.validate(); err != nil {
				return nil, fmt.Errorf("%s: task %s: %w", name, t.Name, err)
			}
			all = append(all, t)
		}
	}
	return all, nil
}

// decode takes documents that each hold a task or a list of tasks.
func decode(content []byte) (tasks []Task, _ error) {
	// Only a decoder refuses unknown fields, so a second one looks ahead for each document's shape.
	ahead, strict := yaml.NewDecoder(bytes.NewReader(content)), yaml.NewDecoder(bytes.NewReader(content))
	strict.KnownFields(true)
	for {
		var document yaml.Node
		err := ahead.Decode(&document)
		if errors.Is(err, io.EOF) {
			return tasks, nil
		} else if err != nil {
			return nil, err
		}
		var more []Task
		if document.Content[0].Kind == yaml.MappingNode {
			more = make([]Task, 1)
			err = strict.Decode(&more[0])
		} else {
			err = strict.Decode(&more)
		}
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, more...)
	}
}

func (t Task) validate() error {
	_, badAmong := regexp.Compile(t.Among)
	switch {
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New("it has no prompt")
	case strings.TrimSpace(t.Check) == "" && len(t.Answer)+len(t.Want)+len(t.Gone) == 0:
		return errors.New("nothing judges it; give check, answer, want or gone")
	case t.Repository == "" && (t.Commit != "" || t.Hidden.Commit != ""):
		return errors.New("a commit needs a repository")
	case t.Check == "" && t.Hidden.given():
		return errors.New("hidden files need a check that uses them")
	case (t.Hidden.Commit == "") != (len(t.Hidden.Paths) == 0):
		return errors.New("hidden.commit and hidden.paths go together: the paths are taken from that commit")
	case t.MaxSteps < 0 || t.Timeout < 0:
		return errors.New("max_steps and timeout cannot be negative")
	case badAmong != nil:
		return fmt.Errorf("among: %w", badAmong)
	}
	for _, pattern := range t.Changes {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("changes: %q is not a valid glob", pattern)
		}
	}
	names := slices.Concat(t.Gone, t.Changes, t.Hidden.Paths)
	for _, files := range []map[string]string{t.Files, t.Want, t.Hidden.Files} {
		names = slices.AppendSeq(names, maps.Keys(files))
	}
	for _, name := range names {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q is not a path inside the task's folder", name)
		}
	}
	return nil
}

// resolve makes the task's paths absolute and its commit exact, and reads its hidden files.
func (t *Task) resolve(ctx context.Context) (err error) {
	if t.Repository != "" {
		if t.Repository, err = t.locateFolder(t.Repository); err != nil {
			return fmt.Errorf("repository: %w", err)
		}
	}
	if t.Commit != "" {
		if t.Commit, err = t.tree(ctx, t.Commit); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
	}
	return t.readHidden(ctx)
}

func (t Task) locateFolder(name string) (string, error) {
	dir, err := locate(filepath.Dir(t.source), name)
	if err == nil && !isFolder(dir) {
		err = fmt.Errorf("%s is not a folder", dir)
	}
	return dir, err
}

// locate returns the real path of name, which may be relative to base or start with ~/.
func locate(base, name string) (string, error) {
	if strings.Contains(name, "://") {
		return "", fmt.Errorf("%s is not on this machine; clone it, and name the folder", name)
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", name)
	}
	return resolved, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
