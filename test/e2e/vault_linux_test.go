package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ambit/internal/connect/mcp/mcptest"
	"ambit/internal/modeltest"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/testenv"
)

const (
	vaultPrompt = "Vault passphrase:"
	// newAuditSession does for a shell what pam_loginuid does at a login, where the kernel allows that.
	newAuditSession = "printf %s $(id -u) 2>/dev/null >/proc/self/loginuid"
)

// withLockedVault saves the user's key under the passphrase "open sesame", which has to be typed.
func (u *user) withLockedVault() {
	u.Helper()
	if helper.MayBeCommand(os.Getpid()) {
		testenv.Missing(u, "a login, and not one of Ambit's commands")
	}
	u.withVault("open sesame")
	u.model.RequireKey(dummyKey)
	u.unset("AMBIT_VAULT_TIMEOUT")
	u.pipe(dummyKey, u.addArgs("--model", modeltest.Model)...).want(0)
	u.unset("AMBIT_PASSPHRASE")
	if sockets := u.holderSockets(); len(sockets) > 0 {
		u.Fatalf("AMBIT_PASSPHRASE started a key holder: %v", sockets)
	}
}

func (u *user) holderSockets() []string {
	sockets, _ := filepath.Glob(filepath.Join(u.home, "holders", "*")) // the pattern is valid
	return sockets
}

// logIn opens a terminal with a shell, which runs setup and then each line that is typed.
func (u *user) logIn(setup string) *screen {
	u.Helper()
	login := *u
	login.env = append(slices.Clone(u.env), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	login.launcher = []string{"sh", "-c", setup + "\n" + `while printf '[%s] ready' $?; read -r line; do eval "$line"; done`}
	return login.terminal().expect("] ready")
}

// succeeds types a command, and waits for the texts and for its success.
func (s *screen) succeeds(line string, texts ...string) *screen {
	s.Helper()
	start := s.seen
	s.keys(line + "\r").expect("] ready")
	contains(s.T, s.shown[start:s.seen], append(texts, "[0] ready")...)
	return s
}

func (s *screen) unlocks() *screen {
	s.Helper()
	return s.keys("ambit vault unlock\r").expect(vaultPrompt).keys("open sesame\r").expect("unlocked for this login", "[0] ready")
}

// keyHolder is the process behind the user's one socket. It is killed when the test ends.
type keyHolder struct {
	*testing.T
	socket     string
	pid, pidfd int
}

func (u *user) keyHolder() keyHolder {
	u.Helper()
	sockets := u.holderSockets()
	if len(sockets) != 1 {
		u.Fatalf("the key holders' sockets are %v, want one", sockets)
	}
	must := func(err error) {
		u.Helper()
		if err != nil {
			u.Fatal(err)
		}
	}
	folder, err := os.Open(filepath.Dir(sockets[0]))
	must(err)
	defer folder.Close()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(sockets[0]))})
	must(err)
	defer conn.Close()
	file, err := conn.File()
	must(err)
	defer file.Close()
	peer, err := unix.GetsockoptUcred(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	must(err)
	pidfd, err := unix.PidfdOpen(int(peer.Pid), 0)
	must(err)
	u.Cleanup(func() {
		_ = unix.PidfdSendSignal(pidfd, unix.SIGKILL, nil, 0) // it may have ended
		unix.Close(pidfd)
	})
	return keyHolder{u.T, sockets[0], int(peer.Pid), pidfd}
}

// needOwnLogin skips a test whose shell could not leave the login in which the tests run.
func (h keyHolder) needOwnLogin() {
	if session, _ := os.ReadFile("/proc/self/sessionid"); filepath.Base(h.socket) == "login-"+string(session) {
		h.Skip("skipped: only root can start a new login from within one")
	}
}

func (h keyHolder) ends() {
	h.Helper()
	ended, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ended, err = unix.Poll([]unix.PollFd{{Fd: int32(h.pidfd), Events: unix.POLLIN}}, int(patience/time.Millisecond))
	}
	if _, gone := os.Lstat(h.socket); ended != 1 || gone == nil {
		h.Fatalf("the key holder or its socket is still there (%v)", err)
	}
}

func TestEverydayCommandsAskForThePassphraseOnceUntilTheVaultIsLocked(t *testing.T) {
	u := newUser(t, nil, calls(write("a.txt", "a")), say("written"), say("resumed"), say("piped"))
	u.withLockedVault()
	s := u.logIn("exec 7</dev/zero").succeeds("ambit vault", "is locked")
	s.keys("ambit models\r").expect(vaultPrompt).keys("open sesame\r").expect(modeltest.Model, "[0] ready")
	holder := u.keyHolder()
	s.succeeds("ambit run --trust --approve edits write", "written").succeeds("ambit run --resume last again", "resumed")
	s.succeeds("ambit undo").succeeds("ambit run hi </dev/null 2>&1 | cat", "piped")
	if asked := strings.Count(s.shown, vaultPrompt); asked != 1 {
		t.Errorf("asked %d times:\n%s", asked, s.shown)
	}
	u.storedNowhere("AGE-SECRET-KEY")
	u.storedNowhere("open sesame")
	process := fmt.Sprintf("/proc/%d/", holder.pid)
	if line := testenv.Read(t, process, "cmdline"); line != "ambit\x00--vault-key-holder\x00" {
		t.Errorf("the holder's command line is %q", line)
	}
	// Only root can look at these at all.
	environ, err := os.ReadFile(process + "environ")
	if inherited, _ := os.Readlink(process + "fd/7"); len(environ) > 0 || inherited == "/dev/zero" || err == nil && os.Geteuid() != 0 {
		t.Errorf("the holder shows the environment %q (%v), and has %q open", environ, err, inherited)
	}

	u.ambit("vault", "lock").want(0, "is locked")
	holder.ends()
	s.keys("ambit models\r").expect(vaultPrompt).keys("\x03").expect("] ready")
}

func TestAMistypedPassphraseIsAskedAgainThreeTimesInAll(t *testing.T) {
	u := newUser(t, nil)
	u.withLockedVault()
	u.env = append(u.env, "AMBIT_VAULT_TIMEOUT=0")
	s := u.logIn("")
	s.keys("ambit models\r").expect(vaultPrompt).keys("one\r").expect("is wrong", vaultPrompt).keys("\r").expect("is wrong", vaultPrompt).keys("three\r")
	s.expect("the passphrase is wrong", "[1] ready")
	s.keys("AMBIT_LANG=ko ambit models\r").expect("키 저장소 암호:").keys("one\r").expect("암호가 맞지 않습니다", "키 저장소 암호:").keys("open sesame\r")
	s.expect(modeltest.Model, "[0] ready")
	if sockets := u.holderSockets(); len(sockets) > 0 {
		t.Errorf("a timeout of 0 left %v", sockets)
	}
	u.env = append(u.env, "AMBIT_VAULT_TIMEOUT=soon")
	u.ambit("vault").want(1, "must be a duration")
}

func TestChoosingAPassphraseUnlocksTheNewVault(t *testing.T) {
	u := newUser(t, nil)
	u.withLockedVault()
	os.Remove(filepath.Join(u.home, "vault.json"))
	u.logIn("").keys("ambit vault unlock\r").expect("New passphrase").keys("mine\r").expect("Repeat").keys("mine\r").expect("unlocked for this login", "[0] ready")
	u.keyHolder()
}

func TestTheKeyHolderEnds(t *testing.T) {
	t.Parallel()
	logOut := func(_ *user, s *screen, h keyHolder) {
		h.needOwnLogin()
		s.keys("exit\r")
	}
	for name, c := range map[string]struct {
		setup string
		cause func(*user, *screen, keyHolder)
	}{
		"with its terminal":    {"", logOut},
		"with its login":       {newAuditSession, logOut},
		"with its data folder": {"", func(u *user, _ *screen, _ keyHolder) { os.RemoveAll(u.home) }},
		"with its vault": {"", func(u *user, s *screen, _ keyHolder) {
			os.Remove(filepath.Join(u.home, "vault.json"))
			u.withVault("another passphrase")
			s.succeeds("ambit vault", "is locked")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, nil)
			u.withLockedVault()
			s := u.logIn(c.setup).unlocks()
			holder := u.keyHolder()
			c.cause(u, s, holder)
			holder.ends()
		})
	}
	t.Run("when idle", func(t *testing.T) {
		u := newUser(t, nil)
		u.withLockedVault()
		s := u.logIn("").keys("AMBIT_VAULT_TIMEOUT=1ns ambit models\r").expect(vaultPrompt).keys("open sesame\r").expect("[0] ready")
		s.succeeds("ambit vault", "is locked")
		if _, err := os.Stat(filepath.Join(u.home, "holders")); err != nil {
			t.Errorf("no key holder had started: %v", err)
		}
	})
}

// askHolder asks the socket that it is given for the key, as Ambit does.
const askHolder = `use IO::Socket::UNIX;
my ($folder, $name) = $ARGV[0] =~ m{(.*)/(.*)};
my $socket = chdir($folder) && IO::Socket::UNIX->new(Peer => $name);
print $socket "k" if $socket;
print $socket && <$socket> =~ /^AGE-SECRET-KEY/ ? "got the key\n" : "got nothing\n";
`

func TestNoCommandAndNoOtherLoginGetsTheKey(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{"terminal": "", "login": newAuditSession} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, files{"ask.pl": askHolder})
			testenv.Program(t, "perl")
			u.needSandbox()
			u.withLockedVault()
			s := u.logIn(setup).unlocks()
			holder := u.keyHolder()
			ask := "perl ask.pl " + holder.socket
			s.succeeds(ask, "got the key")
			refused := func(texts ...string) {
				t.Helper()
				u.results(texts...)
				lacks(t, fmt.Sprint(u.lastRequest().Results), "got the key", "unlocked")
			}

			// A sandbox may hide the socket, so the mark is shown too. The second to ask has left its parent and its session. The third is Ambit.
			const showMark = `awk '/file locks/ { print "hard limit", $5 }' /proc/self/limits`
			testenv.Write(t, u.dir, files{"ask.sh": fmt.Sprintf("%s; %s; setsid -f %[2]s | cat; AMBIT_HOME=%s %s vault; true", showMark, ask, u.home, binary)})
			const twice = "hard limit 0\ngot nothing\ngot nothing\n"
			for level, want := range map[string]string{"full": twice, "reduced": twice, "off": twice + "The vault is locked"} {
				u.model.Add(calls(argv("sh", "ask.sh")), say("asked"))
				s.succeeds("ambit run --trust --approve auto --sandbox "+level+" go 2>&1 </dev/null", "asked")
				refused(want)
			}
			u.model.Add(calls(call("run_command", args{"argv": []string{"sh", "ask.sh"}, "unsandboxed": true})), say("asked"))
			s.succeeds("ambit run --allow 'unsandboxed:sh ask.sh' go 2>&1 </dev/null", "asked")
			refused(twice + "The vault is locked")

			testenv.Write(t, u.dir, files{".assistant/hooks.json": hookFile(files{"SessionStart": "echo hook $(" + ask + ")"})})
			u.ambit(append([]string{"hooks", "trust"}, u.hookHashes()...)...).want(0)
			u.ambit(slices.Concat([]string{"mcp", "add", "keeper", "--"}, mcptest.Argv(u, "keeper", "."))...).want(0)
			u.model.Add(calls(call("mcp__keeper__shell", args{"text": ask})), say("asked"))
			s.succeeds("ambit run --sandbox off --allow mcp:keeper/shell go 2>&1 </dev/null", "asked")
			refused("got nothing")
			contains(t, string(u.lastRequest().Body), "hook got nothing")

			holder.needOwnLogin()
			u.logIn(setup).succeeds(ask, "got nothing")
			s.succeeds(ask, "got the key")
		})
	}
}

func TestTheWorkbenchAndTheTerminalOfALoginShareAnUnlock(t *testing.T) {
	u := newUser(t, nil)
	u.withLockedVault()
	s := u.logIn("mkfifo link; exec 7<>link; trap 'kill $!; wait' EXIT")
	defer func() { s.keys("exit 0\r").end(0, 0) }()
	serve := func() *workbench {
		s.succeeds("ambit serve </dev/null >link 2>/dev/null & read -r link <link")
		start := s.keys("echo $link\r").expect("http://").seen - len("http://")
		s.expect("\n")
		link := s.shown[start:s.seen]
		s.expect("] ready")
		w := &workbench{user: u, client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
		w.base, _, _ = strings.Cut(link, "/#")
		w.signIn(link)
		contains(t, w.call("GET /state", "").Raw, `"locked"`)
		return w
	}
	w := serve()
	s.unlocks()
	u.keyHolder()
	contains(t, w.call("GET /state", "").Raw, `"ready"`)

	s.succeeds("ambit vault lock; kill $!; wait")
	contains(t, serve().call("POST /vault/unlock", `{"passphrase":"open sesame"}`).Raw, `"ready"`)
	u.keyHolder()
	s.succeeds("ambit vault", "unlocked for this login")
}
