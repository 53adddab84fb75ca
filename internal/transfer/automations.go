package transfer

import (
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
	if len(theirs.Grants) > 0 || theirs.Approval != string(policy.ApproveAsk) {
		im.permits = append(im.permits, line{Automation: &theirs})
	}
	return err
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

func (im *importer) automationGrants(theirs store.AutomationRecord) error {
	var definition struct{ Workspace string }
	_ = json.Unmarshal(theirs.Definition, &definition) // one that cannot be read never runs
	grants := []string{"approval mode " + theirs.Approval}
	for _, encoded := range theirs.Grants {
		grants = append(grants, describeRule(policy.DecodeRule(encoded)))
	}
	return im.listing(KindAutomation, definition.Workspace, fmt.Sprintf("“%s”: %s", theirs.Name, strings.Join(grants, ", ")))(im.in.AutomationGrants(theirs))
}
