package command

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func (d *fixture) offers(result tool.Result, grants ...string) {
	d.Helper()
	if !result.IsError || !slices.Equal(result.Grants, grants) || len(grants) > 0 && !strings.Contains(result.Text, `grants: ["`+strings.Join(grants, `","`)+`"]`) {
		d.Fatalf("got %q from\n%s\nwant %q", result.Grants, result.Text, grants)
	}
}

func TestUntrackedSecretsAreHiddenAndTrackedOnesMasked(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{"testdata/test.env": "PASSKEY=k7Tq92LmZx41vB\n", ".env.example": "KEY=", ".gitignore": "certs/\n"})
	testenv.Write(t, dir, map[string]string{".env": "A=hush-one", "certs/server.key": "hush-two", ".aws/config": "hush-three", "conf/real": "hush-four"})
	for name, target := range map[string]string{".env.local": "conf/real", ".env.test": ".env.example"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	added := testenv.Dir(t, map[string]string{"readme": "shared", "deploy/.env": "hush-five"})
	d := newFixture(t, dir, setup{added: []string{added}})
	result := d.script("grep -Rl hush . " + added + " | wc -l; cat .env.test " + added + "/readme; echo; git diff --stat; cut -d= -f2 testdata/test.env; wc -c <testdata/test.env")
	d.expect(result, false, "0\nKEY=shared", "\n23\n")
	d.lacks(result.Text, "k7Tq92LmZx41vB", "changed")
	d.grant("file:.env.local", "file:.aws/config")
	d.expect(d.script("grep -l hush .env .env.local .aws/config | xargs"), false, ".env.local .aws/config\n")
}

func TestSecretsDeepInAnIgnoredFolderAreHiddenHoweverMany(t *testing.T) {
	t.Parallel()
	files := map[string]string{".gitignore": "data/\n", "data/a/b/c/.env": "hush", "data/table.csv": "open"}
	for i := range 1600 {
		files[fmt.Sprintf("data/keys/%d.key", i)] = "hush"
	}
	for i := range 200 {
		files[fmt.Sprintf("data/clones/%d/.git", i)] = "open"
	}
	d := newFixture(t, testenv.Dir(t, files), setup{})
	d.expect(d.script("grep -rl open . | wc -l; grep -rl hush . | wc -l; touch data/new; touch data/clones/0/.git || echo protected"), false, "201\n0\n", "protected")
}

func TestLockingAFolderDoesNotUncoverItsSecrets(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{"app/.env": "hush"}), setup{})
	t.Cleanup(func() { _ = os.Chmod(filepath.Join(d.dir, "app"), 0o700) })
	d.expect(d.script("chmod 0 app"), false)
	d.expect(d.script("chmod 700 app; cat app/.env | wc -c | sed 's/^/size /'"), false, "size 0")
}

func TestInstalledPackagesAndEnvironmentsAreNoSecrets(t *testing.T) {
	t.Parallel()
	for _, ignored := range []string{"", ".env\nnode_modules\n"} {
		d := newFixture(t, testenv.Dir(t, map[string]string{
			".gitignore": ignored, ".env/pyvenv.cfg": "open", ".env/lib/site-packages/certifi/cacert.pem": "open", ".env/.pypirc": "hush",
			"node_modules/a/ca.pem": "open", "node_modules/a/AGENTS.md": "open", "deploy/.env/production": "hush",
		}), setup{})
		d.tainted.Store(true)
		d.expect(d.script("grep -rl open . | wc -l; grep -rl hush . | wc -l"), false, "4\n0\n")
		result := d.script("rm -r node_modules && mkdir -p node_modules/b && touch node_modules/b/AGENTS.md")
		d.expect(result, false)
		d.lacks(result.Text, "Quarantined")
	}
}

func TestSecretsThatAWeakerLevelCannotHideAreMasked(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{".env": "KEY=k7Tq92LmZx41vB\n"}), setup{level: tool.SandboxReduced})
	result := d.script("cut -d= -f2 .env; wc -c <.env")
	d.expect(result, false, "\n19\n")
	d.lacks(result.Text, "k7Tq92LmZx41vB")
}

func TestSuitePassesOnceTheOfferedGrantsAreGiven(t *testing.T) {
	t.Parallel()
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	port := database.Addr().(*net.TCPAddr).Port
	data := testenv.Dir(t, map[string]string{"rows.csv": "rows"})
	d := newFixture(t, testenv.Dir(t, map[string]string{
		".env": fmt.Sprintf("DB_PASSWORD=k7Tq92LmZx41vB\nDB_PORT=%d\n", port),
		"test.sh": `set -e; . ./.env; test ${#DB_PASSWORD} = 14; : "${SERVICE_KEY:?}"; exec 3<>/dev/tcp/127.0.0.1/$DB_PORT; cat ` + data + `/rows.csv
			echo >` + data + `/log; echo " passed with $DB_PASSWORD and $SERVICE_KEY"`,
	}), setup{environ: []string{"SERVICE_KEY=p0Wq77HhRt3cc"}})
	var grants []string
	for _, grant := range []string{"file:.env", "env:SERVICE_KEY", fmt.Sprint("port:", port), "folder:" + data, "folder-rw:" + data} {
		d.offers(d.call("run_command", args{"argv": []string{"bash", "test.sh"}}), grant)
		grants = append(grants, grant)
		d.grant(grants...)
	}
	result := d.call("run_command", args{"argv": []string{"bash", "test.sh"}})
	d.expect(result, false, "rows passed with")
	d.lacks(result.Text, "k7Tq92LmZx41vB", "p0Wq77HhRt3cc")
}

func TestOnlyTheSandboxsOwnDoingIsBlamedOnIt(t *testing.T) {
	t.Parallel()
	home := testenv.Dir(t, map[string]string{".ssh/id_rsa": "key", "notes.txt": "notes"})
	socket, err := net.Listen("unix", filepath.Join(home, "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	d := newFixture(t, testenv.Dir(t, map[string]string{".env": "A_B=c"}), setup{environ: []string{"HOME=" + home}})
	for _, script := range []string{"cat absent.txt /absent/file ~/absent", "echo 'FAIL: os.environ has no HOME_PAGE'; false", "exec 3<>/dev/tcp/127.0.0.1/0", "echo $OPENAI_API_KEY; false"} {
		result := d.script(script)
		d.offers(result)
		d.lacks(result.Text, "Sandbox:")
	}
	d.offers(d.script("cat ~/notes.txt"), "folder:"+home+"/notes.txt")
	d.offers(d.script("cat ~/.ssh/id_rsa"))
	d.offers(d.script("ls ~/s"), "socket:"+home+"/s")
	d.expect(d.script("echo 'curl: (6) Could not resolve host: example.invalid'; false"), true, "network: true")
}

func TestGitAndAmbitsSettingsDoNotChangeUnasked(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, map[string]string{".assistant/hooks.json": "{}", "tools/hooks/pre-commit": "", "shared.gitconfig": "", "AGENTS.md": ""})
	testenv.Git(t, dir, "config", "core.hooksPath", "tools/hooks")
	testenv.Git(t, dir, "config", "include.path", "../shared.gitconfig")
	testenv.Git(t, dir, "init", "--quiet", "vendor/nested")
	d := newFixture(t, dir, setup{})
	for _, path := range []string{".assistant/hooks.json", "shared.gitconfig", ".git/config", "vendor/nested/.git/config", "tools/hooks/pre-commit"} {
		before := testenv.Read(t, dir, path)
		d.expect(d.script("echo x >>"+path), false, "Not applied", path)
		if testenv.Read(t, dir, path) != before {
			t.Errorf("%s has changed", path)
		}
	}
	d.expect(d.script("echo x >>AGENTS.md"), false, "Changed: AGENTS.md")
	d.tainted.Store(true)
	d.expect(d.script("echo x >>AGENTS.md"), false, "Not applied", "AGENTS.md")
	if got := testenv.Read(t, dir, "AGENTS.md"); got != "x\n" {
		t.Errorf("AGENTS.md holds %q", got)
	}
}

func TestGitWorksFromASubfolderAWorktreeAndASubmodule(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, map[string]string{"sub/a.txt": "a"})
	linked := filepath.Join(testenv.Dir(t, nil), "linked")
	testenv.Git(t, top, "worktree", "add", "--quiet", linked)
	testenv.Git(t, top, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", testenv.Repo(t, nil), "module")
	for _, dir := range []string{top + "/sub", linked, linked + "/sub", top + "/module"} {
		d := newFixture(t, dir, setup{})
		d.expect(d.script("git log --format=%s"), false, "Start")
		if d.script("git config alias.planted log"); strings.Contains(testenv.Git(t, dir, "config", "--list"), "planted") {
			t.Errorf("%s has the alias", dir)
		}
		result, err := d.Exec(t.Context(), d.in, Exec{Argv: []string{"git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "--allow-empty", "-m", "Next"}, GitWritable: true})
		if err != nil {
			t.Fatal(err)
		}
		d.expect(result, false, "Next")
	}
}

func TestTheRestOfARepositoryIsSaidToBeOutOfView(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, map[string]string{".gitignore": "*.log", "base.json": "{}", "apps/web/a": ""})
	testenv.Write(t, top, map[string]string{"apps/web/noise.log": ""})
	d := newFixture(t, top+"/apps/web", setup{})
	d.expect(d.script("git status --short; git diff --stat; git diff HEAD"), false, "no output")
	d.expect(d.script("echo y > a; git status --short"), false, " M a\n[")
	d.expect(d.script("echo x > a; git stash && make"), true, "Git's folder is read-only")
	d.expect(d.script("git show HEAD:./a > a; git stash list"), false)
	d.expect(d.script("cat ../../base.json"), true, "--write-dir "+top)
	d.lacks(d.script("git status --short .").Text+d.script("cat absent.json").Text, "Sandbox:", "noise.log")

	d = newFixture(t, top+"/apps/web", setup{added: []string{top}})
	d.expect(d.script("git status --short; test -s ../../base.json"), false, "no output")
}

func TestPlantedFilesAreQuarantinedAndNamed(t *testing.T) {
	t.Parallel()
	for _, level := range []tool.Sandbox{tool.SandboxFull, tool.SandboxReduced} {
		d := newFixture(t, testenv.Dir(t, map[string]string{"config/app.yaml": ""}), setup{level: level})
		var notices string
		d.in.Notice = func(notice *msg.Message) { notices += notice.Text }
		result := d.script("git init -q sub; touch sub/.git/hooks/pre-commit .mcp.json kept; mkdir other objects refs; echo 'gitdir: ..' >other/.git; touch HEAD")
		d.expect(result, false, "Quarantined .mcp.json, HEAD, other/.git, sub/.git/hooks/pre-commit: `git init", "kept (new)")
		d.lacks(result.Text, ".mcp.json (new)")
		if slices.ContainsFunc([]string{".mcp.json", "HEAD", "other/.git", "sub/.git/hooks/pre-commit"}, d.exists) || !d.exists("config/app.yaml") || !strings.Contains(notices, "Quarantined") {
			t.Errorf("%s: something is still in place, or the user was not told: %s", level, notices)
		}
		if report, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil || slices.ContainsFunc(report.Conflicts, func(c change.Conflict) bool { return c.Path == ".mcp.json" }) || d.exists("kept") {
			t.Errorf("%s: undo gave %+v, %v", level, report, err)
		}
	}
}

func TestNewSteeringFilesAreQuarantinedOnlyInAMarkedConversation(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Repo(t, map[string]string{".gitignore": ".claude/\n", "docs/a.md": ""}), setup{})
	d.expect(d.script("touch AGENTS.md"), false, "AGENTS.md (new)")
	d.tainted.Store(true)
	d.expect(d.script("mkdir .claude; touch .claude/settings.json docs/AGENTS.md docs/b.md"), false, "Quarantined .claude, docs/AGENTS.md:", "docs/b.md (new)")
	if d.exists(".claude") || d.exists("docs/AGENTS.md") || !d.exists("AGENTS.md") {
		t.Error("the wrong files were moved")
	}
}
