package extension

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnotherAgentsEntriesBecomeRestrictions(t *testing.T) {
	t.Parallel()
	l := &Library{Roots: Roots{Tools: map[string]string{"Bash": "run_command", "Read": "read_file", "Edit": "edit_file", "WebFetch": "web_fetch", "Agent": "delegate"}}}
	own, home := File{Scope: ScopeWorkspace, Path: ".claude/settings.json"}, File{Scope: ScopeHome, Path: "/home/ana/.claude/settings.json"}
	for _, c := range []struct {
		file        File
		entry, want string
		unsupported bool
	}{
		{own, "Bash", "tool:run_command", false},
		{own, "Bash(*)", "tool:run_command", false},
		{own, "Bash(npm run  test:*)", "run:npm run test *", false},
		{own, `Bash(git commit -m "*")`, "run:git commit -m *", false},
		{own, "Bash(curl http://a.example/:*)", "run:curl http://a.example/*", false},
		{own, "Read(.env)", "read:**/.env", false},
		{own, "Read(secrets/**)", "read:**/secrets", false},
		{own, "Read(./.env.*)", "read:./.env.*", false},
		{own, "Read(//etc/passwd)", "read:/etc/passwd", false},
		{own, "Read(~/notes/**)", "read:~/notes/**", false},
		{own, "Edit(/docs/**)", "edit:./docs/**", false},
		{home, "Edit(/docs/**)", "edit:/home/ana/.claude/docs/**", false},
		{own, "WebFetch(domain:*.Example.com)", "fetch:*.example.com", false},
		{own, "mcp__hub", "mcp:hub/*", false},
		{own, "mcp__hub__delete_repo", "mcp:hub/delete_repo", false},
		{own, "Agent(Explore)", "tool:delegate", true},
		{own, "Bash(run_in_background:true)", "tool:run_command", true},
		{own, "Bash(rm *", "tool:run_command", true},
		{own, "WebFetch(example.com)", "tool:web_fetch", true},
		{own, "NotebookEdit", "", true},
	} {
		restrictions, err := l.translate(c.file, c.entry)
		var texts []string
		for _, r := range restrictions {
			texts = append(texts, fmt.Sprintf("%s:%s", r.Kind, r.Pattern))
		}
		if got := strings.Join(texts, ""); got != c.want || (err != nil) != c.unsupported {
			t.Errorf("%s gives %q and %v, want %q", c.entry, got, err, c.want)
		}
	}
}
