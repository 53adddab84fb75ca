package gittools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func runProgram(t *testing.T, env []string, program string, arguments ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), arguments...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

// signsWithSSH returns the path of a new key.
func (f *fixture) signsWithSSH() string {
	keys := testenv.Dir(f.T, nil)
	key := filepath.Join(keys, "key")
	runProgram(f.T, nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
	testenv.Write(f.T, keys, files{"allowed": "test@example.invalid " + testenv.Read(f.T, keys, "key.pub")})
	f.git("config", "commit.gpgSign", "true")
	f.git("config", "gpg.format", "ssh")
	f.git("config", "user.signingKey", key)
	f.git("config", "gpg.ssh.allowedSignersFile", filepath.Join(keys, "allowed"))
	return key
}

func TestACommitIsSignedWithAKeyThatItsHooksCannotRead(t *testing.T) {
	t.Parallel()
	f := inRepo(t, nil)
	key := f.signsWithSSH()
	f.write(files{"a": "1"})
	f.hook("commit-msg", "cat '"+key+"' || echo hidden; printf '\\nChecked: yes\\n' >> \"$1\"")
	action := f.prepareCommit(args{"message": "Sign"})
	if commit := action.Effects.Commit; commit.Sandbox != tool.SandboxFull {
		testenv.Missing(t, "the full sandbox")
	} else if !commit.Signed {
		t.Error("the approval does not say that the commit is signed")
	}
	result, err := action.Run(t.Context(), invocation())
	f.must(err)
	f.has(result.Text, "Committed "+f.git("rev-parse", "HEAD")[:10], "hidden", "!PRIVATE KEY")
	f.equal(f.git("log", "--format=%G? %an %B"), "G test Sign\n\nChecked: yes\n\nN test Start")
	f.equal(f.git("status", "--short"), "")
}

func TestASigningProgramThatTheRepositoryNamesIsNotRun(t *testing.T) {
	t.Parallel()
	f, outside := inRepo(t, nil), testenv.Dir(t, nil)
	f.signsWithSSH()
	f.hook("signer", "touch '"+outside+"/marker'; exec ssh-keygen \"$@\"")
	f.git("config", "gpg.ssh.program", filepath.Join(f.dir, ".git/hooks/signer"))
	f.write(files{"a": "1"})
	f.call("git_commit", args{"message": "m"})
	f.has(f.git("cat-file", "commit", "HEAD"), "BEGIN SSH SIGNATURE")
	if _, err := os.Stat(filepath.Join(outside, "marker")); err == nil {
		t.Error("the repository's program ran")
	}
	f.git("commit", "--allow-empty", "--message=Control")
	testenv.Read(t, outside, "marker")
}

func TestACommitThatCannotBeSignedIsWithdrawn(t *testing.T) {
	t.Parallel()
	f := inRepo(t, nil)
	f.must(os.Remove(f.signsWithSSH()))
	f.write(files{"a": "1"})
	before := f.state()
	result, err := f.try("git_commit", args{"message": "m", "branch": "topic"})
	f.must(err)
	f.has(result.Text, "could not be signed", "as they were")
	f.equal(f.state(), before)
}

func TestACommitIsSignedWithGPG(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("gpg-agent"); err != nil {
		t.Skip("GnuPG is not installed")
	}
	home, err := os.MkdirTemp("/tmp", "gpg") //nolint:usetesting // the path of its socket must be short
	if err != nil {
		t.Skip(err)
	}
	defer os.RemoveAll(home)
	env := []string{"GNUPGHOME=" + home}
	defer runProgram(t, env, "gpgconf", "--kill", "gpg-agent")
	runProgram(t, env, "gpg", "--batch", "--passphrase=", "--quick-generate-key", "test <test@example.invalid>", "ed25519", "sign")
	f := in(t, testenv.Repo(t, nil), env...)
	f.git("config", "commit.gpgSign", "true")
	f.write(files{"a": "1"})
	f.call("git_commit", args{"message": "m"})
	f.has(runProgram(t, env, "git", "-C", f.dir, "verify-commit", "HEAD"), "Good signature")
}
