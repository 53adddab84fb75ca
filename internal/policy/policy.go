// Package policy decides whether an action is allowed, must be asked for, or is
// denied. Judge is a pure function of the action's declared effects and a
// State; it never sees what the model says of its own call.
//
// An action with several kinds of effect gets the strictest verdict among them.
// docs/security.md states the rules for users.
package policy

import (
	"slices"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// Approval is how much runs without asking.
type Approval string

// The approval modes.
const (
	ApproveAsk   Approval = "ask"
	ApproveEdits Approval = "edits"
	ApproveAuto  Approval = "auto"
)

// Approvals lists the approval modes, strictest first.
func Approvals() []Approval { return []Approval{ApproveAsk, ApproveEdits, ApproveAuto} }

// Narrower reports whether a allows less than b.
func (a Approval) Narrower(b Approval) bool {
	return slices.Index(Approvals(), a) < slices.Index(Approvals(), b)
}

// Mode is what a run is for. Only ModeAct permits more than reading.
type Mode string

// The run modes.
const (
	ModeAnswer Mode = "answer"
	ModePlan   Mode = "plan"
	ModeAct    Mode = "act"
)

// Modes lists the run modes.
func Modes() []Mode { return []Mode{ModeAnswer, ModePlan, ModeAct} }

// State is all that a verdict depends on besides the action.
type State struct {
	Mode     Mode
	Approval Approval
	// Sandbox is the level that the user chose by name, if any.
	Sandbox  tool.Sandbox
	Rules    []Rule
	Exposure *Exposure
}

// Verdict is what happens to an action.
type Verdict int

// The verdicts, from lenient to strict.
const (
	Allow Verdict = iota
	Ask
	Deny
)

// Who or what decided. These words are stored, and shown by the audit trail.
const (
	ByRead       = "read"
	ByMode       = "mode"
	ByRule       = "rule"
	ByTypedURL   = "typed URL"
	ByLink       = "link"
	ByHost       = "approved host"
	ByOwnService = "own service"
	ByUser       = "user"
	ByHook       = "hook"
	ByNobody     = "nobody to ask"
)

// Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict Verdict
	// By and Detail say what allowed or denied the action.
	By, Detail string
	// Exact says that the rules which allowed it left the model no argument to choose.
	Exact bool
	// Why says what makes the action ask, where the approval mode alone does not.
	Why Why
	// Rules are the narrowest that would allow an action that asks; none if no rule can.
	Rules []Rule
	// Remembered are the rules that any yes saves, since their question is asked once for a workspace.
	Remembered []Rule
	// Flags would have allowed an action that asks; empty if only a person can.
	Flags string
	// args is set where Flags is a sentence with several choices.
	args string
}

// Judge decides on an action of a tool that needs the given consent.
func Judge(consent tool.Consent, effects tool.Effects, state State) Judgement {
	judgement := judgeKinds(consent, effects.Kinds(), effects, state)
	if effects.AlwaysAsks != "" && judgement.Verdict != Deny {
		return Judgement{Verdict: Ask, Why: Why(effects.AlwaysAsks)}
	}
	return state.withUnprotected(judgement, effects.Unprotected)
}

func judgeKinds(consent tool.Consent, kinds []tool.EffectKind, effects tool.Effects, state State) Judgement {
	writes := slices.ContainsFunc(kinds, func(kind tool.EffectKind) bool {
		return kind != tool.EffectSensitiveReads && kind != tool.EffectSend
	})
	readOnlyCommand := len(kinds) == 1 && effects.Command != nil && effects.Command.ReadOnly
	if state.Mode != ModeAct && !readOnlyCommand && (writes || consent == tool.AlwaysAsk || consent == tool.AskInEveryMode) {
		return Judgement{Verdict: Deny, By: ByMode, Detail: string(state.Mode)}
	}
	if consent == tool.AskInEveryMode {
		return Judgement{Verdict: Ask, Why: whyAlways}
	}
	if touchesSensitive(effects) {
		return Judgement{Verdict: Ask, Why: whySensitive}
	}
	var parts []Judgement
	for _, kind := range kinds {
		parts = append(parts, state.effect(kind, effects))
	}
	switch {
	case len(parts) > 0:
		return slices.MaxFunc(parts, func(a, b Judgement) int { return int(a.Verdict - b.Verdict) })
	case consent == tool.AlwaysAsk:
		return Judgement{Verdict: Ask}
	}
	return Judgement{Verdict: Allow, By: ByRead}
}

// effect judges one kind of effect. A kind that it does not know asks, whatever the approval mode and the rules.
func (s State) effect(kind tool.EffectKind, effects tool.Effects) Judgement {
	switch kind {
	case tool.EffectFiles:
		return s.files(effects.Files)
	case tool.EffectCommand:
		return s.withGrants(s.command(effects.Command), effects.Command)
	case tool.EffectCommit:
		return byRules(s.Rules, []need{{Rule: Rule{Kind: KindCommit}}})
	case tool.EffectSend:
		return s.send(effects.Send)
	case tool.EffectHostAccess:
		return s.connection(effects.HostAccess)
	case tool.EffectBrowser:
		return s.browser(effects.Browser)
	case tool.EffectPost:
		return s.post(effects.Post)
	case tool.EffectRemote:
		return s.remote(effects.Remote)
	case tool.EffectMemory:
		return s.memory(effects.Memory)
	case tool.EffectSchedule:
		return s.schedule()
	case tool.EffectUnprotected:
		return s.unprotected(effects.Unprotected)
	}
	return Judgement{Verdict: Ask, Why: whyAlways}
}

func touchesSensitive(effects tool.Effects) bool {
	sensitive := func(file tool.FileChange) bool { return file.Sensitive }
	return len(effects.SensitiveReads) > 0 || slices.ContainsFunc(effects.Files, sensitive) ||
		effects.Commit != nil && slices.ContainsFunc(effects.Commit.Files, sensitive)
}

func (s State) files(files []tool.FileChange) Judgement {
	if s.Exposure.Tainted() && slices.ContainsFunc(files, func(file tool.FileChange) bool { return file.ControlFile }) {
		return Judgement{Verdict: Ask, Why: whyControlFile}
	}
	if s.Approval == ApproveEdits || s.Approval == ApproveAuto {
		return Judgement{Verdict: Allow, By: ByMode, Detail: string(s.Approval)}
	}
	judgement := byRules(s.Rules, fileNeeds(files))
	judgement.Flags = "--approve edits"
	return judgement
}

func (s State) command(command *tool.Command) Judgement {
	needs := essential(commandNeeds(command))
	if command.Network || command.Unsandboxed {
		return s.networked(needs)
	}
	judgement := byRules(s.Rules, needs)
	contained := command.Sandbox == tool.SandboxFull || s.Sandbox != "" && command.Sandbox == s.Sandbox
	switch {
	case judgement.Verdict == Allow:
		return judgement
	case s.Approval == ApproveAuto && contained:
		return Judgement{Verdict: Allow, By: ByMode, Detail: string(s.Approval)}
	case s.Approval == ApproveAuto:
		judgement.Why = whyWeakSandbox
	}
	auto := "--approve auto"
	if command.Sandbox != tool.SandboxFull {
		auto += " --sandbox " + string(command.Sandbox)
	}
	judgement.args = auto
	if judgement.Flags != "" {
		auto += ", or " + judgement.Flags
	}
	judgement.Flags = auto
	return judgement
}

func (s State) networked(needs []need) Judgement {
	switch {
	case !s.Exposure.Tainted():
		return byRules(s.Rules, needs)
	case s.Exposure.changedSinceTaint:
		return Judgement{Verdict: Ask, Why: whyTaintedChanged}
	}
	// Further arguments could carry data, so a prefix is too broad now.
	judgement := byRules(slices.DeleteFunc(slices.Clone(s.Rules), func(rule Rule) bool { return rule.Prefix }), needs)
	judgement.Why = whyTaintedNetwork
	return judgement
}

func (s State) send(send *tool.Send) Judgement {
	judgement := byRules(s.Rules, []need{{Rule: Rule{Kind: KindFetch, Pattern: send.Host}}})
	fetch := send.URL != "" && send.Content == ""
	// Under such a rule the model can write a link that holds data, in this conversation or another, and read it back.
	planted := s.Exposure.serviceLinks[send.URL] && slices.ContainsFunc(s.Rules, func(rule Rule) bool { return rule.Kind == KindPost || rule.Kind == KindMCP })
	switch x := s.Exposure; {
	case send.OwnService:
		return Judgement{Verdict: Allow, By: ByOwnService}
	case !fetch:
		return Judgement{Verdict: Ask, Why: whySends}
	case x.UserTyped(send.URL):
		return Judgement{Verdict: Allow, By: ByTypedURL}
	case egress.IsPrivateLiteral(send.URL):
		return s.privateFetch(send.URL)
	case x.links[send.URL] && x.followed < MaxLinks && !planted:
		return Judgement{Verdict: Allow, By: ByLink}
	case judgement.Verdict == Allow:
		return judgement
	case x.hosts[send.Host]:
		return Judgement{Verdict: Allow, By: ByHost}
	case planted:
		judgement.Why = whyPlantedLink
	case x.links[send.URL]:
		judgement.Why = whyLinkLimit
	case x.Tainted():
		judgement.Why = whyComposedURL
	}
	return judgement
}

// post needs a rule for each recipient. Those are exact, so they hold in a tainted conversation.
func (s State) post(post *tool.Post) Judgement {
	if post.Kind == tool.PostPayment {
		return Judgement{Verdict: Ask, Why: whyAlways}
	}
	var needs []need
	for _, recipient := range post.Recipients {
		needs = append(needs, need{Rule: Rule{Kind: KindPost, Pattern: post.RuleName() + "/" + recipient, Identity: post.Identity}})
	}
	if post.NoRule {
		needs = nil
	}
	judgement := byRules(s.Rules, needs)
	if s.Exposure.Tainted() {
		judgement.Why = whyTaintedPost
	}
	return judgement
}

// remote takes a rule for one tool as one that names the exact recipient, which holds in a tainted conversation.
func (s State) remote(remote *tool.Remote) Judgement {
	needs := []need{{Rule: Rule{Kind: KindMCP, Pattern: remote.Server + "/" + remote.Tool, Identity: remote.Identity}}}
	if !s.Exposure.Tainted() {
		return byRules(s.Rules, needs)
	}
	judgement := byRules(slices.DeleteFunc(slices.Clone(s.Rules), func(rule Rule) bool { return rule.Prefix }), needs)
	judgement.Why = whyTaintedRemote
	return judgement
}

func (s State) memory(change *tool.MemoryChange) Judgement {
	switch {
	case change.Whole:
		return Judgement{Verdict: Ask, Why: whyWholeMemory}
	case s.Exposure.Tainted():
		return Judgement{Verdict: Ask, Why: whyTaintedMemory}
	}
	return byRules(s.Rules, []need{{Rule: Rule{Kind: KindMemory}}})
}

// schedule always asks, since an automation goes on acting after its conversation.
func (s State) schedule() Judgement {
	if s.Exposure.Tainted() {
		return Judgement{Verdict: Ask, Why: whyTaintedSchedule}
	}
	return Judgement{Verdict: Ask}
}

// byRules allows an action if a rule covers each of its needs, and else asks.
func byRules(rules []Rule, needs []need) Judgement {
	var (
		used, flags []string
		missing     []Rule
		prefix      bool
	)
	for _, n := range needs {
		covers := func(rule Rule) bool { return rule.covers(n) }
		if i := slices.IndexFunc(rules, covers); i >= 0 {
			used = append(used, rules[i].String())
			prefix = prefix || rules[i].Prefix
		} else if !slices.ContainsFunc(missing, covers) {
			missing = append(missing, n.Rule)
			flags = append(flags, "--allow", n.String())
		}
	}
	if len(needs) == 0 || len(missing) > 0 {
		return Judgement{Verdict: Ask, Rules: missing, Flags: proc.Join(flags)}
	}
	return Judgement{Verdict: Allow, By: ByRule, Detail: strings.Join(slices.Compact(used), ", "), Exact: !prefix}
}
