package gittools

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

// The modes by which Git tells kinds of file apart.
const (
	modeAbsent    = "000000"
	modeFile      = "100644"
	modeProgram   = "100755"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// side is a file before or after a change.
type side struct {
	mode string
	// id is empty where Git has none: for an absent file, or one in the working tree.
	id string
}

func (s side) hasBlob() bool { return s.id != "" && s.mode != modeSubmodule }

// entry is a file that Git found to differ.
type entry struct {
	path, from    string
	before, after side
	conflict      bool
	untracked     bool
	// wasSensitive says that the content is that of a sensitive file with another name.
	wasSensitive bool
	// owner is set for a file inside a submodule.
	owner *git.Client
}

// narrowed returns the entry if its names are covered, the covered half of a rename, or nothing.
func (e entry) narrowed(covered func(path string) bool) []entry {
	switch to, from := covered(e.path), e.from != "" && covered(e.from); {
	case to && (from || e.from == ""):
		return []entry{e}
	case to:
		return []entry{{path: e.path, before: side{mode: modeAbsent}, after: e.after, wasSensitive: e.sensitive()}}
	case from:
		return []entry{{path: e.from, before: e.before, after: side{mode: modeAbsent}, wasSensitive: e.sensitive()}}
	}
	return nil
}

func (e entry) within(s scope) bool { return s.covers(e.path) || e.from != "" && s.covers(e.from) }

func (e entry) is(test func(string) bool) bool { return test(e.path) || e.from != "" && test(e.from) }

func (e entry) sensitive() bool { return e.wasSensitive || e.is(workspace.Sensitive) }

// paths returns the entry's one name, or both of a rename.
func (e entry) paths() []string {
	if e.from == "" {
		return []string{e.path}
	}
	return []string{e.from, e.path}
}

// entries runs one of Git's plumbing diffs. It always covers the whole workspace,
// since a narrower one would take a renamed sensitive file for a new, harmless one.
func (t tools) entries(ctx context.Context, command string, operands ...string) ([]entry, error) {
	options := []string{command, "-z", "--raw", "--numstat", "--no-abbrev", "--relative", "--find-renames", "--ita-invisible-in-index"}
	records, err := t.fields(ctx, slices.Concat(options, operands, []string{"--", "."})...)
	if err != nil {
		return nil, err
	}
	found, records := parseRaw(records)
	// The raw list has files that were merely touched. Only real changes get a count of lines.
	counted := map[string]bool{}
	for ; len(records) > 0; records = records[1:] {
		parts := strings.SplitN(records[0], "\t", 3)
		path := parts[len(parts)-1]
		if path == "" && len(records) > 2 { // a rename: its two names follow
			path, records = records[2], records[2:]
		}
		counted[path] = true
	}
	return slices.DeleteFunc(found, func(e entry) bool { return !counted[e.path] && !e.conflict }), nil
}

// parseRaw reads the leading records of the form ":MODE MODE ID ID STATUS", PATH [, PATH].
func parseRaw(records []string) (found []entry, rest []string) {
	for len(records) > 1 && records[0][0] == ':' {
		words := strings.Fields(records[0][1:])
		e := entry{path: records[1], before: newSide(words[0], words[2]), after: newSide(words[1], words[3]), conflict: words[4] == "U"}
		records = records[2:]
		if words[4][0] == 'R' {
			e.from, e.path, records = e.path, records[0], records[1:]
		}
		// A conflict is listed twice, the second time as a change from our side.
		if last := len(found) - 1; last >= 0 && found[last].path == e.path {
			e.conflict, found = true, found[:last]
		}
		found = append(found, e)
	}
	return found, records
}

func newSide(mode, id string) side {
	if strings.Trim(id, "0") == "" {
		id = ""
	}
	return side{mode, id}
}

// untracked lists the files in a scope that are neither tracked nor ignored. A
// nested repository is one name that ends in a slash.
func (t tools) untracked(ctx context.Context, s scope) ([]string, error) {
	return t.fields(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--", literal(string(s)))
}
