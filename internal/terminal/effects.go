package terminal

import (
	"fmt"
	"slices"
	"strings"

	"ambit/internal/proc"
	"ambit/internal/tool"
)

// effects shows what an action does, with at most diffLines of each diff.
func (s *Screen) effects(effects tool.Effects, diffLines int) {
	for _, path := range effects.SensitiveReads {
		s.line(bold, "Read the sensitive file "+Name(path))
	}
	for _, file := range effects.Files {
		s.File(file, diffLines)
	}
	if effects.Command != nil {
		s.command(effects.Command)
	}
	if effects.Commit != nil {
		s.commit(effects.Commit, diffLines)
	}
	if send := effects.Send; send != nil {
		s.line(bold, "Send to "+send.Host)
		s.block(plain, "  ", send.URL)
		s.block(plain, "  │ ", send.Content)
	}
	if effects.HostAccess != nil {
		s.hostAccess(effects.HostAccess)
	}
	if effects.Post != nil {
		s.post(effects.Post)
	}
	if remote := effects.Remote; remote != nil {
		s.line(bold, "Call "+Name(remote.Tool)+" on the MCP server "+Name(remote.Server))
		s.block(plain, "  │ ", remote.Arguments)
	}
	if effects.Memory != nil {
		s.line(bold, "Change the memory, which every conversation sees")
		s.diff(effects.Memory.File.Diff, diffLines)
	}
}

// warnings lists the sentences that go with an action.
func warnings(effects tool.Effects) []string {
	if len(effects.Unprotected) == 0 {
		return effects.Warnings
	}
	var places []string
	for _, place := range effects.Unprotected {
		places = append(places, Name(place.Path)+" ("+place.Why+")")
	}
	return append(slices.Clip(effects.Warnings), "Undo cannot save all of "+strings.Join(places, ", ")+". What a command destroys there may be lost for good.")
}

// File shows a change to one file, with at most diffLines of its diff and any further notes.
func (s *Screen) File(file tool.FileChange, diffLines int, notes ...string) {
	heading := strings.ToUpper(string(file.Op[:1])) + string(file.Op[1:]) + " "
	if file.From != "" {
		heading += Name(file.From) + " to "
	}
	heading += Name(file.Name())
	if file.Added+file.Removed > 0 {
		notes = append(notes, fmt.Sprintf("+%d -%d", file.Added, file.Removed))
	}
	if file.Via != "" {
		notes = append(notes, "through the link "+Name(file.Via))
	}
	if file.Note != "" {
		notes = append(notes, file.Note)
	}
	s.endLine()
	s.write(bold, heading)
	if len(notes) > 0 {
		s.write(dim, " ("+strings.Join(notes, "; ")+")")
	}
	s.endLine()
	s.diff(file.Diff, diffLines)
}

func (s *Screen) command(command *tool.Command) {
	if command.Script != "" {
		s.line(bold, "Run the script")
		s.block(plain, "  │ ", command.Script)
	} else {
		s.line(bold, "$ "+proc.Join(command.Argv))
	}
	if len(command.Env) > 0 {
		s.line(plain, "  with "+proc.Join(command.Env))
	}
	if command.Stdin != "" {
		s.line(plain, "  with this input:")
		s.block(plain, "  │ ", command.Stdin)
	}
	var notes []string
	if command.Script == "" && len(command.Programs) == 1 {
		notes = append(notes, Name(command.Programs[0].Executable))
	}
	if command.Dir != "" {
		notes = append(notes, "in "+Name(command.Dir))
	}
	if command.ReadOnly {
		notes = append(notes, "read-only")
	}
	if command.Background {
		notes = append(notes, "in the background")
	}
	s.line(dim, "  "+strings.Join(append(notes, "sandbox: "+string(command.Sandbox)), " · "))
	if command.Unsandboxed {
		s.line(yellow, "  Outside the sandbox, with your environment, your files and the network.")
	} else if command.Network {
		s.line(yellow, "  With network access.")
	}
}

func (s *Screen) hostAccess(access *tool.HostAccess) {
	if len(access.Registries) > 0 {
		s.line(bold, "Connect to the package registries, first to "+access.Host)
		s.block(dim, "  ", strings.Join(access.Registries, ", "))
	} else {
		s.line(bold, "Connect to "+access.Host)
		s.line(dim, "  What it sends back is outside content, after which commands ask for every host.")
	}
	s.line(plain, "  for "+Name(access.Command))
}

func (s *Screen) post(post *tool.Post) {
	s.line(bold, post.Action+" · "+post.Service+", as "+Name(post.Account))
	for _, detail := range post.Details {
		text := Name(detail.Value)
		if detail.Was != "" {
			text += " (was: " + Name(detail.Was) + ")"
		}
		s.line(plain, "  "+detail.Label+": "+text)
	}
	s.block(bold, "  │ ", post.Title)
	s.block(plain, "  │ ", post.Body)
}

func (s *Screen) commit(commit *tool.Commit, diffLines int) {
	heading := "Commit on " + commit.Branch
	if commit.NewBranch {
		heading += ", a new branch"
	}
	if commit.Amends != "" {
		heading += fmt.Sprintf(", in place of %.10s", commit.Amends)
	}
	if commit.Signed {
		heading += ", signed with your key"
	}
	s.line(bold, heading)
	s.block(plain, "  │ ", commit.Message)
	for _, file := range commit.Files {
		s.File(file, diffLines)
	}
	note := "  sandbox: " + string(commit.Sandbox)
	if len(commit.Hooks) > 0 {
		note += " · runs the hooks " + proc.Join(commit.Hooks)
	}
	s.line(dim, note)
}
