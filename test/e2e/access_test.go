//go:build unix

package e2e

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func TestAKeyThatNeedsAWorkspaceNamesTheCureAndEachCureWorks(t *testing.T) {
	const id = "wrkspc_0123456789"
	u := newUser(t, nil, say("by flag"), say("by variable"))
	u.protocol = "anthropic"
	u.model.RequireWorkspace(id)
	refused := u.run("--trust", "hi").want(1, "ANTHROPIC_WORKSPACE_ID", "--header 'anthropic-workspace-id: ID'")
	lacks(t, refused.stderr, "model's name")
	u.run("--header", "anthropic-workspace-id: "+id, "hi").want(0, "by flag")
	u.run("--header", "Host: example.com", "hi").want(2, "Host cannot be set")
	u.env = append(u.env, "ANTHROPIC_WORKSPACE_ID="+id, "ANTHROPIC_BASE_URL="+u.model.URL("anthropic"))
	u.run("hi").want(0, "by variable")
	u.storedNowhere(id)
}

func TestASavedHeaderIsSentAndHiddenEverywhereElse(t *testing.T) {
	const secret = "gate0way0value0123"
	u := newUser(t, files{"notes.txt": "it is " + secret + "\n"}, calls(read("notes.txt")), turn{Status: http.StatusForbidden, Error: "bad " + secret})
	add := u.addArgs("--model", modeltest.Model, "--no-key", "--header", "X-Gateway")
	u.withVault("a long passphrase")
	u.pipe("Bearer "+secret+"\n", add...).want(0)
	listed := u.ambit("provider", "list").want(0, "X-Gateway")
	failed := u.ambit("run", "--trust", "read the notes").want(1, "bad [key]")
	if got := u.lastRequest().Header.Get("X-Gateway"); got != "Bearer "+secret {
		t.Errorf("the header was %q", got)
	}
	lacks(t, listed.stdout+failed.stderr+string(u.lastRequest().Body), secret)
	u.storedNowhere(secret)
	u.ambit("provider", "remove", "work").want(0)
	u.ambit("doctor").want(0, "0 secrets")
}

func TestATokenThatIsRenewedInTheMidstOfARunIsMaskedAtOnce(t *testing.T) {
	const first, second = "first0short0lived0", "second0short0lived0"
	u := newUser(t, files{"leak.txt": "it is " + second + "\n"})
	issued := filepath.Join(testenv.Dir(t, files{"token": first}), "token")
	u.model.RequireKey(first)
	u.model.Add(turn{Do: func(request) turn {
		u.model.RequireKey(second)
		if err := os.WriteFile(issued, []byte(second), 0o600); err != nil {
			t.Error(err)
		}
		return calls(read("missing.txt"))
	}}, calls(read("leak.txt")), say("done"))
	u.run("--trust", "--key-command", "cat "+issued, "look").want(0, "done")
	u.results("does not exist", "it is [")
	u.storedNowhere(second)

	u.model.RequireKey("neither")
	before := len(u.model.Requests())
	lacks(t, u.run("--key-command", "sh -c 'echo short0lived0$$'", "hi").want(1, "even after it was renewed").stderr, "short0lived0")
	if tries := len(u.model.Requests()) - before; tries != 2 {
		t.Errorf("a refused token took %d requests", tries)
	}
}

func TestVertexRunsGeminiAndClaudeWithASavedKeyCommand(t *testing.T) {
	u := newUser(t, files{"a.txt": "text\n"})
	u.unset("AMBIT_API_KEY")
	u.withVault("a long passphrase")
	u.model.RequireKey(dummyKey)
	u.ambit("provider", "add", "vertex", "--project", "p", "--region", "global").want(2, "--key-command")
	for name, publisher := range map[string]string{"vertex": "google", "vertex-claude": "anthropic"} {
		u.model.Add(calls(read("a.txt")), say("from "+publisher))
		u.ambit("provider", "add", name, "--base-url", u.model.Vertex(publisher), "--model", "m@20260101", "--key-command", "echo "+dummyKey).want(0)
		u.ambit("run", "--trust", "--provider", name, "hi").want(0, "from "+publisher)
	}
	u.ambit("provider", "list").want(0, "from a command")
	u.storedNowhere(dummyKey)
}

func TestAChatGPTPlanIsSignedInToUsedAndSignedOutOf(t *testing.T) {
	limit := turn{Status: http.StatusTooManyRequests, Code: "subscription_sharing_usage_limit_exceeded", Error: "limit reached"}
	u := newUser(t, files{"a.txt": "text\n"}, calls(read("a.txt")), say("on the plan"), limit)
	u.unset("AMBIT_API_KEY")
	u.withVault("a long passphrase")
	accounts := u.model.Accounts()
	add := u.command("provider", "add", "chatgpt", "--base-url", accounts.ChatGPT, "--model", modeltest.Model)
	printed, _ := add.StdoutPipe()
	if err := add.Start(); err != nil {
		t.Fatal(err)
	}
	link, _ := bufio.NewReader(printed).ReadString('\n')
	visit, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.TrimSpace(link), nil)
	page, err := http.DefaultClient.Do(visit)
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	if err := add.Wait(); err != nil {
		t.Fatal(err)
	}

	accounts.Change(func(s *modeltest.AccountState) { s.Access = "expired" })
	u.ambit("run", "--trust", "hi").want(0, "on the plan")
	u.eachRequestExtendsTheLast()
	contains(t, strings.Join(u.lastRequest().Tools, " "), "read_file")
	u.ambit("run", "again").want(1, "chatgpt.com/settings/usage")
	u.storedNowhere(accounts.State().Access)
	u.storedNowhere(accounts.State().Refresh)
	u.ambit("provider", "remove", "chatgpt").want(0)
	if accounts.State().Refresh != "" {
		t.Error("the sign-in was not revoked")
	}
}
