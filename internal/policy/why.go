package policy

// Why names what makes an action ask. The names are stored, and the workbench translates them.
type Why string

const (
	whyAlways         Why = "always"
	whyAskRule        Why = "ask_rule"
	whySensitive      Why = "sensitive"
	whyControlFile    Why = "steers"
	whyWeakSandbox    Why = "weak_sandbox"
	whyTaintedChanged Why = "marked_changed"
	whyTaintedNetwork Why = "marked_network"
	whySends          Why = "sends"
	whyLinkLimit      Why = "link_limit"
	whyComposedURL    Why = "composed_url"
	whyPlantedLink    Why = "planted_link"
	whyPrivate        Why = "private_address"
	whyTaintedMemory  Why = "marked_memory"
	whyWholeMemory    Why = "whole_memory"
	whyTaintedRemote  Why = "marked_remote"
	whyTaintedPost    Why = "marked_post"
)

// The values of Effects.AlwaysAsks.
const (
	WhyNoUndo     Why = "no_undo"
	WhyGitControl Why = "git_control"
)

// Sentence explains the reason to the user.
func (w Why) Sentence() string {
	const exposed = "This conversation has read outside content, which may be steering the model"
	return map[Why]string{
		whyAlways:         "This tool asks every time.",
		whyAskRule:        "A rule makes this ask every time.",
		whySensitive:      "A sensitive file asks every time.",
		whyControlFile:    exposed + ", and this changes a file that steers later runs or that Git runs.",
		whyWeakSandbox:    "The full sandbox does not work here, so commands ask. `ambit doctor` says how to fix it.",
		whyTaintedChanged: exposed + ", and it has changed files or run commands since. This command can send anything in the workspace away.",
		whyTaintedNetwork: exposed + ". This command can send anything in the workspace away.",
		whySends:          "This sends data away.",
		whyLinkLimit:      exposed + ", and has followed as many links as it may without asking.",
		whyComposedURL:    exposed + ". The model wrote this URL itself, so check that it carries none of your data.",
		whyPlantedLink:    exposed + ". This link is from a connected service, and a rule lets the model write without asking, so check that it carries none of your data.",
		whyPrivate:        "This address is on your machine or private network, and you did not type this URL. Check that opening it changes nothing there.",
		whyTaintedMemory:  exposed + ", and every later conversation will be told what the memory holds.",
		whyWholeMemory:    "This replaces the whole memory, which asks every time.",
		whyTaintedRemote:  exposed + ". Check that the arguments carry nothing that this server should not have.",
		whyTaintedPost:    exposed + ". Check who gets this, and that it holds nothing that they should not have.",
		WhyNoUndo:         "It has started, and waits before it changes or deletes what undo cannot save. If you allow that, this and any other such file are lost for good.",
		WhyGitControl:     "These changes can make Git run a program outside the sandbox, send your work elsewhere, or steer later runs, so they are applied only if you allow it.",
	}[w]
}
