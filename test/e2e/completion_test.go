//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

// offers returns the lines that a shell gets for the last of the words, less the closing directive.
func (u *user) offers(words ...string) []string {
	u.Helper()
	lines := strings.Split(u.ambit(append([]string{"__complete"}, words...)...).want(0).stdout, "\n")
	return lines[:len(lines)-2]
}

func (u *user) wantOffers(line string, want ...string) {
	u.Helper()
	if got := u.offers(strings.Split(line, " ")...); !slices.Equal(got, want) {
		u.Errorf("after %q, offered %q, want %q", line, got, want)
	}
}

// firstID returns the ID in the first row of a table.
func (o outcome) firstID() string {
	_, rows, _ := strings.Cut(o.want(0).stdout, "\n")
	id, _, _ := strings.Cut(rows, " ")
	return id
}

func TestCompletionKnowsConversationsAndRunsByTheirTitles(t *testing.T) {
	u := newUser(t, files{"sub/a.txt": "a"}, calls(write("b.txt", "b")), say("done"), say("apart"))
	u.run("--trust", "--approve", "edits", "add \x1b]0;x\a b\u202e").want(0)
	conversation, run := u.ambit("history").firstID(), u.ambit("changes").firstID()
	const title = "\t" + `add \x1b]0;x\x07 b\u202e`
	root := u.dir
	u.dir = filepath.Join(root, "sub")
	for _, line := range []string{"run --resume ", "history show ", "history export ", "audit "} {
		u.wantOffers(line, "last"+title, conversation+title)
	}
	u.wantOffers("audit last ")
	u.wantOffers("undo ", run+title)
	u.wantOffers("redo ")
	u.ambit("undo").want(0)
	u.wantOffers("undo ")
	u.wantOffers("redo ", run+title)
	u.wantOffers("changes ", run+title)

	u.dir = testenv.Dir(t, nil)
	u.wantOffers("history show ", conversation+title)
	u.wantOffers("changes ")
	u.wantOffers("changes --workspace "+root+" ", run+title)

	u.dir = root
	u.wantOffers("worktree diff ")
	u.run("--worktree", "try it").want(0)
	u.wantOffers("worktree discard ", u.ambit("history").firstID()+"\ttry it")
}

func TestCompletionKnowsGoalsInEverySubcommand(t *testing.T) {
	u := newUser(t, project())
	u.goal("--detach", "--check", "sh run.sh", "Find the answer")
	id := u.ambit("goal", "list").firstID()
	offered := u.offers("goal", "run", "--resume", id[:6])
	if len(offered) != 1 || !strings.HasPrefix(offered[0], id+"\t") || !strings.HasSuffix(offered[0], ": Find the answer") {
		t.Fatalf("offered %q for the goal %s", offered, id)
	}
	u.wantOffers("run --resume ")
	u.wantOffers("history show "+id[:6], id+"\tFind the answer")
	for _, line := range u.offers("goal", "") {
		if name, _, _ := strings.Cut(line, "\t"); name != "run" && name != "list" {
			u.wantOffers("goal "+name+" "+id[:6], offered...)
		}
	}
}

func TestCompletionKnowsModelsWithoutARequestAPassphraseOrANewFolder(t *testing.T) {
	u := newUser(t, nil)
	os.Remove(u.home)
	contains(t, strings.Join(u.offers("run", "--provider", "anthropic", "--model", "claude-"), " "), "claude-sonnet")
	u.wantOffers("run --provider openr", "openrouter\thttps://openrouter.ai/api/v1")
	for _, line := range []string{"run --resume ", "undo ", "goal show ", "worktree diff ", "provider remove "} {
		u.wantOffers(line)
	}
	if _, err := os.Stat(u.home); err == nil {
		t.Fatal("completion made the data folder")
	}

	u.withVault("open sesame")
	u.pipe(dummyKey, u.addArgs("--model", modeltest.Model)...).want(0)
	u.unset("AMBIT_PASSPHRASE")
	u.env = append(u.env, "AMBIT_PASSPHRASE_COMMAND=touch "+filepath.Join(u.dir, "asked"))
	records, err := store.Open(t.Context(), u.home)
	if err != nil {
		t.Fatal(err)
	}
	defer records.Close()
	listed := []llm.ModelInfo{{ID: "org/big:8b", ContextWindow: 1}, {ID: "$(reboot)", ContextWindow: 1}, {ID: "a\nb", ContextWindow: 1}}
	if err := records.SaveModelInfo(t.Context(), u.model.URL(u.protocol), listed); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"run --model ", "goal run --provider work --model ", "provider add work --model ", "price show work "} {
		u.wantOffers(line, modeltest.Model, "org/big:8b")
	}
	u.wantOffers("provider default ", "work\t"+modeltest.Model)
	u.wantOffers("automation add --provider w", "work\t"+modeltest.Model)
	contains(t, strings.Join(u.offers("run", "--provider", "openai", "--model", ""), " "), "gpt-")
	if _, err := os.Stat(filepath.Join(u.dir, "asked")); err == nil {
		t.Error("completion ran the passphrase command")
	}
}

func TestInstallingSaysWhatToAddToPath(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t, nil)
	installed, other := filepath.Join(dir, "my $bin"), filepath.Join(dir, "other")
	for _, folder := range []string{installed, other} {
		testenv.Write(t, folder, files{"ambit": "#!/bin/sh\necho \"$0\"\n"})
		if err := os.Chmod(filepath.Join(folder, "ambit"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	shell := func(path, script string) string {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script, installed)
		cmd.Env = []string{"PATH=" + path + ":/usr/bin:/bin", "SHELL=/bin/zsh"}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	const advise = `../../packaging/path-advice "$0"`
	if said := shell(installed+"/", advise); said != "" {
		t.Errorf("with the folder on PATH, it said %q", said)
	}
	advice := shell(other, advise)
	contains(t, advice, "another ambit first: "+other, "~/.zshrc")
	_, line, _ := strings.Cut(advice, "terminal:")
	contains(t, shell(other, line+"command -v ambit"), installed+"/ambit")
}
