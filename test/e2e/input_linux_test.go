package e2e

import "testing"

func inTerminal(text string) turn {
	return calls(call("run_command", args{"script": text, "terminal": true}))
}

func typing(text string) turn {
	return calls(call("run_command", args{"terminal_id": 1, "stdin": text, "timeout_s": 60}))
}

func TestInputAsksWithItsReceiverDespiteARuleAndObeysDenyRules(t *testing.T) {
	u := newUser(t, nil, inTerminal("bash --norc"), typing("tou"), typing("ch denied\n"), typing("\x03echo $((6*7))\n"), say("Done."))
	u.needSandbox()
	s := u.terminal(u.runArgs("--trust", "--allow", "run-prefix:bash", "--deny", "run-prefix:touch", "go")...)
	s.expect("Type into terminal 1", "tou", "It goes to this running command", "bash --norc").answer("y")
	s.expect("Type into terminal 1", "echo $((6*7))⏎", "Typed before, on the same line: tou").answer("n").expect("Done.").end(0, 2)
	u.results("terminal_id: 1", "tou", "Denied by the rule", "")
	u.has(files{"denied": ""})
	u.eachRequestExtendsTheLast()
}

func TestInputOfALaterRunIsUndoneAfterAKill(t *testing.T) {
	for _, level := range []string{"full", "off"} {
		t.Run(level, func(t *testing.T) {
			u := newUser(t, files{"a.txt": "old\n"},
				inTerminal(`while read -rp "name? " name; do exec 3> a.txt; echo "$name" >&3; echo "hello $name"; done`), typing("one\n"), say("First."),
				typing("two\n"), turn{Silent: true})
			u.needSandbox()
			u.env = append(u.env, "TERM=dumb")
			s := u.terminal(u.runArgs("--trust", "--approve", "auto", "--sandbox", level)...)
			s.expect("> ").keys("go\r").expect("hello one", "First.", "> ").keys("again\r").expect("hello two")
			if err := s.cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			s.end(-1, 0)
			u.ambit("undo", "--yes").want(0)
			u.has(files{"a.txt": "one\n"})
			u.ambit("undo", "--yes").want(0)
			u.has(files{"a.txt": "old\n"})
		})
	}
}

func TestAGoalsProofSeesWhatInputChanged(t *testing.T) {
	claim := calls(finish("Mended."))
	u := newUser(t, project(), inTerminal(`read -rp "new test? " test; echo "$test" > tests/answer_test.sh; read -rp "more? "`), typing("true\n"), claim, claim)
	u.needSandbox()
	u.goal("--check", "sh run.sh", "Make the answer right").want(3, "test changed: tests/answer_test.sh")
	u.ambit("undo").want(0)
	u.has(project())
}
