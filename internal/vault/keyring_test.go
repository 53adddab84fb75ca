package vault_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"ambit/internal/testenv"
	"ambit/internal/vault"
)

type memoryKeyring map[string]string

func (m memoryKeyring) Set(name, secret string) error { m[name] = secret; return nil }

func (m memoryKeyring) Get(name string) (string, error) {
	if secret, ok := m[name]; ok {
		return secret, nil
	}
	return "", vault.ErrNotFound
}

// faultyKeyring answers every call alike.
type faultyKeyring func() (string, error)

func (f faultyKeyring) Get(string) (string, error) { return f() }
func (f faultyKeyring) Set(string, string) error   { _, err := f(); return err }

// faults returns keyrings by the words that their errors must have.
func faults(t *testing.T) map[string]vault.Keyring {
	return map[string]vault.Keyring{
		"no OS keyring":  nil,
		"was dismissed":  faultyKeyring(func() (string, error) { return "", errors.New("the dialog was dismissed") }),
		"did not answer": faultyKeyring(func() (string, error) { <-t.Context().Done(); return "", nil }),
	}
}

func timeoutFor(words string) time.Duration {
	if words == "did not answer" {
		return time.Millisecond
	}
	return 0
}

func TestVaultsShareAKeyringAndCanBeMoved(t *testing.T) {
	t.Parallel()
	ring, root := memoryKeyring{}, t.TempDir()
	for _, name := range []string{"one", "two"} {
		filled(t, vault.Config{Dir: filepath.Join(root, name), Keyring: ring})
	}
	if err := os.Rename(filepath.Join(root, "one"), filepath.Join(root, "moved")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"moved", "two"} {
		v := vault.Open(vault.Config{Dir: filepath.Join(root, name), Keyring: ring})
		wantSecret(t, v)
		if status, err := v.Status(t.Context()); err != nil || status.Protection != vault.ByKeyring || len(ring) != 2 {
			t.Errorf("got %+v, %v with %d entries", status, err, len(ring))
		}
	}
}

func TestAFailingKeyringDestroysNothing(t *testing.T) {
	t.Parallel()
	working := vault.Config{Dir: t.TempDir(), Keyring: memoryKeyring{}}
	filled(t, working)
	rings := faults(t)
	rings["no longer has"] = memoryKeyring{}
	rings["not its own"] = faultyKeyring(func() (string, error) { return "overwritten", nil })
	for words, ring := range rings {
		config := withPassphrase(working.Dir, "of no use here")
		config.Keyring, config.KeyringTimeout = ring, timeoutFor(words)
		wantUntouched(t, config, vault.ErrLocked, words)
		if _, err := vault.Open(config).Status(t.Context()); !errors.Is(err, vault.ErrLocked) {
			t.Errorf("%s: status gave %v", words, err)
		}
	}
	wantSecret(t, vault.Open(working))
}

func TestANewVaultTakesAPassphraseWhenTheKeyringFails(t *testing.T) {
	t.Parallel()
	rings := faults(t)
	rings["did not keep"] = faultyKeyring(func() (string, error) { return "", nil })
	for words, ring := range rings {
		config := vault.Config{Dir: t.TempDir(), Keyring: ring, KeyringTimeout: timeoutFor(words), WorkFactor: 4}
		if err := vault.Open(config).Set(t.Context(), "key", origin, secret); !errors.Is(err, vault.ErrLocked) || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", words, err)
		}
		byPassphrase := withPassphrase(config.Dir, "right")
		config.Passphrase = byPassphrase.Passphrase
		filled(t, config)
		wantSecret(t, vault.Open(byPassphrase))
	}
}

func TestWaitingForTheKeyringCanBeCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	config := withPassphrase(t.TempDir(), "right")
	config.Keyring = faultyKeyring(func() (string, error) { cancel(); <-t.Context().Done(); return "", nil })
	if err := vault.Open(config).Set(ctx, "key", origin, secret); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func onlyOnLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only Linux reaches its keyring through D-Bus")
	}
}

func TestWithoutASessionBusThereIsNoKeyringToLaunchOneFor(t *testing.T) {
	onlyOnLinux(t)
	t.Setenv("XDG_RUNTIME_DIR", testenv.Dir(t, map[string]string{"bus": ""}))
	for _, address := range []string{"", "autolaunch:"} {
		t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
		if vault.SystemKeyring() != nil {
			t.Errorf("a keyring for the address %q", address)
		}
	}
}

func TestABusWithoutASecretServiceLeadsToThePassphrase(t *testing.T) {
	t.Parallel()
	onlyOnLinux(t)
	if inChild() {
		config := vault.Config{Dir: t.TempDir(), Keyring: vault.SystemKeyring(), WorkFactor: 4}
		if err := vault.Open(config).Set(t.Context(), "key", origin, secret); err == nil || !strings.Contains(err.Error(), "org.freedesktop.secrets") {
			t.Errorf("got %v", err)
		}
		config.Passphrase = withPassphrase("", "right").Passphrase
		wantSecret(t, filled(t, config))
		return
	}
	if output, err := child(t, "DBUS_SESSION_BUS_ADDRESS="+privateBus(t)).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// privateBus starts a D-Bus daemon that can start no service, and returns its address.
func privateBus(t *testing.T) string {
	dir := testenv.Dir(t, map[string]string{"bus.conf": `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`})
	daemon := exec.CommandContext(t.Context(), testenv.Program(t, "dbus-daemon"), "--nofork", "--print-address", "--config-file="+dir+"/bus.conf")
	daemon.Env = []string{}
	daemon.Cancel = func() error { return daemon.Process.Signal(os.Interrupt) }
	stdout, err := daemon.StdoutPipe()
	if err == nil {
		err = daemon.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(address)
}
