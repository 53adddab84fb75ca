package extension

import (
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/workspace"
)

const (
	// MaxFile bounds instructions, a command, a subagent and a file of hooks.
	MaxFile = 64 << 10
	// maxDepth is how many folders deep a root is searched, and maxEntries how many names are looked at in it.
	maxDepth   = 3
	maxEntries = 5000
)

//go:embed builtin
var builtin embed.FS

var errSensitive = msg.New("extension.sensitive", "it is, or links to, a sensitive file")

// File names a file or folder.
type File struct {
	Scope Scope
	// Path has slashes. It is relative in the workspace, and absolute at home.
	Path string
	// FromOtherAgent says that it comes from a root in the settings, and so was written for another agent.
	FromOtherAgent bool
}

func (f File) join(name string) File {
	f.Path = path.Join(f.Path, name)
	return f
}

// SearchPaths lists where to look: the workspace before the home folder, and in each Ambit's own place before the further roots.
// What an import brought comes last, so that it never takes the place of anything.
func (l *Library) SearchPaths(own string, further []string) []File {
	var near, home []File
	for i, root := range append([]string{own, "~/" + own}, further...) {
		if rest, atHome := strings.CutPrefix(root, "~/"); atHome && l.Home != "" {
			home = append(home, File{ScopeHome, path.Join(filepath.ToSlash(l.Home), rest), i > 1})
		} else if !atHome && l.Workspace != nil {
			near = append(near, File{ScopeWorkspace, root, i > 1})
		}
	}
	if own != "" {
		home = append(home, File{Scope: ScopeHome, Path: path.Join(filepath.ToSlash(l.Data), sandbox.ImportedDir, own)})
	}
	return append(near, home...)
}

// RealPath returns the real path of a file, if it may be used. A link of the workspace must stay in it. One in
// the home folder is the user's own, and may lead anywhere but to secrets.
func (l *Library) RealPath(file File) (string, error) {
	var resolved string
	switch file.Scope {
	case ScopeBuiltIn:
		return file.Path, nil
	case ScopeWorkspace:
		place, err := l.Workspace.Resolve(file.Path)
		switch {
		case errors.Is(err, workspace.ErrOutside):
			return "", msg.New("extension.link_outside", "it is a link to a file outside the workspace; --add-dir with that file's folder allows it")
		case err != nil:
			return "", err
		case place.Is(workspace.Sensitive):
			return "", errSensitive
		}
		if rule := l.Workspace.Rules().Unreadable().FindPath(place); rule != nil && !place.Is(workspace.IsControlFile) {
			return "", rule.Refusal(file.Path)
		}
		if _, err := place.Root.Lstat(place.Rel); err != nil {
			return "", absent(filepath.Join(l.Workspace.Dir(), file.Path), err)
		}
		resolved = place.Abs
	default:
		var err error
		if resolved, err = filepath.EvalSymlinks(file.Path); err != nil {
			return "", absent(file.Path, err)
		}
		if workspace.Sensitive(filepath.ToSlash(resolved)) {
			return "", errSensitive
		}
	}
	if resolved != filepath.FromSlash(file.Path) && Within(resolved, l.Data) && filepath.Ext(resolved) != ".md" && (l.Workspace == nil || !Within(l.Workspace.Dir(), l.Data)) {
		return "", msg.New("extension.link_to_data", "it links into Ambit's data folder")
	}
	return resolved, nil
}

// absent tells a file that is not there, which is no problem, from a broken link.
func absent(name string, err error) error {
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	}
	if _, missing := os.Lstat(name); missing == nil && errors.Is(err, fs.ErrNotExist) {
		return msg.New("extension.link_broken", "it is a link to nothing")
	}
	return err
}

// Within reports whether an absolute path is dir or lies under it.
func Within(name, dir string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

// Bytes returns the content of a regular file of at most limit bytes.
func (l *Library) Bytes(file File, limit int) ([]byte, error) {
	if file.Scope == ScopeBuiltIn {
		return builtin.ReadFile(file.Path)
	}
	resolved, err := l.RealPath(file)
	if err != nil {
		return nil, err
	}
	within := l.Workspace
	if file.Scope == ScopeHome {
		if path.Ext(file.Path) == ".md" && !strings.EqualFold(filepath.Ext(resolved), ".md") {
			return nil, msg.New("extension.link_not_markdown", "it links to a file that is not Markdown")
		}
		if within, err = workspace.Open(filepath.Dir(resolved)); err != nil {
			return nil, err
		}
		defer within.Close()
	}
	place, err := within.Resolve(resolved)
	if err != nil {
		return nil, err
	}
	if file.Scope != ScopeWorkspace || l.MayBePlanted == nil {
		return readPlace(place, limit)
	}
	// Its command may end, or begin, while the file is read.
	planted := func() bool { return l.MayBePlanted(file.Path) || place.Is(l.MayBePlanted) }
	before := planted()
	content, err := readPlace(place, limit)
	if before || planted() {
		return nil, msg.New("extension.may_be_planted", "it is newer than a command that is still running in a conversation which has read outside content")
	}
	return content, err
}

func readPlace(place workspace.Path, limit int) ([]byte, error) {
	file, _, err := place.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, limit)
}

func readAtMost(file io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, msg.New("extension.too_large", "it is over the limit of {limit} KB", limit>>10)
	}
	return content, err
}

// Read returns a file as Text does.
func (l *Library) Read(file File, limit int) (string, error) {
	content, err := l.Bytes(file, limit)
	if err != nil {
		return "", err
	}
	return Text(content)
}

// ReadJSON returns a file as standard JSON, which it may have been with comments and trailing commas. That is nil for an empty file.
func (l *Library) ReadJSON(file File, limit int) ([]byte, error) {
	text, err := l.Read(file, limit)
	if err != nil || text == "" {
		return nil, err
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		// The parser quotes what it stumbled over, which may be a key without its quotes.
		why, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal: ")
		if strings.HasSuffix(why, ": ") {
			why += "a value lacks its double quotes, or is misspelt"
		}
		return nil, msg.New("extension.not_json", "it is not JSON: {cause}", why)
	}
	return standard, nil
}

// Text decodes a file as the file tools do, ends its lines with LF and drops the blank space at their ends.
func Text(content []byte) (string, error) {
	decoded, err := edit.NewReader(strings.NewReader(string(content)), "", make([]byte, min(len(content)+1, edit.HeadSize)))
	if err != nil {
		return "", msg.New("extension.not_utf", "it is {cause}; save it as UTF-8", err)
	}
	text, err := io.ReadAll(decoded)
	// Valid text is stored as it is, so the prompt is the same after a resume.
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(text), "\ufffd")), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\u00a0")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n\ufeff"), err
}

// walk visits root and the folders beneath it, through links too, with the names of the files in each.
// It enters the folders of one for which visit returns true.
func (l *Library) walk(root File, problems *Problems, visit func(dir File, names []string) bool) {
	left := maxEntries
	var enter func(dir File, depth int)
	enter = func(dir File, depth int) {
		resolved, err := l.RealPath(dir)
		if problems.Add(dir, err) {
			return
		}
		entries, err := os.ReadDir(resolved)
		if problems.Add(dir, err) {
			return
		}
		if left -= len(entries); left < 0 {
			problems.Add(dir, msg.New("extension.too_many_names", "it is past the limit of {limit} names under {folder}", maxEntries, root.Path))
			return
		}
		var names, folders []string
		for _, entry := range entries {
			switch name := entry.Name(); {
			case strings.HasPrefix(name, ".") || name == "node_modules" || name == "__MACOSX":
			case entry.IsDir() || entry.Type() == fs.ModeSymlink && !isMarkdown(name) && !isFile(filepath.Join(resolved, name)):
				folders = append(folders, name)
			default:
				names = append(names, name)
			}
		}
		if visit(dir, names) && depth < maxDepth {
			for _, name := range folders {
				if left >= 0 {
					enter(dir.join(name), depth+1)
				}
			}
		}
	}
	enter(root, 0)
}

// markdownUnder lists the Markdown files under a root, without those that only describe the folder.
func (l *Library) markdownUnder(root File, problems *Problems) (files []File) {
	l.walk(root, problems, func(dir File, names []string) bool {
		for _, name := range names {
			if isMarkdown(name) && !strings.EqualFold(name, "README.md") {
				files = append(files, dir.join(name))
			}
		}
		return true
	})
	return files
}

func builtins(kind string) (files []File) {
	names, _ := fs.Glob(builtin, "builtin/*."+kind+".md") // the pattern is well formed
	for _, name := range names {
		files = append(files, File{Scope: ScopeBuiltIn, Path: name})
	}
	return files
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// stem is a path without .md, and without .kind before that.
func stem(name, kind string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".md"), "."+kind)
}
