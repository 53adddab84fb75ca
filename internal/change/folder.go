package change

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"ambit/internal/change/swap"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// ListedInFolder is how many files a folder that is moved or deleted may have, for each to be shown with its diff.
const ListedInFolder = 20

// stagedFolder is a folder that goes, once its files have.
type stagedFolder struct {
	state swap.State
	// to is where it is moved, if anywhere.
	to string
}

// FilesIn lists the files and links beneath a folder, as staged so far.
func (p *Proposal) FilesIn(folder string) ([]string, error) {
	files, _, err := p.listFolder(folder)
	return files, err
}

// listFolder binds the Proposal to every file beneath a folder. It also returns the folders, including that one.
func (p *Proposal) listFolder(folder string) (files []string, folders map[string]swap.State, err error) {
	if folder == "." {
		return nil, nil, msg.New("undo.whole_workspace", "the workspace itself cannot be moved or deleted")
	}
	folders = map[string]swap.State{}
	if err := p.touchFolder(swap.NewView(p.journal.root), folder, folders); err != nil {
		return nil, nil, err
	}
	for rel, f := range p.folders {
		if beneath(f.to, folder) {
			return nil, nil, msg.New("undo.folder_staged", "{path} is being moved or deleted already", rel)
		}
	}
	return p.stagedBeneath(folder), folders, nil
}

// touchFolder does not go through an fs.FS, which refuses names that are not UTF-8.
func (p *Proposal) touchFolder(view *swap.View, folder string, folders map[string]swap.State) error {
	if _, gone := p.folders[folder]; gone {
		return msg.New("undo.folder_staged", "{path} is being moved or deleted already", folder)
	}
	if err := p.journal.checkWritable(folder); err != nil {
		return err
	}
	state, entries, err := p.journal.readFolder(folder)
	if err != nil {
		return msg.New("error.about", "{name}: {cause}", folder, workspace.Cause(err))
	}
	folders[folder] = state
	for _, entry := range entries {
		if rel := folder + "/" + entry.Name(); entry.IsDir() {
			err = p.touchFolder(view, rel, folders)
		} else {
			_, err = p.touchIn(view, rel)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readFolder sorts the entries by name.
func (j *Journal) readFolder(folder string) (swap.State, []fs.DirEntry, error) {
	f, err := j.root.Open(folder)
	if err != nil {
		return swap.State{}, nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return swap.State{}, nil, err
	}
	entries, err := f.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return swap.Describe(info.Mode(), 0), entries, err
}

func (p *Proposal) stagedBeneath(folder string) (files []string) {
	for rel, f := range p.files {
		if beneath(rel, folder) && f.state.Kind != swap.Absent {
			files = append(files, rel)
		}
	}
	slices.Sort(files)
	return files
}

// DeleteFolder removes a folder with all that is in it.
func (p *Proposal) DeleteFolder(folder string) error {
	names, folders, err := p.listFolder(folder)
	if err != nil {
		return err
	}
	files := make([]*staged, len(names))
	for i, rel := range names {
		files[i] = p.files[rel]
	}
	if err := p.delete(folder, files); err != nil {
		return err
	}
	for rel, state := range folders {
		p.folders[rel] = stagedFolder{state: state}
	}
	return nil
}

// MoveFolder renames a folder. If to is taken, the error is fs.ErrExist.
func (p *Proposal) MoveFolder(from, to string) error {
	files, folders, err := p.listFolder(from)
	if err != nil {
		return err
	}
	if err := p.checkFolderTarget(from, to); err != nil {
		return err
	}
	moved := func(rel string) string { return to + rel[len(from):] }
	view := swap.NewView(p.journal.root)
	for _, rel := range files {
		if _, err := p.touchIn(view, moved(rel)); err != nil {
			return err
		}
	}
	for _, rel := range files {
		p.files[moved(rel)].takeFrom(p.files[rel])
	}
	for rel, state := range folders {
		p.folders[rel] = stagedFolder{state, moved(rel)}
	}
	return nil
}

func (p *Proposal) checkFolderTarget(from, to string) error {
	if workspace.Under(to, from) {
		return msg.New("undo.into_itself", "{path} cannot be moved into itself", from)
	}
	_, err := p.journal.root.Lstat(to)
	if f := p.files[to]; err == nil || f != nil && f.state.Kind != swap.Absent || p.occupiedFolders()[to] || p.isFolderTarget(to) {
		return msg.New("undo.folder_target_exists", "{path}: {cause}; give the folder's whole new path", to, fs.ErrExist)
	}
	if err := p.journal.checkWritable(to); err != nil {
		return err
	}
	return p.checkPlace(to, "")
}

// occupiedFolders are those above the staged files and the moved folders.
func (p *Proposal) occupiedFolders() map[string]bool {
	occupied := map[string]bool{}
	for rel, f := range p.files {
		if f.state.Kind != swap.Absent {
			markAbove(occupied, rel)
		}
	}
	for _, f := range p.folders {
		markAbove(occupied, f.to)
	}
	return occupied
}

func markAbove(folders map[string]bool, rel string) {
	for folder := path.Dir(rel); folder != "." && !folders[folder]; folder = path.Dir(folder) {
		folders[folder] = true
	}
}

// isFolderTarget says that a folder is being moved to a path, or to beneath it.
func (p *Proposal) isFolderTarget(rel string) bool {
	for _, f := range p.folders {
		if f.to == rel || beneath(f.to, rel) {
			return true
		}
	}
	return false
}

// folderChanges shows the folders that hold nothing, of which no file's change would tell.
func (p *Proposal) folderChanges() (changes []tool.FileChange) {
	if len(p.folders) == 0 {
		return nil
	}
	implied := map[string]bool{}
	for rel, f := range p.files {
		if f.found.Kind != swap.Absent {
			markAbove(implied, rel)
		}
	}
	for rel := range p.folders {
		markAbove(implied, rel)
	}
	for _, rel := range slices.Sorted(maps.Keys(p.folders)) {
		if f := p.folders[rel]; !implied[rel] && f.to != "" {
			changes = append(changes, netChange{entry: entry{Path: f.to, Before: f.state, After: f.state}, from: rel}.summary())
		} else if !implied[rel] {
			changes = append(changes, netChange{entry: entry{Path: rel, Before: f.state}}.summary())
		}
	}
	return changes
}

// folderMoves removes the staged folders that nothing is put back into, and makes those that they are moved to.
func (p *Proposal) folderMoves(view *swap.View) (moves []swap.Move, _ error) {
	occupied := p.occupiedFolders()
	for rel, f := range p.folders {
		found, err := view.Lookup(rel)
		if err != nil || found.Kind != swap.Folder {
			return nil, staleError(rel)
		}
		if !occupied[rel] {
			moves = append(moves, swap.Move{Path: rel, From: found})
		}
		if f.to == "" {
			continue
		}
		target, err := view.Lookup(f.to)
		if err != nil || target.Kind != swap.Absent {
			return nil, staleError(f.to)
		}
		moves = append(moves, swap.Move{Path: f.to, To: found.State})
	}
	return moves, nil
}
