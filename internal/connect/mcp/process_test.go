//go:build unix

package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestAServerStartsOnlyWhenNeededAndIsThenShared(t *testing.T) {
	r := newRig(t)
	r.add("notes", r.child("plain"))
	if _, names := r.tools(); !slices.Equal(names, []string{"find_tools", "call_tool"}) {
		t.Errorf("before its first start: %v", names)
	}
	s := r.is("notes", Idle)
	r.must(r.m.Test(t.Context(), s))
	first := r.call(s, "started", "")
	if again := r.call(r.is("notes", Connected), "started", ""); again != first {
		t.Errorf("%s, then %s", first, again)
	}
	r.m.stop(s)
	r.tools()
	r.is("notes", Idle)
	result, effects := r.use("mcp__notes__echo", `{"text":"hi","n":12345678901234567890}`)
	if remote := effects.Remote; result.Text != "echo: hi" || !result.Outside || remote.Tool != "echo" || remote.Identity != s.Hash {
		t.Errorf("%+v, %+v", result, remote)
	}
	r.has(effects.Remote.Arguments, "12345678901234567890")
}

func TestNoisyAndOldServersWork(t *testing.T) {
	for _, kind := range []string{"noisy", "deaf", "touchy"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, func(c *Config) { c.ProbeTimeout = time.Second })
			r.has(r.call(r.add("s", r.child(kind)), "echo", "hi"), "echo: hi")
		})
	}
}

func TestAFailedStartShowsTheEndOfWhatWasPrinted(t *testing.T) {
	r := newRig(t)
	d := r.child("broken")
	d.Env = texts{"SERVICE_KEY": secret}
	r.has(r.call(r.add("s", d), "echo", ""), "ended with status 3")
	s := r.is("s", Failed)
	if r.has(s.Stderr, "fatal: bad key"); len(s.Stderr) > maxStderr {
		t.Errorf("%d bytes are shown", len(s.Stderr))
	}
	r.lacks(s.Stderr, secret)
	r.storedNowhere(secret)
	r.has(r.call(r.add("absent", Definition{Command: "npx -y something"}), "echo", ""), "not found", "go in args")
}

func TestDeadAndSlowServersDoNotHoldUpASearch(t *testing.T) {
	r := newRig(t, func(c *Config) { c.ProbeTimeout = 100 * time.Millisecond })
	r.must(r.m.Test(t.Context(), r.add("good", r.child("plain"))))
	r.add("slow", r.child("silent"))
	r.has(r.call(r.add("dead", r.child("broken")), "echo", ""), "status 3")
	result, _ := r.use("find_tools", `{"query":"repeat"}`)
	r.has(result.Text, "mcp__good__echo", "slow is still starting", "dead is unavailable")
	r.lacks(result.Text, "fatal")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.m.Test(ctx, r.is("slow", Starting)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAStartIsBounded(t *testing.T) {
	r := newRig(t, func(c *Config) { c.StartTimeout = 200 * time.Millisecond })
	r.has(r.call(r.add("slow", r.child("silent")), "echo", ""), "did not answer within 200ms")
	r.is("slow", Failed)
}

func TestACallThatHangsOrCrashesIsReportedAndLaterOnesWork(t *testing.T) {
	r := newRig(t)
	d := r.child("plain")
	d.TimeoutSeconds = 1
	s := r.add("s", d)
	first := r.call(s, "started", "")
	r.has(r.call(s, "hang", ""), "did not answer within 1s", "may have been carried out")
	r.has(r.call(s, "nothing", ""), "answered with an error")
	r.has(r.call(s, "started", ""), first)
	r.has(r.call(s, "exit", ""), "status 7", "may have been carried out")
	r.is("s", Failed)
	r.has(r.call(s, "echo", "back"), "echo: back")
	r.is("s", Connected)
}

func TestResultsAreBoundedAndOnlySoundImagesPass(t *testing.T) {
	r := newRig(t)
	s := r.add("s", r.child("plain"))
	long := r.call(s, "flood", "a")
	if r.has(long[max(0, len(long)-100):], "Cut at 48 KB of 1024 KB"); len(long) > maxText+100 {
		t.Errorf("%d bytes", len(long))
	}
	result, err := r.m.Call(t.Context(), s, "media", withText(""), redact.New(nil))
	r.must(err)
	r.has(result.Text, "[image, 3x2]", "image of 12 B, which cannot", "audio of 4 B", "[resource notes://a] A", "note B", `{"count":2}`)
	if len(result.Images) != 1 || result.Images[0].MediaType != "image/png" {
		t.Errorf("%+v", result.Images)
	}
}

func TestAChangedOfferIsLearned(t *testing.T) {
	r := newRig(t)
	s := r.add("s", r.child("plain"))
	r.call(s, "grow", "shout")
	r.until(func() bool { _, names := r.tools(); return slices.Contains(names, "mcp__s__shout") })
}

func TestAServerGetsOnlyTheVariablesThatItNames(t *testing.T) {
	for _, unsandboxed := range []bool{false, true} {
		t.Run(fmt.Sprint("unsandboxed ", unsandboxed), func(t *testing.T) {
			r := newRig(t)
			d := r.child("plain")
			d.Unsandboxed, d.Env = unsandboxed, texts{"PLACE": "${CITY}/${STREET:-Main}", "OWN": secret, "LEVEL": "production", "FROM_VAULT": "${PIN}"}
			s := r.declare(d, true)
			r.has(r.call(s, "env", ""), "${PIN} is not set", "ambit mcp secret s PIN")
			r.must(r.m.SetVariable(t.Context(), s, "PIN", "a saved phrase\n"))
			env := r.call(s, "env", "")
			r.has(env, "PLACE=Oslo/Main", "OWN=", "LEVEL=production", "FROM_VAULT=")
			r.lacks(env, "VENDOR_KEY", "AMBIT_", secret, "saved phrase")
			r.storedNowhere("saved phrase")
		})
	}
}

func TestTheSandboxOpensWhatTheDefinitionNames(t *testing.T) {
	r := newRig(t)
	named := testenv.Dir(t, texts{".env": "A=hidden", "AGENTS.md": "rules", ".git/config": "c"})
	granted, other := testenv.Dir(t, texts{"a": "granted"}), testenv.Dir(t, texts{"a": "private"})
	testenv.Write(t, r.dir, texts{"main.go": "package main", ".env": "B=hidden"})
	d := r.child("plain", named)
	d.Grants = []string{"folder:" + granted}
	s := r.add("s", d)
	if r.m.level(t.Context(), s) != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox")
	}
	r.has(r.call(s, "read", "main.go"), "package main")
	r.has(r.call(s, "read", filepath.Join(granted, "a")), `"granted"`)
	r.has(r.call(s, "write", filepath.Join(named, "new")), "wrote: <nil>")
	r.has(testenv.Read(t, named, "new"), "by the server")
	for _, path := range []string{".env", filepath.Join(named, ".env"), filepath.Join(other, "a")} {
		r.has(r.call(s, "read", path), `read ""`)
	}
	for _, path := range []string{"main.go", filepath.Join(granted, "a"), filepath.Join(named, "AGENTS.md"), filepath.Join(named, ".git/config")} {
		r.lacks(r.call(s, "write", path), "<nil>")
	}
	_, effects := r.use("mcp__s__echo", "{}")
	r.has(strings.Join(effects.Warnings, ""), "can change files in "+named, "undo")

	r.has(r.call(r.add("here", r.child("plain", ".")), "write", "main.go"), "wrote: <nil>")
	d.Unsandboxed = true
	s = r.add("s", d)
	r.has(r.call(s, "read", filepath.Join(other, "a")), "private")
	r.has(strings.Join(msg.Texts(r.m.Warnings(t.Context(), s)), ""), "outside the sandbox")
}

func TestAFolderOfProjectsCanBeChangedLessWhatGitOrARunWouldFollow(t *testing.T) {
	r := newRig(t)
	above := testenv.Dir(t, texts{"app/.git/hooks/pre-commit": "", "app/docs/AGENTS.md": "rules", "app/.env": "A=hidden", "lib/.git/config": "c"})
	link := filepath.Join(testenv.Dir(t, nil), "projects")
	r.must(os.Symlink(above, link))
	r.dir = filepath.Join(above, "app")
	r.must(r.m.config.Store.SaveTrust(t.Context(), store.Trust{Workspace: r.dir, Approval: "ask"}))
	for _, named := range []string{above, link} {
		s := r.add("s", r.child("plain", named))
		if r.m.level(t.Context(), s) != tool.SandboxFull {
			testenv.Missing(t, "the full sandbox")
		}
		r.has(r.call(s, "write", "docs/new.md"), "wrote: <nil>")
		r.has(r.call(s, "read", ".env"), `read ""`)
		for _, path := range []string{".git/hooks/pre-commit", "docs/AGENTS.md", "../lib/.git/config"} {
			r.has(r.call(s, "write", path), "read-only")
		}
	}
}

func TestTheWorkspaceAndTheHomeFolderAreFilledIn(t *testing.T) {
	r := newRig(t, func(c *Config) { c.Environ = []string{"HOME=/home/me", "PWD=/elsewhere"} })
	s := r.declare(Definition{Command: "~/bin/x", Args: []string{"${workspaceFolder}", "${PWD}/docs", "--root=~/notes", "a~/b"}}, true)
	d, _, err := r.m.resolve(t.Context(), s)
	if want := []string{r.dir, r.dir + "/docs", "--root=/home/me/notes", "a~/b"}; err != nil || d.Command != "/home/me/bin/x" || !slices.Equal(d.Args, want) {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestADeclaredServerRunsOnlyWhileItsContentIsTrusted(t *testing.T) {
	r := newRig(t)
	s := r.declare(r.child("plain"), false)
	if _, names := r.tools(); len(names) > 0 || !errors.Is(r.m.Test(t.Context(), s), ErrUntrusted) {
		t.Fatalf("before trust: %v", names)
	}
	s = r.declare(r.child("plain"), true)
	r.has(r.call(s, "echo", "hi"), "echo: hi")
	running := r.m.instances[s.instanceKey()]

	changed := r.declare(r.child("plain", "--more"), false)
	<-running.gone
	r.has(r.call(s, "echo", "hi"), "not trusted")
	if err := r.m.Trust(t.Context(), changed, s.Hash); !errors.Is(err, ErrChanged) {
		t.Errorf("trusted by the old hash: %v", err)
	}
	r.must(r.m.Trust(t.Context(), changed, changed.Hash))
	r.has(r.call(s, "echo", "hi"), "redefined")
	r.must(r.m.config.Store.RevokeTrust(t.Context(), r.dir))
	r.has(r.call(changed, "echo", "hi"), "there is no MCP server")
}

func TestPromptsTakeArgumentsAndAreOutsideContent(t *testing.T) {
	r := newRig(t)
	s := r.add("s", r.child("plain"))
	r.must(r.m.Test(t.Context(), s))
	prompt := r.m.Catalog(t.Context(), s).Prompts[0]
	for arguments, want := range (texts{
		`"New York" train`: "to New York by train", "by=sea Oslo": "to Oslo by sea", "Rome": "to Rome by", "": "needs to. It takes: to=… [by=…]", "a b c": "too many",
	}) {
		message, err := r.m.Expand(t.Context(), s, prompt, arguments)
		if err != nil {
			r.has(err.Error(), want)
			continue
		}
		r.has(message.Attachments[0].Text, want)
		if r.lacks(message.Text, "Plan a trip"); !message.Attachments[0].Outside {
			t.Error("it is not outside content")
		}
	}
}
