package vault_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/vault"
)

const (
	origin = "https://api.example"
	secret = "dummy-secret-value"
)

func withPassphrase(dir, passphrase string) vault.Config {
	return vault.Config{Dir: dir, WorkFactor: 4, Passphrase: func(context.Context, bool) (string, error) { return passphrase, nil }}
}

// filled returns the vault after saving secret as "key".
func filled(t *testing.T, config vault.Config) *vault.Vault {
	t.Helper()
	v := vault.Open(config)
	if err := v.Set(t.Context(), "key", origin, secret); err != nil {
		t.Fatal(err)
	}
	return v
}

func wantSecret(t *testing.T, v *vault.Vault) {
	t.Helper()
	if got, err := v.Get(t.Context(), "key", origin); err != nil || got != secret {
		t.Errorf("got %q, %v", got, err)
	}
}

// wantUntouched checks that reading and writing both fail as said, and change nothing.
func wantUntouched(t *testing.T, config vault.Config, kind error, words string) {
	t.Helper()
	before := testenv.Read(t, config.Dir, "vault.json")
	v := vault.Open(config)
	_, getErr := v.Get(t.Context(), "key", origin)
	for _, err := range []error{getErr, v.Set(t.Context(), "other", origin, "x")} {
		if err == nil || kind != nil && !errors.Is(err, kind) || errors.Is(err, vault.ErrNotFound) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %v with %q", err, kind, words)
		}
	}
	if testenv.Read(t, config.Dir, "vault.json") != before {
		t.Error("the file changed")
	}
}

func TestASecretIsStoredEncryptedForItsOwnerAndOrigin(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "home")
	filled(t, withPassphrase(dir, "caf\u00e9"))
	v := vault.Open(withPassphrase(dir, "cafe\u0301"))
	wantSecret(t, v)
	for _, other := range []string{"", "http://api.example", origin + ".evil.example", origin + ":8443"} {
		if got, err := v.Get(t.Context(), "key", other); got != "" || !errors.Is(err, vault.ErrOrigin) {
			t.Errorf("%q: got %q, %v", other, got, err)
		}
	}
	if stored := testenv.Read(t, dir, "vault.json"); strings.Contains(stored, secret) || strings.Contains(stored, "AGE-SECRET-KEY") {
		t.Errorf("plain text in %s", stored)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range append(files, dir) {
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info.Mode(), err)
		}
	}
}

func TestListingDeletingAndMissingNeedNoUnlocking(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "home")
	locked := vault.Open(vault.Config{Dir: dir})
	if err := locked.Delete(t.Context(), "key"); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("deleting nothing made the folder")
	}
	filled(t, withPassphrase(dir, "right"))
	if status, err := locked.Status(t.Context()); err != nil || !status.Exists || status.Protection != vault.ByPassphrase || !slices.Equal(status.Names, []string{"key"}) {
		t.Errorf("got %+v, %v", status, err)
	}
	if err := locked.Delete(t.Context(), "key"); err != nil {
		t.Error(err)
	}
	if _, err := locked.Get(t.Context(), "key", origin); !errors.Is(err, vault.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestWithoutKeyringOrPassphraseNothingIsSaved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, config := range []vault.Config{{Dir: dir}, withPassphrase(dir, "")} {
		if err := vault.Open(config).Set(t.Context(), "key", origin, secret); !errors.Is(err, vault.ErrLocked) || !strings.Contains(err.Error(), "AMBIT_PASSPHRASE") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "vault.json")); err == nil {
		t.Error("a vault was written")
	}
}

func TestAWrongPassphraseDestroysNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	filled(t, withPassphrase(dir, "right"))
	wantUntouched(t, withPassphrase(dir, "wrong"), vault.ErrLocked, "passphrase is wrong")
	wantSecret(t, vault.Open(withPassphrase(dir, "right")))
}

func TestADamagedOrNewerFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	config := withPassphrase(t.TempDir(), "right")
	filled(t, config)
	whole := testenv.Read(t, config.Dir, "vault.json")
	for _, damaged := range []string{"", "{}", "null", whole[:len(whole)/2], strings.Replace(whole, `"sealed": "YWdl`, `"sealed": "YWdm`, 1)} {
		testenv.Write(t, config.Dir, map[string]string{"vault.json": damaged})
		wantUntouched(t, config, vault.ErrDamaged, "vault.json")
	}
	testenv.Write(t, config.Dir, map[string]string{"vault.json": `{"version": 2, "key": []}`})
	wantUntouched(t, config, nil, "newer Ambit")
}

func TestABadEntryIsNoticedAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	config := withPassphrase(t.TempDir(), "right")
	v := filled(t, config)
	var stored map[string]any
	if err := json.Unmarshal([]byte(testenv.Read(t, config.Dir, "vault.json")), &stored); err != nil {
		t.Fatal(err)
	}
	secrets := stored["secrets"].(map[string]any)
	secrets["swapped"], secrets["garbled"] = secrets["key"], "AAAA"
	encoded, _ := json.Marshal(stored)
	testenv.Write(t, config.Dir, map[string]string{"vault.json": string(encoded), "vault.json.new": "left by a crash"})
	for _, name := range []string{"swapped", "garbled"} {
		if _, err := v.Get(t.Context(), name, origin); !errors.Is(err, vault.ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := v.Set(t.Context(), name, origin, "again"); err != nil {
			t.Error(err)
		}
	}
	wantSecret(t, v)
}

func TestUnlockingSucceedsOnceAndCanBeRetried(t *testing.T) {
	t.Parallel()
	config := withPassphrase(t.TempDir(), "right")
	filled(t, config)
	var asked atomic.Int32
	config.Passphrase = func(_ context.Context, creating bool) (string, error) {
		if asked.Add(1) == 1 || creating {
			return "typo", nil
		}
		return "right", nil
	}
	v := vault.Open(config)
	if _, err := v.Get(t.Context(), "key", origin); !errors.Is(err, vault.ErrLocked) {
		t.Fatalf("got %v", err)
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { wantSecret(t, v) })
	}
	callers.Wait()
	if err := v.Set(t.Context(), "other", origin, "x"); err != nil || asked.Load() != 2 {
		t.Errorf("got %v after %d prompts", err, asked.Load())
	}
}

// child runs one of the tests in a process of its own, which sees only the given variables.
func child(t *testing.T, variables ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append([]string{"VAULT_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0"}, variables...)
	return cmd
}

func inChild() bool { return os.Getenv("VAULT_TEST_CHILD") != "" }

func TestEightProcessesLoseNothing(t *testing.T) {
	t.Parallel()
	if inChild() {
		v := vault.Open(withPassphrase(os.Getenv("DIR"), "right"))
		for i := range 5 {
			name := fmt.Sprint(os.Getenv("WRITER"), "-", i)
			if err := v.Set(t.Context(), name, origin, "for "+name); err != nil {
				t.Fatal(err)
			}
		}
		return
	}
	dir := filepath.Join(t.TempDir(), "home")
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			if output, err := child(t, "DIR="+dir, fmt.Sprint("WRITER=", writer)).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	writers.Wait()
	v := vault.Open(withPassphrase(dir, "right"))
	for i := range 40 {
		name := fmt.Sprint(i/5, "-", i%5)
		if got, err := v.Get(t.Context(), name, origin); err != nil || got != "for "+name {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func BenchmarkUnlockingWithAPassphrase(b *testing.B) {
	config := withPassphrase(b.TempDir(), "right")
	config.WorkFactor = 0
	if err := vault.Open(config).Set(b.Context(), "key", origin, secret); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := vault.Open(config).Get(b.Context(), "key", origin); err != nil {
			b.Fatal(err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys-memory.HeapReleased)/(1<<20), "MB-held-after")
}
