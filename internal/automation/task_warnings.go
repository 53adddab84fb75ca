package automation

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

// taskWarnings say what a task's runs could do, or could not, that its grants do not show.
func (s *Service) taskWarnings(ctx context.Context, d Draft, grants []string) (warnings []*msg.Message, _ error) {
	// Once approved, the instruction is the user's word, and so are the addresses in it.
	if urls := policy.TypedURLs(d.Instruction); len(urls) > 0 {
		warnings = append(warnings, msg.New("automation.opens_unasked", "Its runs open these addresses without asking, private ones too. Check that they carry none of your data: {urls}", strings.Join(urls, " ")))
	}
	for _, encoded := range grants {
		if rule := policy.DecodeRule(encoded); !rule.Restricts() && s.cannotPost(ctx, rule) {
			warnings = append(warnings, msg.New("automation.grant_unconnected", "The grant {rule} allows nothing now, since that account is not connected, is off or is read-only.", rule))
		}
	}
	if d.Workspace == "" {
		return warnings, nil
	}
	trust, err := s.App.Trust(ctx, d.Workspace)
	best, _, levelErr := s.App.SandboxLevel(ctx, d.Workspace)
	if err := cmp.Or(err, levelErr); err != nil {
		return nil, err
	}
	if level := cmp.Or(trust.Sandbox, best); level != tool.SandboxFull {
		warnings = append(warnings, msg.New("automation.weak_sandbox", "In this folder the sandbox is “{level}”, so a command that it may run can reach your other files.", level))
	}
	return warnings, nil
}

// allowing leaves out the deny and ask rules among some grants.
func allowing(grants []string) []string {
	return slices.DeleteFunc(slices.Clone(grants), func(encoded string) bool { return policy.DecodeRule(encoded).Restricts() })
}
