// Package solanatest is a fake Solana RPC server whose transactions really run, in LiteSVM.
//
// The chains live in a Node program, test/svm/serve.js, which starts on first use and ends with
// this process at the latest. It is looked for above the working folder, and then above this file.
package solanatest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"ambit/internal/connect/solana"
	"ambit/internal/testenv"
)

// Hosts returns the hosts that a Fake answers for.
func Hosts() []string { return []string{solana.DevnetHost, solana.MainnetHost} }

// Fake serves Mainnet under that network's public host, and Devnet under any other. It is safe for concurrent use.
type Fake struct {
	Devnet, Mainnet *Chain

	chains atomic.Int64

	mu      sync.Mutex
	process *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

// New returns a Fake with empty chains. It starts nothing yet.
func New() *Fake {
	f := &Fake{}
	f.Devnet, f.Mainnet = f.NewChain("devnet"), f.NewChain("mainnet")
	return f
}

// Need skips a test if Node or the VM is absent.
func Need(t testing.TB) {
	t.Helper()
	testenv.Program(t, "node")
	if _, err := Dir(); err != nil {
		testenv.Missing(t, err.Error())
	}
}

// Dir returns the path of test/svm, if its packages are installed.
func Dir() (string, error) {
	working, _ := os.Getwd()
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{working, source} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "test", "svm", "node_modules", "litesvm")); err == nil {
				return filepath.Join(dir, "test", "svm"), nil
			}
		}
	}
	return "", errors.New("litesvm, which `npm ci` in test/svm installs")
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Host == solana.MainnetHost {
		f.Mainnet.ServeHTTP(w, request)
	} else {
		f.Devnet.ServeHTTP(w, request)
	}
}

// Close ends the Node program, and all chains with it.
func (f *Fake) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.process != nil {
		f.in.Close()
		_ = f.process.Wait() // a failure has shown in the calls
	}
}

func (f *Fake) start() error {
	dir, err := Dir()
	if err != nil {
		return fmt.Errorf("the fake needs %w", err)
	}
	process := exec.Command("node", filepath.Join(dir, "serve.js"))
	process.Env, process.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, os.Stderr
	if f.in, err = process.StdinPipe(); err != nil {
		return err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	f.process, f.out = process, bufio.NewReader(out)
	return nil
}

// exchange sends the program one line, and reads its result.
func (f *Fake) exchange(request, result any) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.process == nil {
		if err := f.start(); err != nil {
			return err
		}
	}
	if err := json.NewEncoder(f.in).Encode(request); err != nil {
		return err
	}
	line, err := f.out.ReadBytes('\n')
	if err != nil {
		return err
	}
	reply := struct {
		Result any    `json:"result"`
		Error  string `json:"error"`
	}{Result: result}
	if err := json.Unmarshal(line, &reply); err != nil || reply.Error == "" {
		return err
	}
	return errors.New(reply.Error)
}
