//go:build unix

package e2e

import (
	"bufio"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/ondevice/devicetest"
)

func TestAKilledDownloadIsNoModelUntilItIsPulledAgain(t *testing.T) {
	u, hub := newUser(t, nil), devicetest.NewHub(t)
	hub.Publish("example/tiny", devicetest.Repo{Gated: true, Files: map[string][]byte{"tiny-Q4_0.gguf": devicetest.GGUF(nil)}})
	hub.Spoil(devicetest.Fault{Hang: true, After: 55_000})
	u.env = append(u.env, "HF_ENDPOINT="+hub.URL, "PATH="+t.TempDir())
	u.ambit("run", "hello").want(2, "ambit models pull")
	u.ambit("models", "pull", "example/tiny").want(2, "is gated")

	u.env = append(u.env, "HF_TOKEN="+devicetest.Token)
	pull := u.command("models", "pull", "example/tiny")
	progress, err := pull.StderrPipe()
	if err != nil || pull.Start() != nil {
		t.Fatal("cannot start Ambit")
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if strings.Contains(lines.Text(), "%") { // the first comes at a tenth
			break
		}
	}
	u.ambit("models", "pull", "example/tiny").want(1, "another Ambit")
	_ = pull.Process.Kill()
	_ = pull.Wait()
	if whole, _ := filepath.Glob(filepath.Join(u.home, "models", "*.gguf")); len(whole) > 0 {
		t.Errorf("left behind: %v", whole)
	}
	u.ambit("models", "list").want(0, "tiny-q4_0", "unfinished", "Apache-2.0")
	u.ambit("run", "--provider", "local", "--model", "tiny-q4_0", "hello").want(2, "ambit models pull tiny-q4_0")

	u.ambit("models", "pull", "tiny-q4_0").want(0, "is the default model", "install llama.cpp")
	if ranges := hub.Ranges(); len(ranges) != 2 || ranges[1] == "bytes=0-" {
		t.Errorf("it did not resume: %q", ranges)
	}
	u.ambit("doctor").want(0, "no  llama-server", "tiny-q4_0 on this device")
	u.ambit("run", "hello").want(1, "llama-server is not on PATH", "install llama.cpp")
	u.ambit("models", "local").want(0, "tiny-q4_0", "8192")
	u.ambit("models", "--provider", "chat", "--base-url", u.model.URL("chat")).want(0, modeltest.Model)
	u.ambit("audit").want(0, "model download")
	u.storedNowhere(devicetest.Token)
	u.ambit("models", "remove", "tiny-q4_0").want(0, "Removed")
	u.ambit("run", "hello").want(2, "no model on this device yet")
}
