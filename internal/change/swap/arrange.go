package swap

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/workspace"
)

// Move takes a path from what was found there to another State.
type Move struct {
	Path string
	From Found
	To   State
	// KeepsDate gives a hashed file the date of its Stamp instead of the current time. A stamped file always keeps its date.
	KeepsDate bool
	// TakesCopy lets a stamped file be restored as a hard link to its copy, which the caller then drops from the store.
	// What it replaces is kept by a hard link, whatever other names it has.
	TakesCopy bool
}

// Refusal is a Move that cannot be made.
type Refusal struct {
	Move
	Reason *msg.Message
}

// Plan returns those wanted moves that can be made together, parents first, with the
// folders that they lack added in folderMode. A folder goes only if all that it
// holds goes too, and nothing is put beneath a file or a link.
func (v *View) Plan(wanted []Move, folderMode fs.FileMode) (moves []Move, refused []Refusal) {
	plan := make(map[string]Move, len(wanted))
	for _, wish := range wanted {
		plan[wish.Path] = wish
	}
	names := slices.Sorted(maps.Keys(plan))
	refuse := func(name string, reason *msg.Message) {
		if reason != nil {
			refused = append(refused, Refusal{plan[name], reason})
			delete(plan, name)
		}
	}
	for _, name := range slices.Backward(names) {
		if workspace.InGit(name) {
			refuse(name, msg.New("conflict.git", "it belongs to Git"))
		} else if move := plan[name]; move.From.Kind == Folder && move.To.Kind != Folder {
			refuse(name, v.whyNotEmpty(name, plan))
		}
	}
	for _, name := range names {
		if plan[name].To.Kind != Absent {
			refuse(name, v.ensureFolder(path.Dir(name), plan, folderMode))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(plan)) {
		moves = append(moves, plan[name])
	}
	return moves, refused
}

// whyNotEmpty says why a folder will not be empty, if it will not.
func (v *View) whyNotEmpty(folder string, plan map[string]Move) *msg.Message {
	f, err := v.root.Open(folder)
	if err != nil {
		return msg.Of(err)
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	if err != nil {
		return msg.Of(err)
	}
	slices.Sort(names)
	for _, name := range names {
		if move, planned := plan[folder+"/"+name]; !planned || move.To.Kind != Absent {
			return msg.New("conflict.not_empty", "it is a folder that still holds {name}", name)
		}
	}
	return nil
}

// ensureFolder ensures that a folder will exist, or says why it cannot.
func (v *View) ensureFolder(folder string, plan map[string]Move, mode fs.FileMode) *msg.Message {
	move, planned := plan[folder]
	if move.To.Kind == Folder || !planned && v.isFolder(folder) {
		return nil
	}
	if !planned {
		found, err := v.Lookup(folder)
		if err != nil {
			return msg.Of(err)
		}
		move = Move{Path: folder, From: found, To: found.State}
	}
	if move.To.Kind != Absent {
		return msg.New("conflict.not_folder", "{path} is not a folder", folder)
	}
	if reason := v.ensureFolder(path.Dir(folder), plan, mode); reason != nil {
		return reason
	}
	move.To = State{Kind: Folder, Mode: mode}
	plan[folder] = move
	return nil
}
