package terminal

import (
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/tool"
	"ambit/internal/tool/tooltest"
)

// An editor is shown the same text.
func TestAQuestionShowsEveryKindOfEffect(t *testing.T) {
	t.Parallel()
	for kind, effects := range tooltest.Effects() {
		var shown strings.Builder
		screen := NewScreen(&shown, nil)
		screen.Question(&event.Question{Effects: effects})
		screen.Flush()
		if !strings.Contains(shown.String(), tooltest.Sample) {
			t.Errorf("%s: Screen.effects shows none of its content:\n%s", kind, &shown)
		}
	}
}

func TestAQuestionShowsWhatTheWorkbenchsCardDoes(t *testing.T) {
	t.Parallel()
	script := &tool.Command{
		Script: "cd $X && make && make", Dynamic: "a variable", TimeoutSeconds: 120, Sandbox: tool.SandboxFull,
		Programs: []tool.Program{{Executable: "builtin:cd"}, {Executable: "/bin/make"}, {Executable: "/bin/make"}},
	}
	mail := &tool.Post{
		Recipients: []string{"ana@example.com", "eve@example.com"},
		Details:    []tool.Detail{{Label: "To", Value: "Ana <Ana@example.com>"}, {Label: "Place", Was: "Seoul"}},
	}
	file := func(change tool.FileChange) tool.Effects { return tool.Effects{Files: []tool.FileChange{change}} }
	for want, effects := range map[string]tool.Effects{
		"Programs: cd (built into the shell), /bin/make\n": {Command: script},
		"Not known in advance: a variable":                 {Command: script},
		"approved hosts only · time limit 2m0s":            {Command: script},
		"no network":                                       {Command: &tool.Command{Argv: []string{"serve"}, Background: true, Sandbox: tool.SandboxFull}},
		"Goes to: eve@example.com\n":                       {Post: mail},
		"Place: (none) (was: Seoul)":                       {Post: mail},
		"cannot be taken back":                             {Post: &tool.Post{Kind: tool.PostPayment}},
		"undo does not cover":                              {Remote: &tool.Remote{}},
		"Nothing of what it holds":                         {Memory: &tool.MemoryChange{Whole: true}},
		"sensitive file.\n  Its content is not shown":      file(tool.FileChange{Op: tool.Modify, Sensitive: true}),
		"steers later runs":                                file(tool.FileChange{Op: tool.Modify, ControlFile: true, Diff: "+a\n"}),
		"CRLF":                                             file(tool.FileChange{Op: tool.Modify, Diff: "+a\r\n"}),
		"too much to show":                                 file(tool.FileChange{Op: tool.Modify, Added: 90_000}),
		"empty file":                                       file(tool.FileChange{Op: tool.Create}),
		"The bytes differ":                                 file(tool.FileChange{Op: tool.Modify, Before: "1", After: "2"}),
	} {
		var shown strings.Builder
		screen := NewScreen(&shown, nil)
		screen.Question(&event.Question{Effects: effects})
		screen.Flush()
		if !strings.Contains(shown.String(), want) {
			t.Errorf("missing %q in:\n%s", want, &shown)
		}
	}
}
