package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/disclosure"
)

// draft gathers the file changes of one reply.
type draft struct {
	*toolset
	proposal *change.Proposals
	// named has each path as the calls named it, which the proposal cannot know.
	named []workspace.Path
	// seenFiles overlays the toolset's memory with memos, which join it once the changes are made.
	seenFiles map[string]*seenFile
	updates   []seenUpdate
	// getsSensitive has the files that would get a sensitive file's content by a move.
	getsSensitive map[string]bool
	// written has the changes to sensitive files.
	written []disclosure.Edit
	// folders are those that are moved or deleted whole.
	folders []tool.FileChange
	// rewritten names the files that a program has changed for the model, which has not seen how.
	rewritten []string
	// deferredError is a failure that would tell of a sensitive file's content, so it waits for approval.
	deferredError error
}

// Begin starts the draft of one reply.
func (t *toolset) Begin() tool.Draft {
	return &draft{toolset: t, proposal: t.Journal.Folders().NewProposals(), seenFiles: map[string]*seenFile{}, getsSensitive: map[string]bool{}}
}

// target resolves a name with one of the workspace's methods, and checks that a file tool may change it.
func (d *draft) target(name string, resolve func(string) (workspace.Path, error)) (workspace.Path, error) {
	if name == "" || strings.HasSuffix(name, "/") {
		return workspace.Path{}, fmt.Errorf("the path %q does not name a file. Give the whole path of a file", name)
	}
	if _, mounted, _ := d.resolveMounted(name); mounted {
		return workspace.Path{}, fmt.Errorf("%s is outside the workspace, where file tools only read. To write in $TMPDIR, use run_command, as in `cat > $TMPDIR/name` with stdin", display(name))
	}
	path, err := resolve(name)
	switch {
	case err != nil:
	case path.ReadOnly:
		err = fmt.Errorf("%s is in a folder that was added for reading only. Make changes under %s, or ask the user to add it with --write-dir", display(path.Name()), d.Workspace.Dir())
	case path.Is(workspace.InGit):
		err = insideGit(name)
	case d.getsSensitive[path.Name()]:
		err = movedFromSensitive(path.Name())
	default:
		err = d.checkWritable(path)
	}
	return path, err
}

func movedFromSensitive(name string) error {
	return fmt.Errorf("%s is being moved from a sensitive file. Change it in a later reply", display(name))
}

func insideGit(name string) error {
	return fmt.Errorf("%s is part of Git's own data, which file tools never change. Use the Git tools, or ask the user", display(name))
}

func (d *draft) seenFileAt(name string) *seenFile {
	if s, ok := d.seenFiles[name]; ok {
		return s
	}
	return d.seen.lookUp(name)
}

// staged records a call that has joined the proposal, and returns its result.
func (d *draft) staged(text string, seen seenUpdate, paths ...workspace.Path) tool.Result {
	for _, path := range paths {
		if text = realName(path) + text; path.Is(workspace.Sensitive) {
			seen.Lines, seen.Drop = nil, nil
		}
	}
	d.named, d.updates = append(d.named, paths...), append(d.updates, seen)
	seen.applyTo(d.seenFileAt, func(name string, s *seenFile) { d.seenFiles[name] = s })
	return tool.Result{Text: d.Masker.Mask(text), ResumeState: seen.encode()}
}

// Action yields the net effect of the staged calls.
func (d *draft) Action(ctx context.Context) (*tool.Action, error) {
	changes := d.describe(d.proposal.Changes(d.Masker.Mask))
	controlsGit, err := d.checkAgainstRepository(ctx, changes)
	if err != nil {
		return nil, err
	}
	each := slices.Clone(changes)
	changes = d.shortenFolders(changes)
	run := func(ctx context.Context, in tool.Invocation) (tool.Result, error) {
		if d.deferredError != nil {
			return tool.Result{}, d.deferredError
		}
		if d.Check != nil {
			if err := d.Check(ctx); err != nil {
				return tool.Result{}, err
			}
		}
		if d.Disclosure != nil {
			if err := d.Disclosure.NoteEdits(d.written); err != nil {
				return tool.Result{}, err
			}
		}
		origin := change.Origin{Conversation: in.Conversation, Run: in.Run, Title: in.RunTitle, Call: in.Call}
		d.proposal.Progress = in.Notice
		applied := func() {}
		if d.BeforeChange != nil {
			applied = d.BeforeChange(each)
		}
		if err := d.proposal.Apply(ctx, origin); err != nil {
			return tool.Result{}, err
		}
		applied()
		d.seen.changed(slices.DeleteFunc(each, func(c tool.FileChange) bool { return !slices.Contains(d.rewritten, c.Path) }))
		d.seen.note(d.updates...)
		made := slices.DeleteFunc(slices.Clone(changes), func(c tool.FileChange) bool { return c.Op == tool.Modify && c.After == "" })
		return tool.Result{Changes: made}, nil
	}
	effects := tool.Effects{Files: changes}
	if controlsGit {
		effects.AlwaysAsks = string(policy.WhyGitControl)
	}
	return &tool.Action{Title: title(changes), Effects: effects, Run: run}, nil
}

// describe adds to changes what follows from how their paths were named.
func (d *draft) describe(changes []tool.FileChange) []tool.FileChange {
	index := make(map[string]int, len(changes))
	for i, c := range slices.Backward(changes) {
		index[c.Path], index[c.From] = i, i
	}
	for _, path := range d.named {
		i, changed := index[path.Name()]
		sensitive := path.Is(workspace.Sensitive) || d.getsSensitive[path.Name()]
		if !changed && (sensitive || len(changes) == 0) {
			// That a call comes to nothing would itself tell of a sensitive file's content, so it is judged like any other.
			// So is a draft that does nothing at all, since an action without effects asks in every mode.
			i, changes = len(changes), append(changes, tool.FileChange{Op: tool.Modify, Path: path.Name()})
			changes[i].AddNote(msg.New("note.unchanged", "left as it is"))
			index[path.Name()] = i
		} else if !changed {
			continue
		}
		c := &changes[i]
		if path.Via != "" {
			c.Via = path.Via
		}
		if sensitive {
			c.Sensitive, c.Diff = true, ""
		}
		c.ControlFile = c.ControlFile || path.Is(workspace.IsControlFile)
	}
	return changes
}

func title(changes []tool.FileChange) string {
	if len(changes) != 1 {
		count := 0
		for _, c := range changes {
			count += max(c.Files, 1)
		}
		return "Change " + plural(count, "file")
	}
	c := changes[0]
	switch c.Op {
	case tool.Create:
		return "Create " + display(c.Path)
	case tool.Delete:
		return "Delete " + display(c.Path)
	case tool.Move:
		return "Move " + display(c.From) + " to " + display(c.Path)
	}
	return "Edit " + display(c.Path)
}
