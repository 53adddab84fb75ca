package sandbox

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"ambit/internal/proc"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

// withBubblewrap puts a stand-in first on PATH.
func (r *rig) withBubblewrap(dir, script string) {
	testenv.Write(r, r.root, map[string]string{dir + "/bwrap": "#!/bin/sh\n" + script})
	if err := os.Chmod(r.path(dir+"/bwrap"), 0o755); err != nil {
		r.Fatal(err)
	}
	r.setenv("PATH=" + r.path(dir) + ":" + os.Getenv("PATH"))
}

func (r *rig) levelIs(want tool.Sandbox, why string) {
	r.Helper()
	if level, got, err := r.sandbox().Level(r.Context()); level != want || !strings.Contains(got.Error(), why) || err != nil {
		r.Errorf("got %s (%s), %v; want %s (%s)", level, got, err, want, why)
	}
}

func TestBestLevelThatWorksIsChosenAndExplained(t *testing.T) {
	t.Parallel()
	newRig(t, full).sandbox()
	newRig(t, setting{}).levelIs(tool.SandboxFull, "")

	r := newRig(t, setting{})
	r.withBubblewrap("bin", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	r.levelIs(tool.SandboxReduced, "uid map")
	r.stops(`cat ~/notes.txt`)

	r = newRig(t, setting{abi: 1})
	r.levelIs(tool.SandboxReduced, "Landlock is too old")
	r.stops(`cat ~/notes.txt`)

	r = newRig(t, setting{abi: 1})
	r.setenv("PATH=/nowhere")
	r.levelIs(tool.SandboxOff, "bwrap is not installed")
}

func TestProgramsInTheWorkspaceAreNeverRunUnconfined(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	r.withBubblewrap("work/bin", ": >"+r.path("ran"))
	testenv.Write(t, r.home, map[string]string{".gitconfig": "[user]\nname = test\n"})
	if err := os.Link(r.path("work/bin/bwrap"), r.path("work/bin/git")); err != nil {
		t.Fatal(err)
	}
	r.allows(`true`)
	r.equal(exists(r.path("ran")), false)
}

func TestLevelAskedForByNameNeverFallsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	r.setenv("PATH=/nowhere")
	s := New(r.config)
	defer s.Close()
	if _, err := s.Start(t.Context(), r.command(`: >ran`)); err == nil || !strings.Contains(err.Error(), "ambit doctor") || exists(r.path("work/ran")) {
		t.Fatalf("got %v, want a refusal", err)
	}
}

func TestSelfTestNoticesAnOpenSandbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	open := r.sandbox().backends()[0]
	launch := open.launch
	open.launch = func(job *job, stdio []*os.File) (proc.Tree, error) {
		job.layout.rules[job.private.path] = rule{path: job.private.path, access: ReadOnly}
		return launch(job, stdio)
	}
	if _, err := r.sandbox().selfTest(t.Context(), open); err == nil || !strings.Contains(err.Error(), "could be opened") {
		t.Fatalf("got %v", err)
	}
}

func TestCancelledSelfTestIsNotRemembered(t *testing.T) {
	t.Parallel()
	newRig(t, full).sandbox()
	s := New(newRig(t, setting{}).config)
	defer s.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := s.Level(ctx); err == nil {
		t.Fatal("a cancelled self-test gave a level")
	}
	if level, why, err := s.Level(t.Context()); level != tool.SandboxFull {
		t.Fatal(level, why, err)
	}
}

func TestDiagnoseGivesTheCommandThatMends(t *testing.T) {
	t.Parallel()
	r := newRig(t, reduced)
	r.sandbox()
	r.setenv("PATH=/nowhere")
	findings := Diagnose(t.Context(), r.config)
	if first := findings[0]; first.OK || !strings.HasSuffix(first.Fix.Error(), "install bubblewrap") {
		t.Errorf("got %+v", first)
	}
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.OK && strings.Contains(f.Name.Text, "reduced") }) {
		t.Errorf("got %+v, want the reduced level to work", findings)
	}
}
