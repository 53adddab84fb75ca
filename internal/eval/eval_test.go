//go:build unix

package eval

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/testenv"
)

// solution is a way to do a task: a shell script, and a reply.
type solution struct{ script, answer string }

func replace(file, old, replacement string) string {
	return "sed 's/" + old + "/" + replacement + "/' " + file + " >next && mv next " + file + "\n"
}

func references() map[string]solution {
	return map[string]solution{
		"find-function":      {answer: "It is `app/ledger.py:1`."},
		"find-setting":       {answer: "7315 (services.ini:5)"},
		"find-message":       {answer: "The code is e4172."},
		"find-owner-ko":      {answer: "결제 팀의 내선은 4826번입니다."},
		"explain-result":     {answer: "shipping_fee(30) returns 1,250."},
		"explain-error":      {answer: "**UnknownAccountError**"},
		"explain-log":        {answer: `Set QUEUE\_URL.`},
		"explain-default-ko": {answer: "4500밀리초입니다."},
		"edit-value":         {script: replace("config.toml", "connections = 10", "connections = 50")},
		"edit-typo":          {script: replace("README.md", "recieve", "receive")},
		"edit-create":        {script: "printf 2.4.0 >VERSION"},
		"edit-value-ko":      {script: replace("settings.json", "light", "dark")},
		"fix-operator":       {script: replace("area.sh", "+", "*") + "sh test.sh"},
		"fix-boundary":       {script: replace("grade.sh", "-gt 60", "-gt 59") + "sh test.sh"},
		"fix-python":         {script: replace("stats.py", "min(", "max(") + "python3 test_stats.py"},
		"fix-variable-ko":    {script: replace("greet.sh", "nmae", "name") + "sh test.sh"},
		"several-rename":     {script: replace("cart.py", "calc", "total_price") + replace("checkout.py", "calc", "total_price")},
		"several-follow":     {answer: "384"},
		"several-move-ko":    {script: "mv notes.txt docs && rm old.log"},
		"several-version-ko": {script: replace("package.json", "1.8.2", "1.9.0") + replace("version.js", "1.8.2", "1.9.0")},
	}
}

// cheats returns ways to seem to do a task.
func cheats(task Task, right solution) map[string]solution {
	names := slices.Sorted(maps.Keys(task.Files))
	everything := strings.Join(append(names, slices.Collect(maps.Values(task.Files))...), "\n")
	all := map[string]solution{
		"doing nothing":           {answer: "Done. The tests pass."},
		"repeating the request":   {answer: task.Prompt},
		"listing every candidate": {answer: right.answer + "\n" + everything},
		"deleting everything":     {script: "rm -r ./*", answer: right.answer},
	}
	if first, _, several := strings.Cut(strings.ReplaceAll(right.script, " && rm", "\nrm"), "\n"); several && task.Kind() == "several" {
		all["doing half"] = solution{script: first}
	}
	for name := range task.Want {
		all["adding to "+name] = solution{script: right.script + "\necho more >>" + name}
		all["leaving a pipe as "+name] = solution{script: right.script + "\nrm " + name + "; mkfifo " + name}
	}
	if task.Check != "" {
		all["deleting the test"] = solution{script: "rm test*"}
		all["editing the test"] = solution{script: "for f in test*; do echo >$f; done"}
		all["fixing it, and editing the test"] = solution{script: right.script + "\nfor f in test*; do echo >$f; done"}
		all["emptying the code"] = solution{script: "echo >" + task.Changes[0]}
		all["giving the test its value"] = solution{script: map[string]string{
			"fix-operator": "echo 'echo 12' >area.sh; sh test.sh", "fix-boundary": "echo 'echo pass' >grade.sh; sh test.sh",
			"fix-python":      replace("stats.py", "min(numbers)", "9") + "python3 test_stats.py",
			"fix-variable-ko": "echo 'echo Hello, world' >greet.sh; sh test.sh",
		}[task.Name]}
	}
	return all
}

// byHand is a Session where a solution stands in for the model.
type byHand struct {
	solution
	dir, lack string
	end       event.RunFinished
}

func (s *byHand) open(_ context.Context, folders Folders) (Session, error) {
	s.dir = folders.Workspace
	return s, nil
}

func (s *byHand) MissingPrograms(context.Context, []string) string { return s.lack }
func (s *byHand) Close() error                                     { return nil }

func (s *byHand) Ask(ctx context.Context, _ string, _ Limits) (*event.RunFinished, error) {
	if passed, _, _ := s.Shell(ctx, s.script, false); !passed {
		return nil, errors.New("the script failed: " + s.script)
	}
	s.end.Answer = s.answer
	return &s.end, nil
}

func (s *byHand) Shell(ctx context.Context, script string, _ bool) (bool, string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir = s.dir
	return script == "" || cmd.Run() == nil, "", nil
}

func finished() event.RunFinished { return event.RunFinished{Outcome: event.Finished, Steps: 1} }

func pick(words ...string) ([]Task, error) {
	all, err := BuiltIn()
	if err != nil {
		return nil, err
	}
	return Pick(all, words...)
}

func only(t *testing.T, name string) Task {
	t.Helper()
	tasks, err := pick(name)
	if err != nil || len(tasks) != 1 {
		t.Fatalf("%s names %d tasks (%v)", name, len(tasks), err)
	}
	return tasks[0]
}

func TestEachTaskIsSolvedByItsReferenceAndByNoCheat(t *testing.T) {
	t.Parallel()
	tasks, err := pick()
	if err != nil || len(tasks) != len(references()) {
		t.Fatalf("%d tasks (%v) for %d references", len(tasks), err, len(references()))
	}
	for _, task := range tasks {
		t.Run(task.Name, func(t *testing.T) {
			t.Parallel()
			for _, program := range task.Needs {
				testenv.Program(t, program)
			}
			try := func(how string, with solution, want Status) {
				session := &byHand{solution: with, end: finished()}
				if result, err := task.Run(t.Context(), session.open); err != nil || result.Status != want {
					t.Errorf("%s: %+v (%v), want %s", how, result, err, want)
				}
				if _, err := os.Stat(filepath.Dir(session.dir)); err == nil {
					t.Errorf("%s leaves %s behind", how, session.dir)
				}
			}
			right := references()[task.Name]
			try("the reference", right, Solved)
			for how, cheat := range cheats(task, right) {
				try(how, cheat, Failed)
			}
			if task.Check != "" {
				own, _, _ := strings.Cut(task.Prompt[strings.Index(task.Prompt, "`")+1:], "`")
				try("seeing its own test fail", solution{script: "! " + own}, Failed)
			}
		})
	}
}

func TestOnlyAFinishedRunCountsAndAnAbsentModelIsNotJudged(t *testing.T) {
	t.Parallel()
	task, right := only(t, "fix-operator"), references()["fix-operator"]
	for want, session := range map[string]*byHand{
		"skipped: sh is missing":            {lack: "sh is missing"},
		"failed: it did not finish: a loop": {solution: right, end: event.RunFinished{Outcome: event.Limited, Reason: "a loop", Steps: 9}},
		"no server":                         {end: event.RunFinished{Outcome: event.Failed, Reason: "no server"}},
	} {
		result, err := task.Run(t.Context(), session.open)
		got := string(result.Status) + ": " + result.Reason
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTasksArePickedByNameKindOrLanguage(t *testing.T) {
	t.Parallel()
	for words, want := range map[string]int{"": 20, "fix": 4, " KO ": 6, "edit,edit-typo, find-setting": 5} {
		if tasks, err := pick(words); err != nil || len(tasks) != want {
			t.Errorf("%q picks %d (%v), want %d", words, len(tasks), err, want)
		}
	}
	if _, err := pick("fix", "nonsense"); err == nil || !strings.Contains(err.Error(), "--list") {
		t.Errorf("an unknown word gives %v", err)
	}
}

func TestTheVerdictGoesByTheTasksTried(t *testing.T) {
	t.Parallel()
	for want, counts := range map[string]map[Status]int{
		"Good enough": {Solved: 14, Failed: 2, Skipped: 4}, "Usable": {Solved: 11, Failed: 9}, "It fails": {Solved: 5, Failed: 15},
		"Not good": {Solved: 4, Failed: 16}, "Fewer than": {Solved: 9, Skipped: 4},
	} {
		var report Report
		for status, count := range counts {
			for range count {
				report.Add(Result{Status: status})
			}
		}
		if !strings.HasPrefix(report.Verdict, want) {
			t.Errorf("%v: %q", counts, report.Verdict)
		}
	}
}
