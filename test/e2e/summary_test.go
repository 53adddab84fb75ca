//go:build unix

package e2e

import (
	"testing"

	"ambit/internal/testenv"
)

func uncoveredChangeIsNamed(s *scene) {
	s.allow("unsandboxed:rm -r node_modules")
	testenv.Write(s, s.dir, files{".gitignore": "node_modules/\n", "node_modules/left-pad/index.js": "pad"})
	s.model.Add(scanned("rm", "-r", "node_modules"), done())
	shown := s.send(message{text: "go"})
	contains(s.T, encode(args{"end": s.lastEnd()}), `"uncovered":["node_modules/ (ignored packages or cache)"]`)
	if s.driver != s.all[viaAPI] { // which shows that event
		contains(s.T, shown, "Changed but not covered by undo: node_modules/ (ignored packages or cache).")
	}
	lacks(s.T, shown, "No files changed")
}

func TestChangesThatCannotBeRecordedAreNotCalledNone(t *testing.T) {
	u := newUser(t, nil)
	u.smallDisk()
	u.model.Add(calls(script("head -c 6000000 /dev/urandom | split -b 500000")), say("Done."))
	got := u.run("go", "--workspace", u.dir, "--trust", "--approve=auto", "--sandbox=off")
	contains(t, got.stderr, "Some of this run's changes could not be determined.")
	lacks(t, got.stderr, "No files changed")
}

func TestSummarySaysThatABackgroundCommandsChangesAreMissingUntilItsEnd(t *testing.T) {
	u := newUser(t, nil)
	u.needSandbox()
	start := calls(call("run_command", args{"script": "echo x > a.txt; sleep 60", "background": true}))
	u.model.Add(start, say("Started."), start, calls(call("stop_command", args{"id": 1})), say("Stopped."))
	const pending = "The changes of a background command are not listed yet."
	running := u.run("go", "--trust", "--approve=auto").want(0).stderr
	contains(t, running, pending)
	lacks(t, running, "No files changed")
	lacks(t, u.run("go", "--trust", "--approve=auto").want(0).stderr, pending)
}

func TestInstalledPackagesAreOneLine(t *testing.T) {
	u := newUser(t, nil)
	u.needSandbox()
	u.model.Add(calls(script("mkdir node_modules; for i in $(seq 30); do echo code $i > node_modules/$i.js; done; echo {} > package.json")), say("Done."))
	got := u.run("go", "--trust", "--approve=auto").want(0)
	contains(t, got.stderr, "2 files changed: node_modules/ (30 changes), package.json")
	u.results("Changed: node_modules/ (new, 30 files), package.json (new)")
	shown := u.ambit("changes", "last").want(0).stdout
	contains(t, shown, "Create node_modules/ (changed during a command; 30 installed or generated files)")
	lacks(t, shown, "code 1")
	u.ambit("undo", "--keep", "node_modules/").want(0)
	u.has(files{"node_modules/1.js": "code 1\n", "package.json": ""})
	u.ambit("undo", "--file", "node_modules/").want(0)
	u.has(files{"node_modules/1.js": ""})
}
