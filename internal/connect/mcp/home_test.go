package mcp

import (
	"path/filepath"
	"regexp"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestAServersHomeIsKeptBetweenStartsAndIsItsOwn(t *testing.T) {
	r := newRig(t)
	s, other := r.add("s", r.child("plain")), r.add("other", r.child("plain"))
	if r.m.level(t.Context(), s) == tool.SandboxOff {
		testenv.Missing(t, "a sandbox")
	}
	inHome := func() string {
		return filepath.Join(regexp.MustCompile(`\bHOME=(\S+)`).FindStringSubmatch(r.call(s, "env", ""))[1], "state")
	}
	r.has(r.call(s, "write", inHome()), "wrote: <nil>")
	r.has(r.call(s, "exit", ""), "7")
	r.has(r.call(s, "read", inHome()), "by the server")
	r.lacks(r.call(other, "read", inHome()), "by the server")
}
