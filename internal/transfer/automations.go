package transfer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/connect/mcp"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// automation adds an automation, which comes paused. What it may do unasked needs consent.
func (im *importer) automation(theirs store.AutomationRecord) (err error) {
	// Written anew, the definition is as the store will give it back.
	theirs.Definition, err = json.Marshal(theirs.Definition)
	theirs.Approval = cmp.Or(theirs.Approval, string(policy.ApproveAsk))
	unreadable := func(encoded string) bool { return policy.DecodeRule(encoded).Encode() != encoded }
	if err != nil || !store.IsAutomationID(theirs.ID) || theirs.Name == "" || slices.ContainsFunc(theirs.Grants, unreadable) ||
		!slices.Contains(policy.Approvals(), policy.Approval(theirs.Approval)) {
		return bad(msg.New("import.automation", "the automation {name:q} cannot be read", theirs.Name))
	}
	added, err := im.in.Automation(theirs)
	if added {
		im.Automations++
		im.newAutomation = theirs.ID
		if strings.Contains(string(theirs.Definition), mcp.Redacted) {
			im.SignIn = append(im.SignIn, Item{KindAutomation, theirs.Name})
		}
	}
	im.keptUnless(added, KindAutomation, theirs.Name)
	if slices.ContainsFunc(theirs.Grants, allows) || theirs.Approval != string(policy.ApproveAsk) {
		im.permits = append(im.permits, line{Automation: &theirs})
	}
	if err != nil {
		return err
	}
	_, err = im.in.ChangeAutomation(theirs.ID, func(ours *store.StoredAutomation) bool {
		restrictions := slices.DeleteFunc(lacking(ours.Grants, theirs.Grants), allows)
		for _, encoded := range restrictions {
			im.Added = append(im.Added, Item{KindRule, fmt.Sprintf("“%s”: %s", ours.Name, policy.DecodeRule(encoded))})
		}
		ours.Grants = append(ours.Grants, restrictions...)
		return len(restrictions) > 0
	})
	return err
}

// allows tells a rule that needs consent from one that only restricts.
func allows(encoded string) bool { return !policy.DecodeRule(encoded).Restricts() }

// lacking returns those of theirs that are not among ours.
func lacking(ours, theirs []string) []string {
	return slices.DeleteFunc(slices.Clone(theirs), func(rule string) bool { return slices.Contains(ours, rule) })
}

func endedStates() []store.RunState {
	return []store.RunState{store.RunFinished, store.RunFailed, store.RunLimited, store.RunStopped, store.RunSuperseded, store.RunSkipped, store.RunMissed}
}

// run adds to the history of an automation that is new here. Nothing can come of it: it has ended, and proposes no grants.
func (im *importer) run(theirs store.AutomationRun) error {
	if !store.IsAutomationID(theirs.ID) || !store.IsAutomationID(theirs.Automation) || !slices.Contains(endedStates(), theirs.State) {
		return bad(msg.New("import.automation_run", "the automation's run {id:.80q} cannot be read", theirs.ID))
	}
	if theirs.Automation != im.newAutomation {
		return nil
	}
	theirs.Proposed = nil
	_, err := im.in.AutomationRun(theirs)
	return err
}

// automationGrants go only to an automation that is still as it was imported. Otherwise they are named as not added.
func (im *importer) automationGrants(theirs store.AutomationRecord) error {
	var definition struct{ Workspace string }
	_ = json.Unmarshal(theirs.Definition, &definition) // one that cannot be read never runs
	grants := []string{"approval mode " + theirs.Approval}
	for _, encoded := range theirs.Grants {
		if allows(encoded) {
			grants = append(grants, describeRule(policy.DecodeRule(encoded)))
		}
	}
	what, complete := fmt.Sprintf("“%s”: %s", theirs.Name, strings.Join(grants, ", ")), false
	added, err := im.in.ChangeAutomation(theirs.ID, func(ours *store.StoredAutomation) bool {
		missing := lacking(ours.Grants, theirs.Grants)
		complete = len(missing) == 0 && cmp.Or(ours.Approval, string(policy.ApproveAsk)) == theirs.Approval
		if complete || !ours.ActiveSince.IsZero() || slices.ContainsFunc(ours.Grants, allows) || ours.Approval != "" || !bytes.Equal(ours.Definition, theirs.Definition) {
			return false
		}
		ours.Grants, ours.Approval = append(ours.Grants, missing...), theirs.Approval
		return true
	})
	im.keptUnless(added || complete, KindGrant, what)
	return im.listing(KindAutomation, definition.Workspace, what)(added, err)
}
