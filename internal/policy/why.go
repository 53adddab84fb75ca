package policy

import "ambit/internal/msg"

// Why names what makes an action ask. The names are stored, and the workbench translates them.
type Why string

const (
	whyAlways          Why = "always"
	whyAskRule         Why = "ask_rule"
	whySensitive       Why = "sensitive"
	whyControlFile     Why = "steers"
	whyWeakSandbox     Why = "weak_sandbox"
	whyTaintedChanged  Why = "marked_changed"
	whyTaintedNetwork  Why = "marked_network"
	whySends           Why = "sends"
	whyLinkLimit       Why = "link_limit"
	whyComposedURL     Why = "composed_url"
	whyPlantedLink     Why = "planted_link"
	whyPrivate         Why = "private_address"
	whyTaintedMemory   Why = "marked_memory"
	whyWholeMemory     Why = "whole_memory"
	whyTaintedRemote   Why = "marked_remote"
	whyTaintedPost     Why = "marked_post"
	whyTaintedSchedule Why = "marked_schedule"
)

// The values of Effects.AlwaysAsks.
const (
	WhyNoUndo          Why = "no_undo"
	WhyGitControl      Why = "git_control"
	WhyOutdatedSandbox Why = "outdated_sandbox"
	WhySendsFile       Why = "sends_file"
)

// Sentence explains the reason to the user. It is nil if there is no reason.
func (w Why) Sentence() *msg.Message {
	switch w {
	case whyAlways:
		return msg.New("why.always", "This tool asks every time.")
	case whyAskRule:
		return msg.New("why.ask_rule", "A rule makes this ask every time.")
	case whySensitive:
		return msg.New("why.sensitive", "A sensitive file asks every time.")
	case whyControlFile:
		return msg.New("why.steers", "This conversation has read outside content, which may be steering the model"+
			", and this changes a file that steers later runs or that Git runs.")
	case whyWeakSandbox:
		return msg.New("why.weak_sandbox", "The full sandbox does not work here, so commands ask. `ambit doctor` says how to fix it.")
	case whyTaintedChanged:
		return msg.New("why.marked_changed", "This conversation has read outside content, which may be steering the model"+
			", and it has changed files or run commands since. This command can send anything in the workspace away.")
	case whyTaintedNetwork:
		return msg.New("why.marked_network", "This conversation has read outside content, which may be steering the model"+
			". This command can send anything in the workspace away.")
	case whySends:
		return msg.New("why.sends", "This sends data away.")
	case whyLinkLimit:
		return msg.New("why.link_limit", "This conversation has read outside content, which may be steering the model"+
			", and has followed as many links as it may without asking.")
	case whyComposedURL:
		return msg.New("why.composed_url", "This conversation has read outside content, which may be steering the model"+
			". The model wrote this URL itself, so check that it carries none of your data.")
	case whyPlantedLink:
		return msg.New("why.planted_link", "This conversation has read outside content, which may be steering the model"+
			". This link is from a connected service, and a rule lets the model write without asking, so check that it carries none of your data.")
	case whyPrivate:
		return msg.New("why.private_address", "This address is on your machine or private network, and you did not type this URL. Check that opening it changes nothing there.")
	case whyTaintedMemory:
		return msg.New("why.marked_memory", "This conversation has read outside content, which may be steering the model"+
			", and every later conversation will be told what the memory holds.")
	case whyWholeMemory:
		return msg.New("why.whole_memory", "This replaces the whole memory, which asks every time.")
	case whyTaintedRemote:
		return msg.New("why.marked_remote", "This conversation has read outside content, which may be steering the model"+
			". Check that the arguments carry nothing that this server should not have.")
	case whyTaintedPost:
		return msg.New("why.marked_post", "This conversation has read outside content, which may be steering the model"+
			". Check who gets this, and that it holds nothing that they should not have.")
	case whyTaintedSchedule:
		return msg.New("why.marked_schedule", "This conversation has read outside content, which may be steering the model"+
			". Check that you asked for this: later runs take the text as your own words.")
	case WhySendsFile:
		return msg.New("why.sends_file", "Sending a file asks every time. Check who gets it: it leaves whole, with nothing masked.")
	case WhyNoUndo:
		return msg.New("why.no_undo", "It has started, and waits before it changes or deletes what undo cannot save. If you allow that, this and any other such file are lost for good.")
	case WhyGitControl:
		return msg.New("why.git_control", "These changes can make Git run a program outside the sandbox, send your work elsewhere, or steer later runs, so they are applied only if you allow it.")
	case WhyOutdatedSandbox:
		return msg.New("why.outdated_sandbox", "This command started with wider access than a new one would get, so each input needs approval until it is restarted.")
	}
	return nil
}
