//go:build unix

package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

// driver works one of Ambit's interfaces as its user would. It puts each question to scene.answer.
type driver interface {
	// send sends a message: to a new conversation the first time, and to that one afterwards.
	// It waits until the run has ended or the message is refused, and returns what the user was shown.
	send(message) string
	// carryOn takes up the latest conversation where it stopped, whichever interface began it. It returns as send does.
	carryOn() string
	// stop asks for the run under way to end.
	stop()
	// undo takes back the last run's changes.
	undo()
}

// message is a text with all that can be chosen for it.
type message struct {
	text string
	// mode is the run mode that the user chooses, if any.
	mode string
	// attach names files of the workspace.
	attach []string
	// budget is a flag such as --max-steps=2.
	budget string
}

// flags are the message's choices as `ambit run` takes them.
func (m message) flags() (flags []string) {
	if m.mode != "" {
		flags = append(flags, "--mode="+m.mode)
	}
	if m.budget != "" {
		flags = append(flags, m.budget)
	}
	for _, name := range m.attach {
		flags = append(flags, "--attach="+name)
	}
	return flags
}

// The names of the interfaces.
const (
	viaRun           = "run"
	viaTerminal      = "terminal"
	viaAPI           = "api"
	viaEditor        = "acp"
	viaGoal          = "goal"
	viaAutomation    = "automation"
	viaAutomatedGoal = "automated goal"
	viaEval          = "eval"
)

func drivers(s *scene) map[string]driver {
	return map[string]driver{
		viaRun:           &runDriver{commandLine: commandLine{s}},
		viaTerminal:      &terminalDriver{s: s},
		viaAPI:           &apiDriver{s: s},
		viaEditor:        &editorDriver{s: s},
		viaGoal:          &goalDriver{commandLine: commandLine{s}},
		viaAutomation:    &automationDriver{commandLine: commandLine{s}},
		viaAutomatedGoal: &automationDriver{commandLine: commandLine{s}, asGoal: true},
		viaEval:          evalDriver{commandLine{s}},
	}
}

// scenario is a behaviour that is the same in every interface.
type scenario struct {
	name   string
	play   func(*scene)
	except []exception
}

// exception says why a scenario cannot apply to some interfaces.
type exception struct {
	why        string
	interfaces []string
}

func not(why string, interfaces ...string) exception { return exception{why, interfaces} }

func (c scenario) appliesTo(name string) bool {
	return !slices.ContainsFunc(c.except, func(e exception) bool { return slices.Contains(e.interfaces, name) })
}

func TestEveryInterface(t *testing.T) {
	t.Parallel()
	for _, c := range scenarios() {
		for name := range drivers(nil) {
			if c.appliesTo(name) {
				t.Run(c.name+"/"+name, func(t *testing.T) {
					s := newScene(t, name)
					defer s.awaitUser()
					c.play(s)
				})
			}
		}
	}
}

// scene is a user with a default provider and a trusted folder, at one interface.
type scene struct {
	*user
	driver
	// all holds the drivers of the other interfaces too.
	all     map[string]driver
	records *store.Store
	// approval is the folder's approval mode, and rules are its saved rules. An automation gets both as grants.
	approval string
	rules    []string
	// decide answers questions. Without it, each is denied.
	decide    func() bool
	questions int

	// acting is held while the user does something during a request, which the run's end may overtake.
	acting sync.Mutex

	mutex sync.Mutex
	// process is the Ambit that a driver started last.
	process *os.Process
}

func newScene(t *testing.T, via string) *scene {
	s := &scene{user: newUser(t, files{"notes.txt": "private notes"})}
	s.all = drivers(s)
	s.driver = s.all[via]
	var err error
	s.records, err = store.Open(s.Context(), s.home)
	s.must(err)
	s.Cleanup(func() { s.must(s.records.Close()) })
	s.addProvider("first", s.model)
	s.trust("auto")
	watchdog := time.AfterFunc(patience, s.kill)
	s.Cleanup(func() {
		if !watchdog.Stop() {
			s.Error("Ambit hung, and was killed")
		}
	})
	return s
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// elsewhere runs a command that must succeed, in another process. The model's turns may call it.
func (s *scene) elsewhere(arguments ...string) {
	s.Helper()
	if got := s.ambit(arguments...); got.status != 0 {
		s.Errorf("ambit %v: exit status %d: %s", arguments, got.status, got.stderr)
	}
}

// after is a reply that the model gives once another process has run a command.
func (s *scene) after(command string, reply turn) turn {
	return s.meanwhile(func() { s.elsewhere(strings.Fields(command)...) }, reply)
}

// meanwhile is a reply that the model gives once do has returned.
func (s *scene) meanwhile(do func(), reply turn) turn {
	return turn{Do: func(request) turn {
		s.acting.Lock()
		defer s.acting.Unlock()
		do()
		return reply
	}}
}

func (s *scene) awaitUser() {
	s.acting.Lock()
	defer s.acting.Unlock()
}

// done is the reply that ends the work, also a goal's.
func done() turn {
	return turn{Do: func(r request) turn {
		if slices.Contains(r.Tools, "finish_goal") {
			return calls(finish("All done."))
		}
		return say("All done.")
	}}
}

func refused() turn { return turn{Status: 400, Error: "the provider refuses"} }

func (s *scene) addProvider(name string, model *modeltest.Server) {
	s.elsewhere("provider", "add", name, "--protocol", "responses", "--base-url", model.URL("responses"), "--model", modeltest.Model)
}

func (s *scene) trust(approval string) {
	s.approval = approval
	s.must(s.records.SaveTrust(s.Context(), store.Trust{Workspace: s.dir, Approval: approval}))
}

func (s *scene) allow(rules ...string) {
	s.rules = rules
	s.elsewhere(append([]string{"rules", "add"}, rules...)...)
}

func (s *scene) answer() (yes bool) {
	s.questions++
	return s.decide != nil && s.decide()
}

// launch notes the process that start starts, before the model can hear from it.
func (s *scene) launch(start func() *os.Process) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.process = start()
}

func (s *scene) current() *os.Process {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.process
}

func (s *scene) kill() {
	if process := s.current(); process != nil {
		_ = process.Kill() // it may have ended
	}
}

// limitFiles sets the size to which the running Ambit, if there is one, can write files. With "0" its disk is as good as full.
func (s *scene) limitFiles(bytes string) {
	limit := s.command()
	limit.Path = testenv.Program(s, "prlimit")
	limit.Args = []string{"prlimit", "--fsize=" + bytes + ":", "--pid", strconv.Itoa(s.current().Pid)}
	_ = limit.Run() // it may have ended
}

// conversation returns the ID of the latest one.
func (s *scene) conversation() string {
	s.Helper()
	latest, err := s.records.Conversations(s.Context(), "", 1)
	if len(latest) == 0 {
		s.Fatalf("there is no conversation (%v)", err)
	}
	return latest[0].ID
}

func (s *scene) lastEnd() *event.RunFinished {
	s.Helper()
	page, _, err := s.records.EventPage(s.Context(), store.Filter{NewestFirst: true, Types: []event.Payload{new(event.RunFinished)}}, 1, 0)
	if len(page) == 0 {
		s.Fatalf("no run has ended (%v)", err)
	}
	end, _ := page[0].Data.(*event.RunFinished)
	return end
}

// ended checks how the latest run ended.
func (s *scene) ended(outcome event.Outcome, code string) {
	s.Helper()
	if end := s.lastEnd(); end.Outcome != outcome || end.Code != code {
		s.Errorf("the run ended as %s %q (%s), want %s %q", end.Outcome, end.Code, end.Reason, outcome, code)
	}
}

// stored returns all that an export of the conversations holds.
func (s *scene) stored() string {
	s.Helper()
	return s.ambit("history", "export", s.conversation(), "--format", "json").want(0).stdout
}

// sent returns all that the model was sent.
func (s *scene) sent() string {
	var all strings.Builder
	for _, r := range s.model.Requests() {
		all.Write(r.Body)
	}
	return all.String()
}

func (s *scene) asked(times int) {
	s.Helper()
	if got := len(s.model.Requests()); got != times {
		s.Errorf("the model was asked %d times, want %d", got, times)
	}
}
