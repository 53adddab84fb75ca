//go:build live

package live

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ambit/internal/egress"
	"ambit/internal/provider"
	"ambit/internal/testenv"
)

const (
	localModel  = "live"
	localKey    = "dummy-live-key"
	localWindow = 2048
)

// startServer runs llama-server until the test ends, and returns its base URL.
func startServer(t *testing.T) string {
	gguf := os.Getenv("AMBIT_LIVE_GGUF")
	if gguf == "" {
		testenv.Missing(t, "AMBIT_LIVE_GGUF, which test/live/run sets")
	}
	port := freePort(t)
	args := []string{
		"--model", gguf, "--alias", localModel, "--api-key", localKey, "--host", "127.0.0.1", "--port", port,
		"--ctx-size", strconv.Itoa(localWindow), "--parallel", "1", "--jinja", "--temp", "0", "--no-webui", "--offline",
		// Replies are too short to hold any thinking.
		"--reasoning", "off",
		// One thread never waits for another on a busy machine.
		"--threads", "1",
	}
	if strings.HasPrefix(filepath.Base(gguf), "SmolLM2") {
		args = append(args, "--chat-template-file", "tools.jinja")
	}
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), testenv.Program(t, "llama-server"), args...)
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // It is always killed.
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		if t.Failed() {
			t.Logf("llama-server's log ends:\n%s", log.Bytes()[max(0, log.Len()-1500):])
		}
	})
	t.Logf("model: %s", filepath.Base(gguf))
	base := fmt.Sprintf("http://127.0.0.1:%s/v1", port)
	awaitModel(t, base, exited)
	return base
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// awaitModel polls, because the server listens before its model is loaded.
func awaitModel(t *testing.T, base string, exited <-chan struct{}) {
	endpoint := provider.Endpoint{Protocol: provider.Chat, BaseURL: base, Key: localKey}
	client := egress.New(egress.Config{}).For("model")
	deadline := time.After(3 * time.Minute)
	for {
		_, err := provider.ListModels(t.Context(), endpoint, client)
		if err == nil {
			return
		}
		select {
		case <-exited:
			t.Fatal("llama-server exited")
		case <-deadline:
			t.Fatalf("llama-server did not become ready: %v", err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}
