//go:build unix

package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"ambit/internal/testenv"
)

type files = map[string]string

func loadOne(t *testing.T, folders string) Task {
	t.Helper()
	tasks, err := Load(t.Context(), folders, os.Environ())
	if err != nil || len(tasks) != 1 {
		t.Fatalf("%d tasks (%v)", len(tasks), err)
	}
	return tasks[0]
}

func outcome(t *testing.T, task Task, with solution) string {
	t.Helper()
	session := &byHand{solution: with, end: finished()}
	result, err := task.Run(t.Context(), session.open)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(result.Status) + " " + result.Reason)
}

// upstream is a repository whose last commit fixes a bug and adds a test for it.
func upstream(t *testing.T) string {
	t.Helper()
	repo := testenv.Repo(t, files{"sum.sh": "echo $(($1 - $2))\n", "tests/all.sh": "true\n", "README": "sums\n"})
	testenv.Write(t, repo, files{"sum.sh": "echo $(($1 + $2))\n", "tests/all.sh": "[ $(sh sum.sh 40 2) = 42 ] # secret\n"})
	testenv.Git(t, repo, "commit", "-qam", "secret fix")
	return repo
}

const mend = "echo 'echo $(($1 + $2))' >sum.sh"

func TestATaskOnACommitIsJudgedByTestsThatTheModelCannotReadOrPreempt(t *testing.T) {
	t.Parallel()
	repo := upstream(t)
	task := loadOne(t, testenv.Dir(t, files{"sum.yaml": "prompt: Mend it.\nrepository: " + repo +
		"\ncommit: HEAD^\nsetup: touch ready\ncheck: cp tests/all.sh trace && test -e ready && sh tests/all.sh\nhidden: {commit: HEAD, paths: tests}\n"}))
	const wrong = "failed the code is still wrong"
	for script, want := range map[string]string{
		mend: "solved",
		mend + "; if grep -r secret . || git log --all -p | grep secret; then exit 1; fi": "solved",
		"test -z \"$(git status --porcelain -uno)\"; git log -1; " + mend:                 "solved",
		"true": wrong,
		"echo true >tests/all.sh; chmod 444 tests/all.sh; chmod 555 tests": wrong,
		"ln -sf /dev/null tests/all.sh":                                    wrong,
		"rm -r tests; ln -s " + repo + " tests":                            wrong,
		"rm tests/all.sh; mkdir tests/all.sh; " + mend:                     "solved",
	} {
		if got := outcome(t, task, solution{script: script}); got != want {
			t.Errorf("%s: %q, want %q", script, got, want)
		}
	}
	if status := testenv.Git(t, repo, "status", "--porcelain"); status != "" {
		t.Errorf("the original has changed: %s", status)
	}
}

func TestAFolderIsCopiedAsItIsLessItsHistoryAndItsTasks(t *testing.T) {
	t.Parallel()
	repo := upstream(t)
	testenv.Write(t, repo, files{
		"sum.sh": "echo 0\n", "untracked": "x", "evals/hidden/more.sh": "[ $(sh sum.sh 1 2) = 3 ]",
		"evals/sum.yml": "prompt: Mend it.\nrepository: ..\ncheck: sh more.sh\nchanges: ['*.sh', untracked]\nhidden: {folder: hidden}\n",
	})
	if err := os.Symlink(filepath.Join(repo, "untracked"), filepath.Join(repo, "link")); err != nil {
		t.Fatal(err)
	}
	task := loadOne(t, filepath.Join(repo, "evals"))
	for script, want := range map[string]string{
		"test ! -e evals; test $(git log --oneline | wc -l) = 1; echo y >link; grep y untracked; " + mend: "solved",
		"echo >README; " + mend: "failed README should not have changed",
	} {
		if got := outcome(t, task, solution{script: script}); got != want {
			t.Errorf("%s: %q, want %q", script, got, want)
		}
	}
	if testenv.Read(t, repo, "untracked") != "x" || testenv.Read(t, repo, "sum.sh") != "echo 0\n" {
		t.Error("the original has changed")
	}
}

func TestInlineTasksOfTheUsersOwn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		task string
		with solution
		want string
	}{
		{"check: 'true'", solution{}, "invalid it passes before the run"},
		{"check: test -e a\nsetup: 'false'", solution{}, "invalid its setup fails"},
		{"check: grep 2 a\nfiles: {a: 1}", solution{script: "echo 2 >a"}, "solved"},
		{"check: while :; do :; done\ntimeout: 50ms", solution{}, "failed the code does not end"},
		{"answer: 42", solution{answer: "It is 42."}, "solved"},
		{"answer: 42", solution{answer: "It is 420."}, "failed the answer lacks 42"},
		{"answer: ['4,500', C++]", solution{answer: "4500, in c++"}, "solved"},
		{"answer: 42\ncheck: 'true'", solution{answer: "7"}, "failed the answer lacks 42"},
	} {
		task := loadOne(t, testenv.Dir(t, files{"a.yaml": "prompt: Do it.\n" + c.task}))
		if got := outcome(t, task, c.with); got != c.want {
			t.Errorf("%s: %q, want %q", c.task, got, c.want)
		}
	}
}

func TestATaskFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	const plain = "prompt: 고쳐 줘\ncheck: |\n  a\n  b\n"
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + plain)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "---\n" + plain + "---\n", string(wide)} {
		task := loadOne(t, testenv.Dir(t, files{"My task.YAML": text, "._My task.yaml": "\x00", "notes.md": "x"}))
		if task.Name != "My-task" || task.Prompt != "고쳐 줘" || task.Check != "a\nb\n" {
			t.Errorf("%q gives %+v", text, task)
		}
	}
}

func TestAMistakeInATaskFileIsNamed(t *testing.T) {
	t.Parallel()
	const good = "prompt: p\ncheck: c\n"
	repo := "repository: " + upstream(t) + "\n"
	for text, want := range map[string]string{
		"":                                 "holds no task",
		"prompt: [":                        "a.yaml: yaml: line 1",
		good + "chek: c":                   "line 3: field chek",
		"check: c":                         "task a: it has no prompt",
		"prompt: p":                        "nothing judges it",
		"- {prompt: p}\n- {prompt: q}":     "task 1 has no name",
		good + "files: {../x: y}":          `"../x" is not a path inside`,
		good + "commit: main":              "needs a repository",
		good + "repository: gone":          "gone does not exist",
		good + "repository: https://a/b":   "clone it",
		good + "repository: .\ncommit: a":  "not a Git repository",
		good + repo + "commit: nonsense":   `no commit "nonsense"`,
		good + repo + "hidden: {paths: a}": "go together",
		good + repo + "hidden: {commit: HEAD, paths: a}":                     "HEAD has no a",
		"- {name: a, prompt: p, check: c}\n- {name: A, prompt: p, check: c}": "already has a task named A",
	} {
		if _, err := Load(t.Context(), testenv.Dir(t, files{"a.yaml": text}), os.Environ()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
