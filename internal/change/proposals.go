package change

import (
	"slices"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Proposals is a Proposal that spans Folders. It takes names, and its methods are otherwise those of Proposal.
type Proposals struct {
	// Progress, if set, is told when Apply has to wait for a write lock.
	Progress func(*msg.Message)

	folders Folders
	each    map[*Journal]*Proposal
}

// NewProposals begins one that is empty.
func (f Folders) NewProposals() *Proposals {
	return &Proposals{folders: f, each: map[*Journal]*Proposal{}}
}

func (all *Proposals) touched() Folders {
	return slices.DeleteFunc(slices.Clone(all.folders), func(j *Journal) bool { return all.each[j] == nil })
}

// For returns the Proposal of the folder that holds a name, and the name's path there.
func (all *Proposals) For(name string) (_ *Proposal, rel string, _ error) {
	j, rel, err := all.folders.holding(name)
	if err != nil {
		return nil, "", err
	}
	if all.each[j] == nil {
		all.each[j] = NewProposal(j)
	}
	return all.each[j], rel, nil
}

// Read returns a file's content as staged so far.
func (all *Proposals) Read(name string) ([]byte, error) {
	p, rel, err := all.For(name)
	if err != nil {
		return nil, err
	}
	return p.Read(rel)
}

// FilesIn lists the files and links beneath a folder, as staged so far.
func (all *Proposals) FilesIn(folder string) ([]string, error) {
	p, rel, err := all.For(folder)
	if err != nil {
		return nil, err
	}
	files, err := p.FilesIn(rel)
	return p.journal.nameEach(files), err
}

// Write creates or replaces a file.
func (all *Proposals) Write(name string, content []byte) error {
	return all.stage(name, func(p *Proposal, rel string) error { return p.Write(rel, content) })
}

// Delete removes a file or link.
func (all *Proposals) Delete(name string) error { return all.stage(name, (*Proposal).Delete) }

// DeleteFolder removes a folder with all that is in it.
func (all *Proposals) DeleteFolder(name string) error {
	if err := all.checkMovable(name); err != nil {
		return err
	}
	return all.stage(name, (*Proposal).DeleteFolder)
}

// Move renames a file or link within one of the folders.
func (all *Proposals) Move(from, to string) error { return all.move(from, to, (*Proposal).Move) }

// MoveFolder renames a folder within one of the folders.
func (all *Proposals) MoveFolder(from, to string) error {
	if err := all.checkMovable(from); err != nil {
		return err
	}
	return all.move(from, to, (*Proposal).MoveFolder)
}

// checkMovable refuses the workspace, and a folder above it, where they lie in an added folder.
func (all *Proposals) checkMovable(name string) error {
	if own := all.folders[0].owner; !slices.Contains(all.folders, own) {
		if rel, _ := own.locate(name); rel == "." {
			return msg.New("undo.holds_workspace", "{path} is or holds the workspace, so it must stay where it is", name)
		}
	}
	return nil
}

func (all *Proposals) stage(name string, do func(p *Proposal, rel string) error) error {
	p, rel, err := all.For(name)
	if err != nil {
		return err
	}
	return do(p, rel)
}

func (all *Proposals) move(from, to string, do func(p *Proposal, from, to string) error) error {
	return all.stage(from, func(p *Proposal, source string) error {
		target, inside := p.journal.locate(to)
		if !inside {
			return msg.New("undo.other_folder", "{to} is not in the same folder as {from}, which is {folder}; move it with a command", to, from, p.journal.workspace)
		}
		return do(p, source, target)
	})
}

// Changes is the net effect, with text passed through mask.
func (all *Proposals) Changes(mask func(string) string) (changes []tool.FileChange) {
	for _, j := range all.touched() {
		for _, change := range all.each[j].Changes(mask) {
			changes = append(changes, j.nameChange(change))
		}
	}
	return changes
}
