package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// workbench is the ambit processes that this window has started. At most one of them serves; the others only fetch a link.
type workbench struct {
	mutex   sync.Mutex
	inputs  []io.Closer
	running sync.WaitGroup
}

// program prefers the ambit that was installed beside this one.
func program() (string, error) {
	if self, err := os.Executable(); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), "ambit")); err == nil {
			return beside, nil
		}
	}
	path, err := exec.LookPath("ambit")
	if err != nil {
		return "", errors.New("the ambit program is neither beside ambit-desktop nor on PATH")
	}
	return path, nil
}

// link starts the workbench unless one is running, and returns a sign-in link that opens folder, which may be empty.
func (b *workbench) link(folder string) (*url.URL, error) {
	path, err := program()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(context.Background(), path, "--no-open", "--end-with-stdin")
	if folder != "" {
		command.Args = append(command.Args, "--", folder)
	}
	complaint := &firstWords{}
	command.Stderr, command.SysProcAttr = io.MultiWriter(complaint, os.Stderr), withoutConsole()
	input, inErr := command.StdinPipe()
	output, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		err = command.Wait()
		return nil, fmt.Errorf("%s (%w)", bytes.TrimSpace(*complaint), err)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.inputs = append(b.inputs, input)
	b.running.Go(func() { _ = command.Wait() }) // the page shows that the server has gone
	return url.Parse(strings.TrimSpace(line))
}

// stop ends a workbench that was started here, and waits while it closes its runs.
func (b *workbench) stop() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, input := range b.inputs {
		input.Close()
	}
	b.running.Wait()
}

// firstWords keeps the start of what is written to it.
type firstWords []byte

func (f *firstWords) Write(text []byte) (int, error) {
	*f = append(*f, text[:min(len(text), 2000-len(*f))]...)
	return len(text), nil
}
