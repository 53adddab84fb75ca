package change

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Proposal is an overlay on the workspace: changes that are staged, and seen by
// later reads, but not made. It is bound to what each path held when it was
// first touched. Paths are relative, with slashes, and links in them resolved;
// a link itself can be deleted or moved. A failed call changes nothing. A
// Proposal is not safe for concurrent use.
type Proposal struct {
	// Progress, if set, is told when Apply has to wait for the write lock.
	Progress func(*msg.Message)

	journal *Journal
	files   map[string]*staged
	folders map[string]stagedFolder
	// order is that in which the paths were first touched.
	order []string
}

// staged is one path of a Proposal.
type staged struct {
	path     string
	found    swap.Found
	original []byte
	state    swap.State
	content  []byte
	// source is the path whose file has become this one, perhaps with edits.
	source *staged
	// togglesExecutable says that it stops being executable, or starts.
	togglesExecutable bool
}

// NewProposal begins an empty Proposal.
func NewProposal(j *Journal) *Proposal {
	return &Proposal{journal: j, files: map[string]*staged{}, folders: map[string]stagedFolder{}}
}

// Read returns a file's content as staged so far, which the caller must not
// alter. If there is no file, the error is fs.ErrNotExist.
func (p *Proposal) Read(rel string) ([]byte, error) {
	f, err := p.existing(rel)
	if err != nil {
		return nil, err
	}
	if f.state.Kind == swap.Link {
		return nil, linkError(rel)
	}
	return f.content, nil
}

// Write creates or replaces a file, and the folders above it. It keeps content.
func (p *Proposal) Write(rel string, content []byte) error {
	f, err := p.touch(rel)
	switch {
	case err != nil:
		return err
	case len(content) > blob.MaxSize:
		return tooLargeError(rel)
	case f.state.Kind == swap.Link:
		return linkError(rel)
	case f.found.Linked && !bytes.Equal(content, f.original):
		return hardLinkError(rel)
	}
	if err := p.checkPlace(rel, ""); err != nil {
		return err
	}
	if f.state.Kind == swap.Absent {
		f.state = swap.State{Kind: swap.File}
		if f.found.Kind == swap.File {
			f.source = f
		}
	}
	f.state.Sum, f.state.Size, f.content = sha256.Sum256(content), int64(len(content)), content
	return nil
}

// Delete removes a file or link.
func (p *Proposal) Delete(rel string) error {
	f, err := p.existing(rel)
	if err == nil {
		f.clear()
	}
	return err
}

// Move renames a file or link. If to is taken, the error is fs.ErrExist.
func (p *Proposal) Move(from, to string) error {
	source, err := p.existing(from)
	if err != nil {
		return err
	}
	target, err := p.touch(to)
	switch {
	case err != nil:
		return err
	case target.state.Kind != swap.Absent:
		return msg.New("undo.target_exists", "{path}: {cause}; delete it first, or choose another name", to, fs.ErrExist)
	case source.found.Linked:
		return hardLinkError(from)
	}
	if err := p.checkPlace(to, from); err != nil {
		return err
	}
	target.takeFrom(source)
	return nil
}

func (f *staged) takeFrom(other *staged) {
	f.state, f.content, f.source, f.togglesExecutable = other.state, other.content, other.source, other.togglesExecutable
	other.clear()
}

func (f *staged) clear() {
	f.state, f.content, f.source, f.togglesExecutable = swap.State{}, nil, nil, false
}

// changed says that applying would do something at this path.
func (f *staged) changed() bool {
	return f.togglesExecutable || !f.state.SameContent(f.found.State) || f.source != nil && f.source.found.Mode != f.found.Mode
}

// Changes is the Proposal's net effect, with text passed through mask.
func (p *Proposal) Changes(mask func(string) string) []tool.FileChange {
	movedAway := map[*staged]bool{}
	for _, f := range p.files {
		if f.isMove() {
			movedAway[f.source] = true
		}
	}
	var changes []tool.FileChange
	for _, rel := range p.order {
		f := p.files[rel]
		if !f.changed() || movedAway[f] {
			continue
		}
		before, c := f, netChange{entry: entry{Path: rel, After: f.state}}
		if f.isMove() {
			before, c.from = f.source, f.source.path
		}
		c.Before = before.found.State
		if f.source == nil {
			c.After.Mode = c.Before.Mode // a new file's is not known yet
		} else {
			c.After.Mode = f.source.found.Mode
		}
		change := c.summary()
		if c.hasDiff(change) {
			addDiff(&change, before.original, f.content, mask)
		}
		changes = append(changes, change)
	}
	return append(changes, p.folderChanges()...)
}

// isMove says that the net effect is one file leaving a path for a free one.
func (f *staged) isMove() bool {
	return f.source != nil && f.found.Kind == swap.Absent && f.source.state.Kind == swap.Absent
}

func (p *Proposal) existing(rel string) (*staged, error) {
	f, err := p.touch(rel)
	if err == nil && f.state.Kind == swap.Absent {
		return nil, msg.New("error.about", "{name}: {cause}", rel, fs.ErrNotExist)
	}
	return f, err
}

// touch binds the Proposal to what a path holds now, unless it is bound already.
func (p *Proposal) touch(rel string) (*staged, error) {
	if f := p.files[rel]; f != nil {
		return f, nil
	}
	if err := p.journal.checkWritable(rel); err != nil {
		return nil, err
	}
	found, err := swap.NewView(p.journal.root).Lookup(rel)
	switch {
	case err != nil:
		return nil, msg.New("error.about", "{name}: {cause}", rel, workspace.Cause(err))
	case found.Kind == swap.Folder:
		return nil, msg.New("undo.is_folder", "{path} is a folder; name a file, or use a command", rel)
	case found.Kind == swap.Special:
		return nil, msg.New("undo.not_regular", "{path} is not a regular file", rel)
	case found.Unknown() || found.Sum.IsStamp():
		return nil, tooLargeError(rel)
	}
	f := &staged{path: rel, found: found, state: found.State}
	if found.HasContent() {
		if f.original, err = p.journal.readFound(rel, found); err != nil {
			return nil, err
		}
		f.content, f.source = f.original, f
	}
	p.files[rel], p.order = f, append(p.order, rel)
	return f, nil
}

func (j *Journal) readFound(rel string, found swap.Found) ([]byte, error) {
	r, err := swap.Open(j.root, rel, found.Kind)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content := make([]byte, found.Size)
	if _, err := io.ReadFull(r, content); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if sha256.Sum256(content) != found.Sum {
		return nil, staleError(rel)
	}
	return content, nil
}

func (j *Journal) checkWritable(rel string) error {
	switch {
	case rel != path.Clean(rel) || !filepath.IsLocal(rel):
		return msg.New("undo.not_inside", "{path:q} is not a path inside the workspace", rel)
	case workspace.InGit(rel):
		return msg.New("undo.git_file", "{path} belongs to Git, and no file tool writes there; use a git command", rel)
	case j.home != "" && workspace.Under(rel, j.home):
		return msg.New("undo.data_folder", "{path} is in Ambit's own data folder, which no tool may change", rel)
	}
	return nil
}

// checkPlace refuses a file that would be above or beneath another, once leaving is gone.
func (p *Proposal) checkPlace(rel, leaving string) error {
	if p.isFolderTarget(rel) {
		return msg.New("undo.is_folder", "{path} is a folder; name a file, or use a command", rel)
	}
	for other, f := range p.files {
		if other == rel || other == leaving || f.state.Kind == swap.Absent {
			continue
		}
		if workspace.Under(rel, other) || workspace.Under(other, rel) {
			return msg.New("undo.both_files", "{path} and {other} cannot both be files; choose another name", rel, other)
		}
	}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		if info, err := p.journal.root.Lstat(folder); err == nil && !info.IsDir() && p.files[folder] == nil {
			return msg.New("undo.parent_not_folder", "{path} cannot be created, because {folder} is not a folder", rel, folder)
		}
	}
	return nil
}

func linkError(rel string) error {
	return msg.New("undo.is_link", "{path} is a symbolic link; name its target", rel)
}

func hardLinkError(rel string) error {
	return msg.New("undo.hard_linked", "{path} has other hard links, which replacing it would break; change it with a command instead", rel)
}

func tooLargeError(rel string) error {
	return msg.New("undo.too_large", "{path} is over {limit}, too large for undo to save; change it with a command instead", rel, sizeText(blob.MaxSize))
}
