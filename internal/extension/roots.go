package extension

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/workspace"
)

const maxRoots = 100

// Roots says where other agents keep their files, and what they call things.
// A path is relative to the workspace, or starts with ~/ for the home folder.
type Roots struct {
	Instructions []string `json:"instructions" doc:"Files that serve where a folder has no AGENTS.md; with ~/, global ones. The first that exists counts."`
	Skills       []string `json:"skills" doc:"Folders of skills."`
	Commands     []string `json:"commands" doc:"Folders in which each .md file is a slash command."`
	Agents       []string `json:"agents" doc:"Folders of subagents."`
	Hooks        []string `json:"hooks" doc:"JSON files with hooks."`
	Permissions  []string `json:"permissions,omitzero" doc:"JSON files with permissions.deny and permissions.ask. Left out, it means the defaults."`

	Tools     map[string]string `json:"tools" doc:"Another agent's name for a tool, and Ambit's."`
	Models    map[string]string `json:"models" doc:"An alias of a model, and the model to use; empty for that of the conversation."`
	Variables []string          `json:"variables" doc:"Variables in which a hook finds the workspace's path."`
}

// Lists gives each list of Roots by its name in JSON.
func (r *Roots) Lists() map[string]*[]string {
	return map[string]*[]string{
		"instructions": &r.Instructions, "skills": &r.Skills, "commands": &r.Commands, "agents": &r.Agents, "hooks": &r.Hooks,
		"permissions": &r.Permissions, "variables": &r.Variables,
	}
}

// Names gives each map of Roots by its name in JSON.
func (r *Roots) Names() map[string]map[string]string {
	return map[string]map[string]string{"tools": r.Tools, "models": r.Models}
}

// Edit adds or removes an entry of a list, or NAME=MEANING of a map.
func (r *Roots) Edit(kind, entry string, add bool) error {
	absent := msg.New("extension.unknown_root", "there is no {entry:q} under {kind}", entry, kind).Wrapping(ErrUnknown)
	if names, isMap := r.Names()[kind]; isMap {
		name, meaning, _ := strings.Cut(entry, "=")
		if _, present := names[name]; !add && !present {
			return absent
		}
		if delete(names, name); add {
			names[name] = meaning
		}
		return nil
	}
	list, isList := r.Lists()[kind]
	entry = path.Clean(entry)
	switch {
	case !isList:
		return msg.New("extension.unknown_kind", "there is no kind {kind:q}; use instructions, skills, commands, agents, hooks, permissions, variables, tools or models", kind).Wrapping(ErrUnknown)
	case !add && !slices.Contains(*list, entry):
		return absent
	case !add:
		*list = slices.DeleteFunc(*list, func(other string) bool { return other == entry })
	case !slices.Contains(*list, entry):
		*list = append(*list, entry)
	}
	return nil
}

// Aliases lists other agents' names for one of Ambit's tools, the shortest first.
func (r *Roots) Aliases(tool string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Tools)) {
		if r.Tools[name] == tool {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	return names
}

func (r *Roots) check() error {
	for kind, list := range r.Lists() {
		if len(*list) > maxRoots {
			return msg.New("extension.too_many_roots", "{kind} cannot be used: the limit is {limit} entries", kind, maxRoots).Wrapping(ErrInvalid)
		}
		for _, entry := range *list {
			if why := refuseRoot(kind, entry); why != nil {
				return msg.New("extension.bad_root", "{entry:q} cannot be used under {kind}: {why}", entry, kind, why).Wrapping(ErrInvalid)
			}
		}
	}
	for kind, names := range r.Names() {
		if len(names) > maxRoots {
			return msg.New("extension.too_many_roots", "{kind} cannot be used: the limit is {limit} entries", kind, maxRoots).Wrapping(ErrInvalid)
		}
		for name, meaning := range names {
			if !isName(name) || kind == "tools" && !isName(meaning) {
				return msg.New("extension.bad_alias", "{entry:q} cannot be used under {kind}: a name has only letters, digits and hyphens", name+"="+meaning, kind).Wrapping(ErrInvalid)
			}
		}
	}
	return nil
}

func refuseRoot(kind, entry string) *msg.Message {
	rel, atHome := strings.CutPrefix(entry, "~/")
	switch {
	case kind == "variables":
		if !strings.HasSuffix(entry, "_DIR") && !strings.HasSuffix(entry, "_ROOT") || variableAt(entry) != entry {
			return msg.New("extension.root_variable", "give a variable's name that ends in _DIR or _ROOT")
		}
	case rel == "." || rel != path.Clean(rel) || !filepath.IsLocal(rel) || strings.ContainsAny(rel, "\\\x00~"):
		return msg.New("extension.root_path", "give a path with slashes inside the workspace, or one that starts with ~/")
	case workspace.Sensitive(rel) || workspace.InGit(rel):
		return msg.New("extension.root_sensitive", "it holds secrets or belongs to Git")
	case !atHome && !workspace.IsControlFile(rel):
		return msg.New("extension.root_unguarded", "Ambit would not guard it against changes by a conversation that has read outside content. Choose a place under .agents, or under another agent's folder")
	}
	return nil
}

func loadRoots(ctx context.Context, records *store.Store, defaults Roots) (Roots, error) {
	encoded, err := records.Roots(ctx)
	if err != nil || encoded == "" {
		return defaults, err
	}
	var roots Roots
	if err := json.Unmarshal([]byte(encoded), &roots); err != nil {
		return defaults, err
	}
	if roots.Permissions == nil {
		roots.Permissions = defaults.Permissions
	}
	return roots, nil
}

// SaveRoots checks and stores the roots, or with nil goes back to the defaults.
func (l *Library) SaveRoots(ctx context.Context, roots *Roots) error {
	if roots == nil {
		return l.Store.SaveRoots(ctx, "")
	}
	if err := roots.check(); err != nil {
		return err
	}
	encoded, _ := json.Marshal(roots) // it holds only strings
	return l.Store.SaveRoots(ctx, string(encoded))
}

// CheckRoots checks roots from elsewhere, and returns them as they are stored.
func CheckRoots(given []byte) (encoded string, _ error) {
	var roots Roots
	if err := json.Unmarshal(given, &roots); err != nil {
		return "", err
	}
	if err := roots.check(); err != nil {
		return "", err
	}
	stored, err := json.Marshal(roots)
	return string(stored), err
}
