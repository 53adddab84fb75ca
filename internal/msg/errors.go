package msg

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
)

// Of returns the message of an error, with the error's whole text. It is nil for nil.
//
// A message survives wrapping, for as long as the wrapper's text holds its text. A wrapper that
// masks or replaces the text hides the message, so that no parameter tells more than the text does.
func Of(err error) *Message {
	if err == nil {
		return nil
	}
	if own, ok := err.(interface{ message() *Message }); ok {
		return own.message()
	}
	text := err.Error()
	if m := ofSystem(err); m != nil {
		m.Text = text
		return m
	}
	for _, cause := range unwrap(err) {
		inner := Of(cause)
		if inner == nil || inner.Code == "" {
			continue
		}
		if inner.Text == text {
			return inner
		}
		if before, after, found := strings.Cut(text, inner.Text); found {
			return New("wrapped", "{before}{cause}{after}", before, inner, after)
		}
	}
	return &Message{Text: text}
}

// Mark returns an error with err's message, in which errors.Is also finds kind.
func Mark(err, kind error) error { return Of(err).Wrapping(errors.Join(err, kind)) }

func unwrap(err error) []error {
	switch err := err.(type) { //nolint:errorlint // one level only
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	case interface{ Unwrap() error }:
		return []error{err.Unwrap()}
	}
	return nil
}

// ofSystem gives a code to the usual errors of files and of the network.
func ofSystem(err error) *Message {
	switch err := err.(type) { //nolint:errorlint // Of walks the chain
	case *fs.PathError:
		return New("system.path", "{path}: {cause}", err.Path, err.Err)
	case *net.DNSError:
		return New("system.unknown_host", "cannot look up the host {host}", err.Name)
	case *net.OpError:
		return ofSystem(err.Err)
	case *os.SyscallError:
		return ofSystem(err.Err)
	}
	if len(unwrap(err)) > 0 {
		return nil
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return New("system.not_found", "no such file or directory")
	case errors.Is(err, fs.ErrPermission):
		return New("system.permission", "permission denied")
	case errors.Is(err, fs.ErrExist):
		return New("system.exists", "file exists")
	case errors.Is(err, syscall.ENOTDIR):
		return New("system.not_folder", "not a directory")
	case errors.Is(err, syscall.EISDIR):
		return New("system.is_folder", "is a directory")
	case errors.Is(err, syscall.ENOSPC):
		return New("system.disk_full", "no space left on device")
	case errors.Is(err, syscall.ECONNREFUSED):
		return New("system.refused", "connection refused")
	case errors.Is(err, syscall.ECONNRESET):
		return New("system.reset", "connection reset by peer")
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return New("system.cut_short", "unexpected EOF")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return New("system.timeout", "timed out")
	case errors.Is(err, context.Canceled):
		return New("system.cancelled", "context canceled")
	}
	return nil
}
