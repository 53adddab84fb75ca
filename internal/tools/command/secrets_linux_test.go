package command

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
)

const usersEnv = "PORT=4000\nVITE_APP_TITLE=Shop\n# old: k7Tq92LmZx41vA\nSTRIPE=k7Tq92LmZx41vB\n"

func (d *fixture) holds(name, want string) {
	d.Helper()
	if got, err := os.ReadFile(filepath.Join(d.dir, name)); string(got) != want {
		d.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func TestCommandsSeePublicSettingsAndAllAreToldOfTheRest(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{
		".env": usersEnv, "web/.env": "PORT=3000 # web\n", "server.key": "hush", "app.log": "charging with k7Tq92LmZx41vB on 4000\n",
	}), setup{})
	var notices []string
	d.in.Notice = func(notice *msg.Message) { notices = append(notices, notice.Text) }
	result := d.script("ls -l .env server.key; cat web/.env app.log")
	d.expect(result, false, "PORT=3000\ncharging with [REDACTED-", " on 4000")
	d.lacks(result.Text, "Sandbox:")
	for range 2 {
		result = d.script(`. ./.env; echo "$PORT $VITE_APP_TITLE $STRIPE"; grep -c k7Tq .env; cat server.key`)
		d.expect(result, false, "4000 Shop "+redact.Withheld+"\n0\n", "read .env with placeholders for STRIPE", "opened server.key")
	}
	if len(notices) != 1 || !strings.Contains(notices[0], "STRIPE") || !strings.Contains(notices[0], "file:server.key") {
		t.Errorf("the user was told %q", notices)
	}
	d.offers(d.script("grep -q k7Tq .env"), "file:.env")
}

func TestABackgroundCommandsReadIsItsOwn(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{".env": usersEnv}), setup{})
	text := d.call("run_command", args{"script": "cat .env; echo ready; sleep 600", "background": true}).Text
	for !strings.Contains(text, "ready") {
		text += d.call("command_output", args{"id": 1, "wait_s": 60}).Text
	}
	d.lacks(d.script("true").Text, "Sandbox:")
	if text += d.call("stop_command", args{"id": 1}).Text; strings.Count(text, "placeholders for STRIPE") != 1 {
		t.Errorf("got\n%s", text)
	}
}

func TestPlaceholdersNeverReplaceRealValues(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{".gitignore": "out/\n", ".env": usersEnv, "out/.env": usersEnv}), setup{})
	for _, script := range []string{"sed -i s/4000/1/ .env", "cp .env x && cat x >.env", "rm .env && mv x .env", "mv out/.env moved", "cp out/.env y && rm out/.env && mv y out/.env"} {
		d.expect(d.script(script), true)
	}
	d.holds(".env", usersEnv)
	d.holds("out/.env", usersEnv)
	d.expect(d.script("cp .env .env.local"), false, "wrote .env.local with placeholders")
}

func TestFilesThatACommandMadeStayItsOwnUntilTheUserChangesThem(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{"users.key": "hush"}), setup{})
	d.expect(d.script("echo mine >test.key; echo A=mine >x; mv x .env; echo >users.key; true"), false)
	d.expect(d.call("run_command", args{"script": "echo hush >fetched.pem", "network": true}), false)
	if !d.config.Sandbox.Intercepts(t.Context()) {
		testenv.Missing(t, "seccomp's user notification")
	}
	d.expect(d.script("cat test.key users.key fetched.pem && echo B=too >>.env && rm test.key"), false, "mine\n[exit 0")
	d.holds(".env", "A=mine\nB=too\n")
	testenv.Write(t, d.dir, map[string]string{".env": "A=mine\nB=hush\n"})
	d.expect(d.script("cat .env"), false, "A=mine\nB="+redact.Withheld)
}

func TestAGrantedFileAndItsCopiesAreHiddenAgainWithoutTheGrant(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{".env": usersEnv}), setup{})
	d.grant("file:.env")
	d.expect(d.script("cp .env .env.old; echo A=1 >>.env"), false)
	d.grant()
	d.expect(d.script("cat .env .env.old | grep -c k7Tq; true"), false, "0\n")
}

func TestAddingAHiddenFileToGitDoesNotUncoverIt(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, nil)
	testenv.Write(t, dir, map[string]string{".env": "A=hush", ".aws/config": "hush"})
	d := newFixture(t, dir, setup{})
	d.script("true")
	testenv.Git(t, dir, "add", "--intent-to-add", ".env", ".aws/config")
	d.expect(d.script("cat .env .aws/config | grep -c hush; true"), false, "0\n")
}

func TestAnIgnoredFolderWithKeysCanBeDeletedAndUndone(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"rm -r build", "git clean -fdxq"} {
		dir := testenv.Repo(t, map[string]string{".gitignore": "build/\n"})
		testenv.Write(t, dir, map[string]string{"build/certs/deep/test.pem": "hush", "build/certs/ca.key": "hush", "build/app": "open"})
		d := newFixture(t, dir, setup{level: tool.SandboxFull})
		if !d.config.Sandbox.Intercepts(t.Context()) {
			testenv.Missing(t, "seccomp's user notification")
		}
		d.expect(d.script(script+" && test ! -e build && mkdir -p build/certs && rm -r build"), false)
		if _, err := d.config.Journal.Undo(t.Context(), change.Selection{}); err != nil {
			t.Fatal(err)
		}
		d.holds("build/certs/deep/test.pem", "hush")
		d.expect(d.script("cat build/certs/ca.key | wc -c"), false, "0\n")
	}
}

func TestACommandCannotTestAGuessWithTheExampleFile(t *testing.T) {
	t.Parallel()
	d := newFixture(t, testenv.Dir(t, map[string]string{".env": "A=hush\n"}), setup{})
	d.script("echo A=hush >.env.example; touch -d 2001-01-01 .env.example; touch .env; rm .env; mv .env other")
	d.expect(d.script("cat .env"), false, "A="+redact.Withheld)
}
