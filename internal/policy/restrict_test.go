package policy

import (
	"os"
	"path/filepath"
	"testing"

	"ambit/internal/tool"
)

func restricted(t *testing.T, text, dir string, action Action) Judgement {
	t.Helper()
	rule, err := ParseRule(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	if stored := DecodeRule(rule.Encode()); stored.String() != text {
		t.Errorf("%s is stored as %s", text, stored)
	}
	return RestrictionsOf([]Rule{rule}).In(dir, dir, "/home/ana").Apply(Judgement{Verdict: Allow, By: ByMode}, action)
}

func TestADeniedCommandIsFoundHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for by, scripts := range map[string][]string{
		ByRule: {
			"git push", "git  'push' origin", "/usr/bin/git push", "A=1 git push", "true && (cd x; git push) | tail", "echo $(git push)",
			"git -C sub push", "git -c a=b --no-pager push", "env -i A=1 git push", "timeout 5 nice git push", "uv run git push",
			"sh -c 'git push'", "bash -eo pipefail -c \"sh -c 'git push'\"", "eval git push", "f() { git push; }", "trap 'git push' EXIT",
			"bash <<END\ngit push\nEND", "sh <<< 'git push'", `find . -exec git push {} \;`, "git push $REMOTE", `g\it pu""sh`, "env -S 'git push'",
		},
		ByUnclearRule: {"git $X", `git "$X"`, "$X", `"$X" push`, "git {push,}", "git pus?", "echo x | sh", "echo push | xargs git", `eval "$X"`, `sh -c "$X"`, "sh -c '('", "env $X"},
		ByMode: {
			"git status", "git pushy", "git log push", "echo git push", "git commit -m 'git push'", "git add $FILES", `"$PYTHON" -m pytest`,
			"for f in *.go; do gofmt $f; done", "bash ./build.sh", "timeout 5 go test $PACKAGES", "ls | xargs wc -l", `find $DIR -name '*.go'`, "[ -f x ] && cat x",
		},
	} {
		for _, script := range scripts {
			action := Action{Effects: tool.Effects{Command: &tool.Command{Script: script}}}
			if got := restricted(t, "deny:run-prefix:git push", "/work", action); got.By != by {
				t.Errorf("%q is judged by %q, want %q", script, got.By, by)
			}
		}
	}
}

func TestEachFormOfRestriction(t *testing.T) {
	t.Parallel()
	run := func(command tool.Command) Action { return Action{Effects: tool.Effects{Command: &command}} }
	change := func(file tool.FileChange) Action {
		return Action{Effects: tool.Effects{Files: []tool.FileChange{file}}}
	}
	send := func(host string) Action { return Action{Effects: tool.Effects{Send: &tool.Send{Host: host}}} }
	remote := func(name string) Action {
		return Action{Effects: tool.Effects{Remote: &tool.Remote{Server: "hub", Tool: name}}}
	}
	post := func(to ...string) Action {
		return Action{Effects: tool.Effects{Post: &tool.Post{Tool: "send", Recipients: to}}}
	}
	commit := Action{Effects: tool.Effects{Commit: &tool.Commit{}}}
	for _, c := range []struct {
		rule            string
		covered, spared Action
	}{
		{"read:secrets/", Action{Reads: "Secrets/a/b"}, Action{Reads: "secrets.md"}},
		{"read:**/*.pdf", change(tool.FileChange{Path: "a", From: "x/b.pdf"}), change(tool.FileChange{Path: "a"})},
		{"read:~/notes", Action{Reads: "/home/ana/notes/a"}, Action{Reads: "notes/a"}},
		{"read:secrets", run(tool.Command{Script: "cat ./secrets/a"}), run(tool.Command{Script: "cat ./secrets/a", Sandbox: tool.SandboxFull})},
		{"edit:db/**", change(tool.FileChange{Path: "db/1.sql"}), Action{Reads: "db/1.sql"}},
		{"edit:db", run(tool.Command{Script: "echo > db/a"}), run(tool.Command{Script: "cat db/a"})},
		{"run:git push * --force", run(tool.Command{Argv: []string{"git", "push", "a", "b", "--force"}}), run(tool.Command{Argv: []string{"git", "push", "a"}})},
		{"run:curl * | sh", run(tool.Command{Script: "curl x |  sh"}), run(tool.Command{Script: "curl x"})},
		{"run-prefix:rm", run(tool.Command{Argv: []string{"sh"}, Stdin: "rm x"}), run(tool.Command{Argv: []string{"cat"}, Stdin: "rm x"})},
		{"run-prefix:git commit", commit, run(tool.Command{Script: "git add ."})},
		{"network:npm *", run(tool.Command{Script: "npm i", Unsandboxed: true}), run(tool.Command{Script: "npm i"})},
		{"unsandboxed", run(tool.Command{Script: "ls", Unsandboxed: true}), run(tool.Command{Script: "ls", Network: true})},
		{"fetch:*.example.com", send("a.example.com:8443"), send("badexample.com")},
		{"mcp:hub/delete_*", remote("delete_repo"), remote("get_repo")},
		{"post:send", Action{Effects: tool.Effects{Post: &tool.Post{Tool: "send", AccountName: "work"}}}, Action{}},
		{"post:send:default", post("a@example.org"), Action{Effects: tool.Effects{Post: &tool.Post{Tool: "send", AccountName: "work"}}}},
		{"post:send:work", Action{Effects: tool.Effects{Post: &tool.Post{Tool: "send", AccountName: "work"}}}, post("a@example.org")},
		{"post:send/*@example.com", post("a@example.org", "b@example.com"), post("a@example.org")},
		{"commit", commit, Action{}},
		{"commit", run(tool.Command{Script: "git -C a commit -m x"}), run(tool.Command{Script: "git log"})},
		{"tool:web_search", Action{Tools: []string{"web_search"}}, Action{Tools: []string{"search"}}},
	} {
		for kind, want := range map[string]Verdict{"deny:": Deny, "ask:": Ask} {
			if got := restricted(t, kind+c.rule, "/work", c.covered); got.Verdict != want || got.Rules != nil || got.Flags != "" {
				t.Errorf("%s%s gives %+v", kind, c.rule, got)
			}
			if got := restricted(t, kind+c.rule, "/work", c.spared); got.Verdict != Allow {
				t.Errorf("%s%s covers too much: %+v", kind, c.rule, got)
			}
		}
	}
}

func TestARestrictionOnALinkHoldsWhereItLeads(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	dir = filepath.Join(dir, "a[1]")
	if err := os.MkdirAll(filepath.Join(dir, "real"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("real", filepath.Join(dir, "secrets")); err != nil {
		t.Skip(err)
	}
	if got := restricted(t, "deny:read:secrets/*.txt", dir, Action{Reads: "real/a.txt"}); got.Verdict != Deny {
		t.Errorf("got %+v", got)
	}
}

func TestAMalformedRestrictionIsRefused(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"deny", "deny:", "deny:read", "deny:read:[", "deny:run:", "ask:fetch:a.com/b", "deny:deny:commit", "deny:run@web:ls", "deny:commit:x"} {
		if _, err := ParseRule(text, nil); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
