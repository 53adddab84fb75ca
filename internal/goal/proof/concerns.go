package proof

import (
	"cmp"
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
func (c Concern) String() string { return c.Message().Text }

// Message is String as a message.
func (c Concern) Message() *msg.Message {
	role := map[Role]*msg.Message{
		RoleTest:       msg.New("concern.test", "test"),
		RoleBuild:      msg.New("concern.build_script", "build script"),
		RoleSettings:   msg.New("concern.runner_setting", "runner setting"),
		RoleCheck:      msg.New("concern.check", "script of a check"),
		RoleDependency: msg.New("concern.dependency", "installed package"),
		RoleOther:      msg.New("concern.file", "file"),
	}[c.Role]
	change := map[string]*msg.Message{
		deleted:   msg.New("concern.deleted", "deleted"),
		changed:   msg.New("concern.changed", "changed"),
		added:     msg.New("concern.added", "added"),
		rewritten: msg.New("concern.rewritten", "rewritten during the checks"),
		created:   msg.New("concern.created", "created during the checks"),
	}[c.Change]
	parts := []*msg.Message{msg.New("concern.line", "{role} {change}: {path}", role, change, c.Path)}
	if c.Allowed {
		parts = append(parts, msg.New("concern.allowed", "(allowed)"))
	}
	if c.Note != "" {
		parts = append(parts, msg.New("concern.note", "({note})", msg.Beside(c.Note, c.NoteMsg)))
	}
	return msg.Join(" ", parts...)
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
