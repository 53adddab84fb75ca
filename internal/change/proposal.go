package change

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"ambit/internal/change/blob"
	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Proposal is an overlay on the workspace: changes that are staged, and seen by
// later reads, but not made. It is bound to what each path held when it was
// first touched. Paths are relative, with slashes, and links in them resolved;
// a link itself can be deleted or moved. A file that is moved, or deleted with no
// diff to show, is known by its stamp and never read. A failed call changes nothing.
// A Proposal is not safe for concurrent use.
type Proposal struct {
	// Progress, if set, is told when Apply has to wait for the write lock.
	Progress func(*msg.Message)

	journal *Journal
	files   map[string]*staged
	folders map[string]stagedFolder
	// order is that in which the paths were first touched.
	order []string
	// above holds the folders above those paths.
	above map[string]bool
}

// staged is one path of a Proposal. It lacks original while found is a stamp, and content while state is one.
type staged struct {
	path     string
	found    swap.Found
	original []byte
	state    swap.State
	content  []byte
	// source is the path whose file has become this one, perhaps with edits.
	source *staged
	// movedTo is the path that this one's file has last been moved to.
	movedTo *staged
	// togglesExecutable says that it stops being executable, or starts.
	togglesExecutable bool
}

// NewProposal begins an empty Proposal.
func NewProposal(j *Journal) *Proposal {
	return &Proposal{journal: j, files: map[string]*staged{}, folders: map[string]stagedFolder{}, above: map[string]bool{}}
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
	if err := p.loadContent(f); err != nil {
		return nil, err
	}
	return f.content, nil
}

// Write creates or replaces a file, and the folders above it. It keeps content.
func (p *Proposal) Write(rel string, content []byte) error {
	f, err := p.touch(rel)
	if err == nil {
		err = cmp.Or(p.loadContent(f), p.loadIfSmall(f))
	}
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
	f.state.Stamp = blob.Sum{}
	return nil
}

// Delete removes a file or link.
func (p *Proposal) Delete(rel string) error {
	f, err := p.existing(rel)
	if err != nil {
		return err
	}
	return p.delete(rel, []*staged{f})
}

// delete removes the files that a call names. If they are few, it reads them for their diffs.
func (p *Proposal) delete(name string, files []*staged) error {
	var size int64
	for _, f := range files {
		size += blob.Cost(f.state.Size)
	}
	if size > p.journal.quota {
		return msg.New("undo.over_quota", "{path} was not deleted: undo would need {size} to keep it, which is over its quota of {quota}; delete it with a command, which asks the user first",
			name, sizeText(size), sizeText(p.journal.quota))
	}
	for i := 0; i < len(files) && len(files) <= ListedInFolder; i++ {
		if err := p.loadIfSmall(files[i].source); err != nil {
			return err
		}
	}
	for _, f := range files {
		f.clear()
	}
	return nil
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
	if f.source != nil {
		f.source.movedTo = f
	}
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
		if !f.isMove() && f.state.Kind != swap.Absent {
			_ = cmp.Or(p.loadIfSmall(f), p.loadIfSmall(f.source)) // Apply finds what is stale
			c.Before, c.After = f.found.State, f.state
		}
		if f.source == nil {
			c.After.Mode = c.Before.Mode // a new file's is not known yet
		} else {
			c.After.Mode = f.source.found.Mode
		}
		change := c.summary()
		switch stamped := c.Before.Sum.IsStamp() || c.After.Sum.IsStamp(); {
		case !c.hasDiff(change):
		case !stamped:
			addDiff(&change, before.original, f.content, mask)
		case max(c.Before.Size, c.After.Size) > maxDiffed:
			change.AddNote(msg.New("note.too_much", "too much to show"))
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
	return p.touchIn(swap.NewView(p.journal.root), rel)
}

func (p *Proposal) touchIn(view *swap.View, rel string) (*staged, error) {
	if f := p.files[rel]; f != nil {
		return f, nil
	}
	if err := p.journal.checkWritable(rel); err != nil {
		return nil, err
	}
	// Beside a stamp that fits no file, Lookup reads none.
	found, err := view.Lookup(rel, swap.State{Kind: swap.File, Sum: blob.Stamp(0, -1, 0)})
	switch {
	case err != nil:
		return nil, msg.New("error.about", "{name}: {cause}", rel, workspace.Cause(err))
	case found.Kind == swap.Folder:
		return nil, msg.New("undo.is_folder", "{path} is a folder; name a file, or use a command", rel)
	case found.Kind == swap.Special:
		return nil, msg.New("undo.not_regular", "{path} is not a regular file", rel)
	}
	f := &staged{path: rel, found: found, state: found.State}
	if found.Kind == swap.Link {
		if f.original, err = p.journal.readFound(rel, found); err != nil {
			return nil, err
		}
	}
	if found.HasContent() {
		f.content, f.source = f.original, f
	}
	p.files[rel], p.order = f, append(p.order, rel)
	markAbove(p.above, rel)
	return f, nil
}

// load reads the file that was found at a path, if it is known only by its stamp. f may be nil.
func (p *Proposal) load(f *staged) error {
	if f == nil || !f.found.Sum.IsStamp() {
		return nil
	}
	if f.found.Size > blob.MaxSize {
		return tooLargeError(f.path)
	}
	found, err := swap.NewView(p.journal.root).Lookup(f.path)
	if err != nil || !found.SameContent(f.found.State) {
		return cmp.Or(err, staleError(f.path))
	}
	if f.original, err = p.journal.readFound(f.path, found); err != nil {
		return err
	}
	f.found = found
	for _, holder := range []*staged{f, f.movedTo} {
		if holder != nil && holder.source == f && holder.state.Sum.IsStamp() {
			holder.state, holder.content = found.State, f.original
		}
	}
	return nil
}

// loadContent reads the file that a path holds as staged so far.
func (p *Proposal) loadContent(f *staged) error {
	if !f.state.Sum.IsStamp() {
		return nil
	}
	return p.load(f.source)
}

// loadIfSmall is load for a file that has a diff.
func (p *Proposal) loadIfSmall(f *staged) error {
	if f != nil && f.found.Size > maxDiffed {
		return nil
	}
	return p.load(f)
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
	stays := func(other string) bool {
		f := p.files[other]
		return f != nil && other != leaving && f.state.Kind != swap.Absent
	}
	var others []string
	if p.above[rel] {
		others = p.stagedBeneath(rel)
	}
	for folder := path.Dir(rel); folder != "."; folder = path.Dir(folder) {
		others = append(others, folder)
		if info, err := p.journal.root.Lstat(folder); err == nil && !info.IsDir() && p.files[folder] == nil {
			return msg.New("undo.parent_not_folder", "{path} cannot be created, because {folder} is not a folder", rel, folder)
		}
	}
	if i := slices.IndexFunc(others, stays); i >= 0 {
		return msg.New("undo.both_files", "{path} and {other} cannot both be files; choose another name", rel, others[i])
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
	return msg.New("undo.too_large", "{path} is over {limit}, too large to edit; change it with a command instead", rel, sizeText(blob.MaxSize))
}
