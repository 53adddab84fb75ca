package transfer

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"

	"ambit/internal/endpoint"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/worktree"
)

// Permission is something in an export that lets Ambit do more, or send data somewhere new.
type Permission struct {
	Kind, Workspace, What string
}

// permit adds the permissions that are new here, and lists them.
func (im *importer) permit() (err error) {
	for _, l := range im.permits {
		switch {
		case l.Settings != nil:
			err = im.defaults(*l.Settings)
		case l.Provider != nil:
			err = im.provider(*l.Provider)
		case l.Automation != nil:
			err = im.automationGrants(*l.Automation)
		case l.Workspace != nil:
			err = im.workspace(*l.Workspace)
		case l.MCP != nil:
			err = im.mcpServer(*l.MCP)
		case l.LanguageServers != nil:
			err = im.languageServers(l.LanguageServers.Own)
		case l.Roots != nil:
			err = im.roots(l.Roots)
		default:
			err = im.rule(*l.Rule)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listing returns a function that takes the outcome of adding a permission.
func (im *importer) listing(kind, workspace, what string) func(added bool, err error) error {
	return func(added bool, err error) error {
		if err != nil || !added {
			return err
		}
		im.Permissions = append(im.Permissions, Permission{kind, workspace, what})
		return im.in.AuditEvent(workspace, kind+" imported: "+what)
	}
}

// defaults takes the default provider and the search service where none is chosen here.
func (im *importer) defaults(theirs store.Settings) error {
	search, wanted := theirs.Search, theirs.Search.Service != ""
	search.HasKey = false
	if wanted {
		var err error
		if search.BaseURL, _, err = provider.CheckURL(search.BaseURL); err != nil {
			return bad(msg.New("import.search", "the search service: {cause}", err))
		}
	}
	// With providers here, the oldest is the default, and must stay so.
	unprovided, err := im.in.HasNoProvider()
	if err != nil {
		return err
	}
	err = im.in.Settings(func(ours *store.Settings) {
		if unprovided {
			ours.DefaultProvider = theirs.DefaultProvider
		}
		if wanted && ours.Search.Service != "" {
			wanted, im.Kept = false, append(im.Kept, Item{KindSearch, search.Service})
		} else if wanted {
			ours.Search = search
		}
	})
	if wanted && theirs.Search.HasKey {
		im.SignIn = append(im.SignIn, Item{KindSearch, search.Service})
	}
	return im.listing(KindSearch, "", search.Service+" at "+search.BaseURL)(wanted, err)
}

func (im *importer) provider(p store.Provider) error {
	var err error
	onDevice := provider.Protocol(p.Protocol).OnDevice() && p.BaseURL == ""
	if !onDevice {
		p.BaseURL, _, err = provider.CheckURL(p.BaseURL)
	}
	if err = cmp.Or(endpoint.CheckName(p.Name), err); err != nil {
		return bad(msg.New("import.provider", "provider {name:q}: {cause}", p.Name, err))
	}
	if !onDevice && !slices.Contains(provider.Protocols(), provider.Protocol(p.Protocol)) {
		return bad(msg.New("import.protocol", "provider {name:q} has an unknown protocol", p.Name))
	}
	added, err := im.in.Provider(p)
	im.keptUnless(added, KindProvider, p.Name)
	if added && onDevice {
		im.SignIn = append(im.SignIn, Item{KindModel, p.Model})
	} else if added && p.HasKey {
		im.SignIn = append(im.SignIn, Item{KindProvider, p.Name})
	}
	return im.listing(KindProvider, "", p.Name+" at "+cmp.Or(p.BaseURL, "this device"))(added, err)
}

// absolute takes another system's paths too, which then simply name no folder.
func absolute(dir string) bool {
	return filepath.IsAbs(dir) || path.IsAbs(dir) || len(dir) > 2 && dir[1:3] == `:\`
}

func (im *importer) workspace(w exportedWorkspace) error {
	levels := []tool.Sandbox{"", tool.SandboxFull, tool.SandboxReduced, tool.SandboxOff}
	if !absolute(w.Workspace) || !slices.Contains(policy.Approvals(), policy.Approval(w.Approval)) || !slices.Contains(levels, tool.Sandbox(w.Sandbox)) {
		return bad(msg.New("import.trust", "the trust of {workspace:q} cannot be read", w.Workspace))
	}
	what := "approval mode " + w.Approval + ", sandbox " + cmp.Or(w.Sandbox, "best")
	added, err := im.in.Trust(w.Trust)
	im.keptUnless(added, KindTrust, w.Workspace)
	if err := im.listing(KindTrust, w.Workspace, what)(added, err); err != nil {
		return err
	}
	for _, text := range w.Grants {
		grant, err := sandbox.ParseGrant(text)
		if err != nil {
			return bad(msg.New("import.grant", "a grant of {workspace}: {cause}", w.Workspace, err))
		}
		if err := im.listing(KindGrant, w.Workspace, grant.String())(im.in.Grant(w.Workspace, grant.String())); err != nil {
			return err
		}
	}
	return im.recipe(w)
}

// recipe is a permission, since its setup is a command.
func (im *importer) recipe(w exportedWorkspace) error {
	if w.Recipe == nil {
		return nil
	}
	var recipe worktree.Recipe
	if json.Unmarshal(w.Recipe, &recipe) != nil {
		return bad(msg.New("import.recipe", "the worktree setup of {workspace:q} cannot be read", w.Workspace))
	}
	encoded, _ := json.Marshal(recipe) // it holds only strings
	added, err := im.in.WorktreeRecipe(w.Workspace, encoded)
	im.keptUnless(added, KindRecipe, w.Workspace)
	return im.listing(KindRecipe, w.Workspace, string(encoded))(added, err)
}

func (im *importer) rule(theirs exportedRule) error {
	rule := policy.DecodeRule(theirs.Encoded)
	if !absolute(theirs.Workspace) || rule.Encode() != theirs.Encoded {
		return bad(msg.New("import.rule", "a rule of {workspace:q} cannot be read", theirs.Workspace))
	}
	added, err := im.in.Rule(theirs.Workspace, theirs.Encoded)
	if added && err == nil && rule.Restricts() {
		im.Added = append(im.Added, Item{KindRule, rule.String() + " (" + theirs.Workspace + ")"})
		return im.in.AuditEvent(theirs.Workspace, "rule imported: "+rule.String())
	}
	return im.listing(KindRule, theirs.Workspace, describeRule(rule))(added, err)
}

func describeRule(rule policy.Rule) string {
	if rule.Program.Executable != "" {
		return rule.String() + " (" + rule.Program.Executable + ")"
	}
	return rule.String()
}
