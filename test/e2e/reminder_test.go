//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func TestAModelThatEndsOnCodeItHasNotRunIsRemindedOnce(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "make")
	change, auto := write("lib.c", "int a;\n"), []string{"--approve", "auto"}
	for name, c := range map[string]struct {
		flags    []string
		calls    []modeltest.Call
		noCheck  bool
		reminded bool
	}{
		"an edit":                   {flags: auto, calls: []modeltest.Call{change}, reminded: true},
		"an edit after the check":   {flags: auto, calls: []modeltest.Call{argv("make", "test"), change}, reminded: true},
		"an edit by a command":      {flags: auto, calls: []modeltest.Call{script("echo 'int a;' > lib.c")}, reminded: true},
		"a rule for the check":      {flags: []string{"--approve", "edits", "--allow", "run:make test"}, calls: []modeltest.Call{change}, reminded: true},
		"only a look after it":      {flags: auto, calls: []modeltest.Call{change, script("ls; grep int lib.c")}, reminded: true},
		"a command after the edit":  {flags: auto, calls: []modeltest.Call{change, argv("make", "test")}},
		"only prose":                {flags: auto, calls: []modeltest.Call{write("README.md", "Read me.\n")}},
		"no known check":            {flags: auto, calls: []modeltest.Call{change}, noCheck: true},
		"nobody to allow a command": {flags: []string{"--approve", "edits"}, calls: []modeltest.Call{change}},
		"commands denied":           {flags: []string{"--approve", "auto", "--deny", "run"}, calls: []modeltest.Call{change}},
	} {
		t.Run(name, func(t *testing.T) {
			project := files{"Makefile": "test:\n\t@true\n"}
			if c.noCheck {
				project = nil
			}
			u := newUser(t, project, calls(c.calls...), say("first answer"), say("second answer"))
			u.needSandbox()
			answer := u.run(slices.Concat(c.flags, []string{"--trust", "go"})...).want(0).stdout
			if reminded := strings.Contains(told(u.lastRequest()), "run nothing since"); reminded != c.reminded || strings.Contains(answer, "second") != c.reminded {
				t.Errorf("reminded: %v, with the answer %q", reminded, answer)
			}
			u.eachRequestExtendsTheLast()
		})
	}
}
