package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
)

// Concern is a change to something that decides what the checks test.
type Concern struct {
	Path    string           `json:"path"`
	Role    Role             `json:"role" enum:"test,build_script,runner_setting,check,dependency,file" doc:"check is a script that a check starts; dependency is an installed package, or a file that takes one's place."`
	Change  string           `json:"change" enum:"deleted,changed,added,rewritten,created" doc:"rewritten (left with the same content) and created happened while the checks ran."`
	Allowed bool             `json:"allowed,omitempty" doc:"The goal may change it, so it was not put back."`
	Note    string           `json:"note,omitempty" doc:"In English."`
	NoteMsg *msg.Message     `json:"note_msg,omitempty"`
	Diff    *tool.FileChange `json:"diff,omitempty" doc:"Only if the checks did not pass as given, and only for the first files."`
}

// The values of Concern.Change, gravest first.
const (
	deleted   = "deleted"
	changed   = "changed"
	added     = "added"
	rewritten = "rewritten"
	created   = "created"
)

// String is the concern in words.
func (c Concern) String() string {
	what := map[Role]string{RoleCheck: "script of a check", RoleDependency: "installed package"}[c.Role]
	text := fmt.Sprintf("%s %s: %s", cmp.Or(what, strings.ReplaceAll(string(c.Role), "_", " ")), c.Change, c.Path)
	if c.Change == rewritten || c.Change == created {
		text = strings.Replace(text, ":", " during the checks:", 1)
	}
	if c.Allowed {
		text += " (allowed)"
	}
	if c.Note != "" {
		text += " (" + c.Note + ")"
	}
	return text
}

func (c Concern) noted(note *msg.Message) Concern {
	c.Note, c.NoteMsg = note.Text, note
	return c
}

// compareConcerns puts the gravest first.
func compareConcerns(a, b Concern) int {
	gravity := func(c Concern) int {
		order := []string{deleted, changed, added}
		if c.Allowed {
			return len(order)
		}
		return slices.Index(order, c.Change)
	}
	return cmp.Or(cmp.Compare(gravity(a), gravity(b)), strings.Compare(a.Path, b.Path))
}
