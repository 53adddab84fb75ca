package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestReadOnlyPathCannotBeChangedMovedOrReplaced(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		testenv.Write(t, r.workspace, map[string]string{"tools/git/hooks/pre-commit": "hook", ".mcp.json": "{}"})
		r.guard.ReadOnly = beneath(r.workspace, "tools/git/hooks .mcp.json")
		r.allows(`cat .mcp.json tools/git/hooks/pre-commit && touch tools/git/other && mv tools/git/other tools/`)
		r.stops(`echo x >>.mcp.json`, `chmod +x .mcp.json`, `touch tools/git/hooks/post-commit`, `ln .mcp.json alias`,
			`mv tools moved && mv moved tools`, `mv tools/git tools/moved && mv tools/moved tools/git`,
			`echo x >new && mv new .mcp.json`, `rm .mcp.json`)
	})
}

func TestHiddenPathLooksEmptyAndStaysPut(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		testenv.Write(t, r.workspace, map[string]string{"app/.env": "KEY=hush", ".aws/credentials": "hush"})
		r.guard.Hidden = beneath(r.workspace, "app/.env .aws .aws/credentials vanished")
		r.equal(r.allows(`cat app/.env; ls -A .aws; cp -r app copy`), "")
		r.stops(`grep -r hush .`, `echo x >>app/.env`, `touch .aws/new`, `mv app ignored`)
		r.equal(exists(r.path("work/vanished")), false)
	})
}

func TestAbsentProtectedPathLeavesNoStub(t *testing.T) {
	at(t, confined, func(_ *testing.T, r *rig) {
		r.guard.ReadOnly = beneath(r.workspace, ".assistant .mcp.json tools/hooks")
		got := r.run(r.command(`ls -A; mkdir tools`))
		r.equal(got.output, "main.txt\n")
		r.equal(r.sandbox().watchlist(got.layout).QuarantineNew("ls", nil), []Quarantined{})
	})
}

func TestWhatIsCreatedAtAProtectedPathIsQuarantined(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		r.guard.ReadOnly = beneath(r.workspace, ".assistant locked/hooks linked/hooks")
		got := r.run(r.command(`mkdir -p .assistant locked/hooks "$TMPDIR/hooks" && echo planted >.assistant/hooks.json && chmod 0 locked && ln -s "$TMPDIR" linked`))
		r.equal(got.exit.Code, 0)
		moved := r.sandbox().watchlist(got.layout).QuarantineNew("plant things", nil)
		if len(moved) != 3 {
			t.Fatalf("quarantined %+v, want three paths", moved)
		}
		for i, name := range []string{".assistant", "linked", "locked/hooks"} {
			_, err := os.Lstat(moved[i].From)
			r.equal([]any{moved[i].From, moved[i].Err, os.IsNotExist(err)}, []any{r.path("work/" + name), nil, true})
		}
		r.equal(testenv.Read(t, moved[0].Folder, "files/.assistant/hooks.json")+testenv.Read(t, moved[0].Folder, "command.txt"), "planted\nplant things\n")
		r.stops(`cat ` + moved[0].Folder + `/command.txt`)
	})
}

func TestQuarantineCrossesFileSystems(t *testing.T) {
	t.Parallel()
	r := newRig(t, off)
	data, err := os.MkdirTemp("/dev/shm", "data") //nolint:usetesting // it has to be another file system
	if err != nil {
		testenv.Missing(t, "/dev/shm")
	}
	defer os.RemoveAll(data)
	r.config.Home = data
	r.allows(`mkdir dir && echo a >dir/a && echo b >file && ln -s dir link`)
	moved := r.sandbox().watchlist(&layout{}).Quarantine("label", r.workspace, "dir", "file", "link", "absent")
	r.equal(len(moved), 3)
	r.equal(testenv.Read(t, moved[0].Folder, "files/link/a")+testenv.Read(t, moved[0].Folder, "files/file"), "a\nb\n")
	r.equal(r.allows(`ls -A`), "main.txt")
}

func TestProtectedLinkKeepsItsTargetAndIsPutBack(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		r.allows(`ln -s main.txt CLAUDE.md && mkdir hooks && touch check.sh && ln -s ../check.sh hooks/pre-commit`)
		r.guard.ReadOnly, r.guard.Hooks = beneath(r.workspace, "CLAUDE.md hooks/pre-commit"), beneath(r.workspace, "hooks")
		moved := r.sandbox().watchlist(r.run(r.command(`rm CLAUDE.md && echo planted >CLAUDE.md`)).layout).QuarantineNew("replace", nil)
		r.equal(len(moved), 1)
		r.equal(testenv.Read(t, r.workspace, "CLAUDE.md"), "main")
		r.stops(`echo x >>CLAUDE.md`, `echo x >>main.txt`, `echo x >>check.sh`)
	})
}

func TestPathSwappedDuringSetUpStopsTheCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	chosen, _ := r.sandbox().choose(t.Context())
	job, err := r.sandbox().prepare(chosen.backend, r.command(`touch ran`), Profile{})
	if err != nil {
		t.Fatal(err)
	}
	job.spec.Mounted = []string{r.path("work/main.txt")}
	if err := job.try(t.Context(), chosen.backend); err == nil || !strings.Contains(err.Error(), "main.txt changed") || exists(r.path("work/ran")) {
		t.Fatalf("got %v, want a refusal", err)
	}
}

func TestTooManyProtectedPathsNameTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	files := map[string]string{}
	for i := range maxGuarded {
		files[strconv.Itoa(i)] = ""
		r.guard.Hidden = append(r.guard.Hidden, filepath.Join(r.workspace, strconv.Itoa(i)))
	}
	testenv.Write(t, r.workspace, files)
	if _, err := r.sandbox().Start(t.Context(), r.command(`true`)); err == nil || !strings.Contains(err.Error(), "limit is "+strconv.Itoa(maxGuarded)) {
		t.Fatalf("got %v, want the limit", err)
	}
}

// useRepository makes the workspace a repository, or a linked working tree of one outside it.
func (r *rig) useRepository(linked bool) (common string) {
	repo := testenv.Repo(r, map[string]string{"tracked.txt": "tracked"})
	common = filepath.Join(repo, ".git")
	r.config.Workspace, r.guard = repo, Guard{GitDirs: []string{common, common}, Hooks: []string{filepath.Join(common, "hooks")}}
	if linked {
		r.config.Workspace, r.guard.GitDirs[1] = r.path("linked"), filepath.Join(common, "worktrees/linked")
		testenv.Git(r, repo, "worktree", "add", "--quiet", r.config.Workspace)
	}
	r.guard.ReadOnly = beneath(r.config.Workspace, ".git")
	return common
}

func TestGitReadsButCannotWrite(t *testing.T) {
	for _, linked := range []bool{false, true} {
		t.Run("linked="+strconv.FormatBool(linked), func(t *testing.T) {
			at(t, mounted, func(_ *testing.T, r *rig) {
				common := r.useRepository(linked)
				r.equal(r.allows(`echo more >>tracked.txt; git log --format=%s; git status --short`), "Start\n M tracked.txt")
				r.stops(`git commit -qam Change`, `git config core.fsmonitor planted`, `touch `+common+`/hooks/pre-push`, `mv .git moved`)
			})
		})
	}
}

func TestCommitCanWriteObjectsButNotWhatGitRuns(t *testing.T) {
	for _, linked := range []bool{false, true} {
		t.Run("linked="+strconv.FormatBool(linked), func(t *testing.T) {
			at(t, mounted, func(t *testing.T, r *rig) {
				common := r.useRepository(linked)
				r.guard.GitWritable = true
				r.allows(`git switch -qc topic && echo more >>tracked.txt && git commit -qam Change`)
				r.equal(testenv.Git(t, r.config.Workspace, "log", "--format=%s", "topic"), "Change\nStart\n")
				moved := r.sandbox().watchlist(r.run(r.command(`echo /elsewhere >`+common+`/commondir`)).layout).QuarantineNew("hook", nil)
				r.equal([]any{len(moved), exists(common + "/commondir")}, []any{1, false})
				r.stops(`git config alias.planted status`, `touch `+common+`/hooks/pre-push`, `mv `+common+`/hooks `+common+`/moved`,
					`touch `+common+`/objects/info/alternates`, `mv .git moved`)
			})
		})
	}
}
