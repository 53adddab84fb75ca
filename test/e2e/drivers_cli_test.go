//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"ambit/internal/testenv"
)

// commandLine is what the drivers share that run one command at a time, with no terminal.
type commandLine struct{ s *scene }

func (c commandLine) run(arguments ...string) outcome {
	var output bytes.Buffer
	cmd := c.s.command(arguments...)
	cmd.Stdout, cmd.Stderr = &output, &output
	c.s.launch(func() *os.Process {
		c.s.must(cmd.Start())
		return cmd.Process
	})
	_ = cmd.Wait() // the status is returned
	return outcome{T: c.s.T, status: cmd.ProcessState.ExitCode(), stdout: output.String()}
}

func (c commandLine) stop() { _ = c.s.current().Signal(os.Interrupt) }

func (c commandLine) undo() { c.run("undo").want(0) }

// wrongUsage is the exit status of a command that was refused before it began anything.
const wrongUsage = 2

// runDriver is `ambit run PROMPT`.
type runDriver struct {
	commandLine
	begun bool
}

func (d *runDriver) send(m message) string {
	arguments := append([]string{"run", m.text}, m.flags()...)
	if d.begun {
		arguments = append(arguments, "--resume=last")
	}
	got := d.run(arguments...)
	d.begun = d.begun || got.status != wrongUsage
	return got.stdout
}

func (d *runDriver) carryOn() string { return d.run("run", "--resume=last").stdout }

// goalDriver is `ambit goal run`.
type goalDriver struct {
	commandLine
	begun bool
}

func (d *goalDriver) send(m message) string {
	if d.begun {
		return d.run(append([]string{"goal", "resume", "--message", m.text}, m.flags()...)...).stdout
	}
	d.s.needSandbox()
	got := d.run(append([]string{"goal", "run", m.text}, m.flags()...)...)
	d.begun = got.status != wrongUsage
	return got.stdout
}

func (d *goalDriver) carryOn() string { return d.run("goal", "resume").stdout }

// automationDriver runs an automation named job by hand, and answers one question in the inbox.
type automationDriver struct {
	commandLine
	asGoal, added bool
}

func (d *automationDriver) send(m message) string {
	if saved := d.save(m); saved.status != 0 {
		return saved.stdout
	}
	arguments := []string{"automation", "run", "job"}
	for _, name := range m.attach {
		arguments = append(arguments, "--payload="+name)
	}
	const parked = 4
	got := d.run(arguments...)
	if got.status != parked {
		return got.stdout
	}
	ticket, verdict := d.run("automation", "inbox").after("automation approve"), "deny"
	if d.s.answer() {
		verdict = "approve"
	}
	return got.stdout + d.run("automation", verdict, ticket).stdout
}

func (d *automationDriver) save(m message) outcome {
	if d.added {
		return d.run("automation", "edit", "job", m.text)
	}
	arguments := []string{"automation", "add", "job", m.text, "--workspace=.", "--approve=" + d.s.approval}
	for _, rule := range d.s.rules {
		arguments = append(arguments, "--grant="+rule)
	}
	if d.asGoal {
		d.s.needSandbox()
		arguments = append(arguments, "--goal")
	}
	got := d.run(append(arguments, message{budget: m.budget}.flags()...)...)
	d.added = got.status == 0
	return got
}

func (d *automationDriver) carryOn() string {
	d.s.Fatal("an automation's run cannot be carried on")
	return ""
}

// evalDriver is `ambit eval` with one task, on a copy of the workspace.
type evalDriver struct{ commandLine }

func (d evalDriver) send(m message) string {
	task, err := json.Marshal(args{"prompt": m.text, "repository": d.s.dir, "answer": "done"})
	d.s.must(err)
	tasks := testenv.Dir(d.s, files{"task.yaml": string(task)})
	return d.run(append([]string{"eval", "--verbose", "--tasks", tasks}, m.flags()...)...).stdout
}

func (d evalDriver) carryOn() string {
	d.s.Fatal("an evaluation cannot be carried on")
	return ""
}

// terminalDriver is `ambit run` without a prompt, on a pseudo-terminal.
type terminalDriver struct {
	s *scene
	// screen is nil while Ambit is not running.
	screen *screen
}

func (d *terminalDriver) start(flags ...string) string {
	d.s.launch(func() *os.Process {
		d.s.env = append(d.s.env, "TERM=dumb")
		d.screen = d.s.terminal(slices.Concat([]string{"run"}, flags)...)
		return d.screen.cmd.Process
	})
	return d.await()
}

// await answers questions until Ambit waits for a message, or has ended.
func (d *terminalDriver) await() string {
	const editing, question = "\n> ", "Allow?"
	screen := d.screen
	from := screen.seen
	for {
		switch unseen := screen.shown[screen.seen:]; {
		case strings.Contains(unseen, question) && d.s.answer():
			screen.answer("y")
		case strings.Contains(unseen, question):
			screen.answer("n")
		case strings.Contains(unseen, editing):
			return screen.prompted().shown[from:]
		case !screen.more("the prompt"):
			_ = screen.cmd.Wait() // it was refused, killed or left
			d.screen = nil
			return screen.shown[from:]
		}
	}
}

func (d *terminalDriver) enter(keys string) string {
	d.screen.keys(keys)
	return d.await()
}

func (d *terminalDriver) send(m message) (shown string) {
	if d.screen == nil {
		shown = d.start(m.flags()...)
	}
	if d.screen == nil {
		return shown
	}
	return d.enter(m.text + "\r")
}

func (d *terminalDriver) leave() {
	if d.screen != nil {
		d.enter("\x04")
	}
}

func (d *terminalDriver) carryOn() string {
	d.leave()
	return d.start("--resume=last")
}

func (d *terminalDriver) stop() {
	d.s.current() // waits until the screen is set
	d.screen.keys("\x03")
}

func (d *terminalDriver) undo() { d.enter("/undo\r") }
