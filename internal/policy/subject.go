package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/tool"
)

// Subject names what an action does without any of its content: paths,
// programs and hosts, but no diff, argument, URL or query. It is empty for a plain read.
func Subject(effects tool.Effects) string {
	var parts []string
	for _, path := range effects.SensitiveReads {
		parts = append(parts, "read "+path)
	}
	for _, file := range effects.Files {
		parts = append(parts, string(file.Op)+" "+file.Path)
	}
	if command := effects.Command; command != nil {
		parts = append(parts, commandSubject(command))
	}
	if effects.Commit != nil {
		parts = append(parts, "commit on "+effects.Commit.Branch)
	}
	if send := effects.Send; send != nil && send.URL != "" {
		parts = append(parts, "fetch from "+send.Host)
	} else if send != nil {
		parts = append(parts, "send to "+send.Host)
	}
	if access := effects.HostAccess; access != nil && len(access.Registries) > 0 {
		parts = append(parts, "connect to "+access.Host+" and the other package registries")
	} else if access != nil {
		parts = append(parts, "connect to "+access.Host)
	}
	if use := effects.Browser; use != nil && effects.Send == nil {
		parts = append(parts, "browse "+cmp.Or(use.Host, "localhost"))
	}
	if post := effects.Post; post != nil {
		parts = append(parts, post.RuleName()+" to "+cmp.Or(strings.Join(post.Recipients, " + "), post.Service))
	}
	if remote := effects.Remote; remote != nil {
		parts = append(parts, "call "+remote.Tool+" on "+remote.Server)
	}
	if effects.Memory != nil {
		parts = append(parts, "change the memory")
	}
	if change := effects.Schedule; change != nil && change.Cancels != "" {
		parts = append(parts, "cancel an automation")
	} else if change != nil {
		parts = append(parts, "schedule an automation")
	}
	for _, place := range effects.Unprotected {
		parts = append(parts, "risk "+place.Path+" without undo")
	}
	return strings.Join(parts, ", ")
}

func commandSubject(command *tool.Command) string {
	var names []string
	for _, program := range command.Programs {
		if name := filepath.Base(program.Argv[0]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	subject := "run " + cmp.Or(strings.Join(names, " + "), "a script")
	if command.Input != nil {
		subject = "type into" + strings.TrimPrefix(subject, "run")
	}
	if len(command.Grants) > 0 {
		subject += " given " + strings.Join(command.Grants, " + ")
	}
	switch {
	case command.Unsandboxed:
		return subject + " outside the sandbox"
	case command.Network:
		return subject + " with the network"
	}
	return subject
}
