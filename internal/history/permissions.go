package history

import (
	"cmp"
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
)

// Permission is something in an export that lets Ambit do more, or send data somewhere new.
type Permission struct {
	// Kind is provider, search, trust, grant, rule or automation.
	Kind, Workspace, What string
}

// permit adds the permissions that are new here, and lists them.
func (im *importer) permit() (err error) {
	for _, l := range im.permits {
		switch {
		case l.Settings != nil:
			err = im.services(*l.Settings)
		case l.Provider != nil:
			err = im.provider(*l.Provider)
		case l.Automation != nil:
			err = im.automationGrants(*l.Automation)
		case l.Workspace != nil:
			err = im.workspace(*l.Workspace)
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

// services takes the default provider and the search service where none is
// chosen here. A service that needs a key would be of no use without it.
func (im *importer) services(theirs store.Settings) error {
	search, wanted := theirs.Search, theirs.Search.Service != "" && !theirs.Search.HasKey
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
		if wanted = wanted && ours.Search.Service == ""; wanted {
			ours.Search = search
		}
	})
	return im.listing("search", "", search.Service+" at "+search.BaseURL)(wanted, err)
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
	return im.listing("provider", "", p.Name+" at "+cmp.Or(p.BaseURL, "this device"))(im.in.Provider(p))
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
	if err := im.listing("trust", w.Workspace, what)(im.in.Trust(w.Trust)); err != nil {
		return err
	}
	for _, text := range w.Grants {
		grant, err := sandbox.ParseGrant(text)
		if err != nil {
			return bad(msg.New("import.grant", "a grant of {workspace}: {cause}", w.Workspace, err))
		}
		if err := im.listing("grant", w.Workspace, grant.String())(im.in.Grant(w.Workspace, grant.String())); err != nil {
			return err
		}
	}
	return nil
}

func (im *importer) rule(theirs exportedRule) error {
	rule := policy.DecodeRule(theirs.Encoded)
	if !absolute(theirs.Workspace) || rule.Encode() != theirs.Encoded {
		return bad(msg.New("import.rule", "a rule of {workspace:q} cannot be read", theirs.Workspace))
	}
	return im.listing("rule", theirs.Workspace, describeRule(rule))(im.in.Rule(theirs.Workspace, theirs.Encoded))
}

func describeRule(rule policy.Rule) string {
	if rule.Program.Executable != "" {
		return rule.String() + " (" + rule.Program.Executable + ")"
	}
	return rule.String()
}
