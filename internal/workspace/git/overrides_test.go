package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/workspace/git"
)

// trap is a repository, and a program that leaves a marker if it is run.
type trap struct {
	t                          *testing.T
	dir, home, program, marker string
}

func newTrap(t *testing.T) *trap {
	home := testenv.Dir(t, nil)
	marker := filepath.Join(home, "marker")
	dir := testenv.Repo(t, map[string]string{"edited": "old\n", "touched": "same\n"})
	testenv.Write(t, dir, map[string]string{"edited": "new\n"})
	touch(t, dir, "touched")
	return &trap{t, dir, home, script(t, home, "program", ": >'"+marker+"'; exit 1"), marker}
}

func (p *trap) git(args ...string) string { return strings.TrimSpace(testenv.Git(p.t, p.dir, args...)) }

func (p *trap) write(name, content string) {
	testenv.Write(p.t, p.dir, map[string]string{name: content})
}

func (p *trap) driver(attribute, key string) {
	p.write(".git/info/attributes", "* "+attribute+"\n")
	p.git("config", key, p.program)
}

// filterFile writes a configuration file that defines the filter x.
func (p *trap) filterFile(name string) {
	p.write(".git/info/attributes", "* filter=x\n")
	p.write(name, "[filter \"x\"]\nclean = "+p.program+"\n")
}

func (p *trap) submodule() {
	p.git("clone", "--quiet", testenv.Repo(p.t, map[string]string{"file": "x"}), "sub")
	p.write(".gitmodules", "[submodule \"sub\"]\npath = sub\nurl = ./sub\nignore = none\n")
	p.git("add", "sub", ".gitmodules")
	p.git("commit", "--message=Add")
	p.git("config", "diff.submodule", "diff")
	p.write("sub/.git/info/attributes", "* filter=inner\n")
	p.git("-C", "sub", "config", "filter.inner.clean", p.program)
	touch(p.t, p.dir, "sub/file")
}

func (p *trap) signedCommit(kind, key string) {
	header, message, _ := strings.Cut(p.git("cat-file", "commit", "HEAD"), "\n\n")
	p.write(".git/signed", header+"\ngpgsig -----BEGIN "+kind+"-----\n x\n -----END "+kind+"-----\n\n"+message+"\n")
	p.git("update-ref", "HEAD", p.git("hash-object", "-t", "commit", "-w", ".git/signed"))
	p.git("config", key, p.program)
	p.git("config", "gpg.ssh.allowedSignersFile", p.program)
	p.git("config", "log.showSignature", "true")
	p.git("config", "format.pretty", "%G?")
}

func (p *trap) sprung() bool {
	_, err := os.Stat(p.marker)
	return err == nil
}

func TestARepositorysProgramsAreNotRun(t *testing.T) {
	t.Parallel()
	status, diff := []string{"status"}, []string{"diff"}
	for name, c := range map[string]struct {
		arm  func(*trap)
		args []string
		// want is in the output; if empty, Git may fail for lack of the program.
		want string
	}{
		"file system monitor": {func(p *trap) { p.git("config", "core.fsmonitor", p.program) }, status, "edited"},
		"hook": {func(p *trap) {
			script(p.t, p.dir, ".git/hooks/post-index-change", p.program)
		}, diff, "+new"},
		"external diff":   {func(p *trap) { p.git("config", "diff.external", p.program) }, diff, "+new"},
		"diff driver":     {func(p *trap) { p.driver("diff=x", "diff.x.command") }, diff, "+new"},
		"text conversion": {func(p *trap) { p.driver("diff=x", "diff.x.textconv") }, []string{"log", "-p"}, "+old"},
		"blame":           {func(p *trap) { p.driver("diff=x", "diff.x.textconv") }, []string{"blame", "edited"}, "new"},
		"conversion asked for": {func(p *trap) {
			p.driver("diff=x", "diff.x.textconv")
		}, []string{"cat-file", "--textconv", "HEAD:edited"}, ""},
		"required clean filter": {func(p *trap) {
			p.driver("filter=x", "filter.x.clean")
			p.git("config", "filter.x.required", "true")
		}, diff, "+new"},
		"smudge filter":    {func(p *trap) { p.driver("filter=x", "filter.x.smudge") }, []string{"cat-file", "--filters", "HEAD:edited"}, "old"},
		"process filter":   {func(p *trap) { p.driver("filter=x", "filter.x.process") }, status, "edited"},
		"odd filter name":  {func(p *trap) { p.driver("filter=A.b=c'd", "filter.A.b=c'd.clean") }, status, "edited"},
		"nameless filter":  {func(p *trap) { p.driver("filter=", "filter..clean") }, status, "edited"},
		"the user's own":   {func(p *trap) { p.filterFile(must(filepath.Rel(p.dir, p.home)) + "/.gitconfig") }, status, "edited"},
		"submodule status": {(*trap).submodule, status, "edited"},
		"submodule diff":   {(*trap).submodule, []string{"diff", "HEAD"}, "+new"},
		"included file that appears later": {func(p *trap) {
			p.filterFile("later.config")
		}, status, "edited"},
		"include for a branch": {func(p *trap) {
			p.write(".git/info/attributes", "* filter=y\n")
			p.git("symbolic-ref", "HEAD", "refs/heads/other")
		}, status, "edited"},
		"working tree's configuration": {func(p *trap) { p.filterFile(".git/config.worktree") }, status, "edited"},
		"gpg":                          {func(p *trap) { p.signedCommit("PGP SIGNATURE", "gpg.program") }, []string{"log"}, ""},
		"openpgp":                      {func(p *trap) { p.signedCommit("PGP SIGNATURE", "gpg.openpgp.program") }, []string{"show"}, ""},
		"ssh signature":                {func(p *trap) { p.signedCommit("SSH SIGNATURE", "gpg.ssh.program") }, []string{"log"}, ""},
		"fetch on demand": {func(p *trap) {
			p.git("config", "remote.origin.url", p.home)
			p.git("config", "remote.origin.promisor", "true")
			p.git("config", "remote.origin.uploadpack", p.program)
			p.git("config", "protocol.file.allow", "always")
		}, []string{"cat-file", "-p", strings.Repeat("1", 40)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newTrap(t)
			p.git("config", "core.repositoryFormatVersion", "1")
			p.git("config", "extensions.worktreeConfig", "true")
			p.git("config", "include.path", "../later.config")
			p.git("config", "includeIf.onbranch:other.path", "other.config")
			p.git("config", "--file", ".git/other.config", "filter.y.clean", p.program)
			env := environ(t, "HOME="+p.home)
			// The client has settled on the harmless configuration before it changes.
			client := git.New(p.dir, env)
			output(t, client, "status")
			output(t, client, "status")
			c.arm(p)

			got, err := client.Output(t.Context(), c.args...)
			if p.sprung() {
				t.Fatal("the program ran")
			}
			if c.want != "" && (err != nil || !strings.Contains(string(got), c.want)) {
				t.Errorf("got %q, %v", got, err)
			}
			control := exec.CommandContext(t.Context(), "git", c.args...)
			control.Dir, control.Env = p.dir, env
			if said, _ := control.CombinedOutput(); !p.sprung() {
				t.Errorf("plain Git did not run the program either, so this proves nothing:\n%s", said)
			}
		})
	}
}

func must(value string, err error) string {
	if err != nil {
		panic(err)
	}
	return value
}
