package policy

import (
	"path"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// unprotected asks in every approval mode, unless a rule names each place.
func (s State) unprotected(places []tool.Unprotected) Judgement {
	var needs []need
	for _, place := range places {
		needs = append(needs, need{Rule: Rule{Kind: KindNoUndo, Pattern: path.Clean(place.Path)}})
	}
	judgement := byRules(s.Rules, needs)
	judgement.Remembered, judgement.Rules = judgement.Rules, nil
	return judgement
}

// withUnprotected joins the question about unprotected files to one that the action asks anyway.
func (s State) withUnprotected(judgement Judgement, places []tool.Unprotected) Judgement {
	if judgement.Verdict != Ask || len(judgement.Remembered) > 0 {
		return judgement
	}
	own := s.unprotected(places)
	judgement.Remembered = own.Remembered
	return judgement.alsoNeeding(own)
}

// parsePlace reads the path of a file or folder. It takes data/** for data, as an edit rule would be written.
func parsePlace(text string) (string, error) {
	place := path.Clean(text)
	if path.Base(place) == "**" {
		place = path.Dir(place)
	}
	if place == "/" || within(place, "..") || strings.Contains(place, "*") {
		return "", msg.New("rule.no_place", "it needs a file or folder relative to the workspace, without wildcards, such as data")
	}
	return place, nil
}

// within says that a clean path is the place, or lies in it.
func within(rel, place string) bool {
	return place == "." || rel == place || strings.HasPrefix(rel, place+"/")
}
