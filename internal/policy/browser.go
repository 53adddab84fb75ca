package policy

import "ambit/internal/tool"

// browser judges a use of the browser. A local page can make the conversation's own servers do what a sandboxed
// command could. Whatever an outside page is given, its scripts can keep, and send at their next chance.
func (s State) browser(use *tool.BrowserUse) Judgement {
	switch {
	case use.Host != "" && use.Input != "":
		return Judgement{Verdict: Ask, Why: whySends}
	case !drivesLocalPage(use):
		return Judgement{Verdict: Allow, By: ByRead} // opening an outside page is a Send too
	}
	judgement := byRules(s.Rules, []need{{Rule: Rule{Kind: KindBrowser}}})
	if judgement.Verdict != Allow && s.Approval == ApproveAuto {
		return Judgement{Verdict: Allow, By: ByMode, Detail: string(s.Approval)}
	}
	return judgement
}

func drivesLocalPage(use *tool.BrowserUse) bool {
	return use != nil && use.Host == "" && (use.Opens || use.Input != "")
}
