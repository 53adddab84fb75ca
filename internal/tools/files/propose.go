package files

import (
	"context"

	"ambit/internal/change"
	"ambit/internal/tool"
	"ambit/internal/workspace"
)

// Propose yields the Action for changes to the workspace that no call has named, such as a
// subagent's result. It is described, checked and applied like the file changes of a reply.
func Propose(ctx context.Context, config Config, stage func(*change.Proposal) error) (*tool.Action, error) {
	d := &draft{toolset: &toolset{Config: config, seen: newTracker()}, proposal: config.Journal.Folders().NewProposals()}
	proposal, _, err := d.proposal.For(".")
	if err == nil {
		err = stage(proposal)
	}
	if err != nil {
		return nil, err
	}
	for _, c := range proposal.Changes(config.Masker.Mask) {
		d.named = append(d.named, workspace.Path{Root: config.Workspace.Root(), Rel: c.Path})
	}
	return d.Action(ctx)
}
