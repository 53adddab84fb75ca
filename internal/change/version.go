package change

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"path"

	"ambit/internal/change/scan"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Version is what a path holds, in as much detail as Git keeps. The zero value is nothing.
type Version struct {
	Exists bool
	// The Content of a Link is its target.
	Link, Executable bool
	Content          []byte
}

// Equal reports whether two versions are the same.
func (v Version) Equal(other Version) bool {
	return v.Exists == other.Exists && v.Link == other.Link && v.Executable == other.Executable && bytes.Equal(v.Content, other.Content)
}

func (v Version) state() swap.State {
	state := swap.State{Kind: swap.File, Mode: 0o644, Size: int64(len(v.Content)), Sum: sha256.Sum256(v.Content)}
	switch {
	case !v.Exists:
		return swap.State{}
	case v.Link:
		state.Kind, state.Mode = swap.Link, 0
	case v.Executable:
		state.Mode = flipExecutable(state.Mode)
	}
	return state
}

// Describe shows the change of a path between two versions as Show would.
func Describe(rel string, before, after Version, mask func(string) string) tool.FileChange {
	c := netChange{entry: entry{Path: rel, Before: before.state(), After: after.state()}}
	change := c.summary()
	switch {
	case !c.hasDiff(change):
	case max(c.Before.Size, c.After.Size) > maxDiffed:
		change.AddNote(msg.New("note.too_much", "too much to show"))
	default:
		addDiff(&change, before.Content, after.Content, mask)
	}
	return change
}

// GeneratedFolders maps each of some changed files that is not shown singly to the folder of installed
// packages or build output that stands for it. tagged says whether a file of that name marks a folder.
func GeneratedFolders(files []string, tagged func(folder, tag string) bool) map[string]string {
	generated, folders := generatedFolders{tagged: map[string]bool{}}, map[string]string{}
	for _, file := range files {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if _, known := generated.tagged[folder]; !known {
				generated.tagged[folder] = scan.Rebuildable(path.Base(folder), func(tag string) bool { return tagged(folder, tag) })
			}
		}
		if folder := generated.holding(entry{Path: file}); folder != "" {
			folders[file] = folder
		}
	}
	return folders
}

// DescribeGenerated shows such a folder, in which count files changed, as Show would.
func DescribeGenerated(op tool.Op, folder string, count int) tool.FileChange {
	change := tool.FileChange{Op: op, Path: folder, Files: count}
	change.AddNote(generatedNote(count))
	return change
}

// Version returns what a path holds as staged so far.
func (p *Proposal) Version(rel string) (Version, error) {
	f, err := p.touch(rel)
	if err != nil || f.state.Kind == swap.Absent {
		return Version{}, err
	}
	if err := p.loadContent(f); err != nil {
		return Version{}, err
	}
	return Version{Exists: true, Link: f.state.Kind == swap.Link, Executable: f.executable(), Content: f.content}, nil
}

// Put makes a path hold a version, whatever is there. After an error, drop the Proposal.
func (p *Proposal) Put(rel string, v Version) error {
	f, err := p.touch(rel)
	if err != nil {
		return err
	}
	if !v.Exists || v.Link || f.state.Kind == swap.Link {
		f.clear()
	}
	switch {
	case !v.Exists:
		return nil
	case v.Link:
		f.state, f.content = v.state(), v.Content
		return p.checkPlace(rel, "")
	}
	if err := p.Write(rel, v.Content); err != nil {
		return err
	}
	f.togglesExecutable = f.togglesExecutable != (f.executable() != v.Executable)
	return nil
}

func (f *staged) executable() bool {
	return f.togglesExecutable != (f.source != nil && f.source.found.Mode&0o100 != 0)
}

// flipExecutable lets those run a file who may read it, or nobody.
func flipExecutable(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return mode &^ 0o111
	}
	return mode | mode&0o444>>2
}
