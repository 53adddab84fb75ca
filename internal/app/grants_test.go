//go:build unix

package app

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ambit/internal/policy"
	"ambit/internal/testenv"
)

func TestGitIsRunOnlyForARepositoryThatCouldBeOffered(t *testing.T) {
	w := watch(t)
	program, err := exec.LookPath("git")
	must(t, err)
	bin := testenv.Dir(t, nil)
	log := filepath.Join(bin, "log")
	// A shell writes the script: while this process held it open, a child of another test could make it busy.
	must(t, exec.CommandContext(t.Context(), "sh", "-c", `printf '#!/bin/sh\n: >"%s"\nexec "%s" "$@"\n' "$2" "$3" >"$1" && chmod +x "$1"`, "sh", filepath.Join(bin, "git"), log, program).Run())
	top := testenv.Repo(t, map[string]string{".gitignore": "ignored/\n", "part/a": "a", "granted/a": "a", "ignored/a": "a"})
	must(t, w.SetTrust(t.Context(), top+"/granted", Trust{Approval: policy.ApproveAsk}))
	must(t, w.Store.AddGrant(t.Context(), top+"/granted", WriteDirGrant(top)))
	offering := &App{Store: w.Store, Home: w.Home, Environ: []string{"PATH=" + bin, "HOME=" + bin}}
	for dir, want := range map[string]struct {
		offer string
		git   bool
	}{
		testenv.Dir(t, nil): {}, top: {}, top + "/granted": {}, top + "/part": {top, true}, top + "/ignored": {"", true},
	} {
		offer := offering.RepositoryToOffer(t.Context(), dir)
		if ran := os.Remove(log) == nil; offer != want.offer || ran != want.git {
			t.Errorf("%s is offered %q, and Git ran: %v", dir, offer, ran)
		}
	}
}
