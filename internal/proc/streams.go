package proc

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// streams connects a process's standard files to a Cmd's reader and writers.
type streams struct {
	child   []*os.File
	input   *os.File
	outputs []*os.File
	copying sync.WaitGroup
	// terminal stays open at both ends until finish, since a process may close it and open it again.
	terminal *Terminal
}

func openStreams(cmd Cmd) (*streams, error) {
	s := &streams{terminal: cmd.Terminal}
	if t := cmd.Terminal; t != nil {
		s.child = []*os.File{t.device, t.device, t.device}
		s.copy(cmd.Stdout, t.ours)
		return s, nil
	}
	err := errors.Join(s.feed(cmd.Stdin), s.collect(cmd.Stdout))
	if err == nil && same(cmd.Stdout, cmd.Stderr) {
		s.child = append(s.child, s.child[1])
	} else if err == nil {
		err = s.collect(cmd.Stderr)
	}
	if err != nil {
		s.closeChildEnds()
		s.finish()
		return nil, err
	}
	return s, nil
}

func same(a, b io.Writer) bool {
	return a == nil && b == nil || a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) null(flag int) error {
	file, err := os.OpenFile(os.DevNull, flag, 0)
	s.child = append(s.child, file)
	return err
}

func (s *streams) feed(from io.Reader) error {
	if from == nil {
		return s.null(os.O_RDONLY)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.child, s.input = append(s.child, r), w
	go func() {
		_, _ = io.Copy(w, from) // a process need not read all its input
		w.Close()
	}()
	return nil
}

func (s *streams) collect(to io.Writer) error {
	if to == nil {
		return s.null(os.O_WRONLY)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	s.child = append(s.child, w)
	s.copy(to, r)
	return nil
}

func (s *streams) copy(to io.Writer, r *os.File) {
	s.outputs = append(s.outputs, r)
	s.copying.Go(func() {
		defer r.Close()
		if _, err := io.Copy(to, r); errors.Is(err, os.ErrDeadlineExceeded) {
			drain(to, r)
		}
	})
}

func (s *streams) closeChildEnds() {
	if s.terminal != nil {
		return
	}
	for _, file := range s.child {
		file.Close()
	}
}

// finish delivers what is already in the pipes, without waiting for them to be closed.
func (s *streams) finish() {
	if s.input != nil {
		s.input.Close()
	}
	for _, output := range s.outputs {
		// This fails for a pipe that has ended, and on Windows, where the job's end closes it.
		_ = output.SetReadDeadline(time.Now())
	}
	s.copying.Wait()
	if s.terminal != nil {
		s.terminal.device.Close()
	}
}
