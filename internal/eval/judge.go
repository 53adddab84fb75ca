package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// maxFile is far more than any task's file holds.
	maxFile = 1 << 20
	// checkTimeout ends a check of code that never does.
	checkTimeout = 30 * time.Second
)

// judge returns why the task is not solved, or nothing if it is.
func (t Task) judge(ctx context.Context, dir, answer string, site Site) (fault string, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if fault := t.judgeFiles(root); fault != "" {
		return fault, nil
	}
	if t.Check == "" {
		return t.judgeAnswer(answer)
	}
	bounded, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	switch passed, err := site.Check(bounded, t.Check); {
	case ctx.Err() == nil && bounded.Err() != nil:
		return "the code does not end", nil
	case err != nil || passed:
		return "", errors.Join(err, ctx.Err())
	}
	return "the code is still wrong", ctx.Err()
}

func (t Task) judgeFiles(root *os.Root) string {
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		if _, wanted := t.Want[name]; wanted || slices.Contains(t.Changes, name) || slices.Contains(t.Gone, name) {
			continue
		}
		if content, ok := read(root, name); !ok || content != t.Files[name] {
			return name + " should not have changed"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Want)) {
		switch content, ok := read(root, name); {
		case !ok:
			return name + " is missing"
		case content == t.Files[name]:
			return name + " is unchanged"
		case trimmed(content) != trimmed(t.Want[name]):
			return name + " is not as asked"
		}
	}
	for _, name := range t.Gone {
		if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return name + " is still there"
		}
	}
	return ""
}

// read takes only a plain file, since a command may have left a pipe or a link in its place.
func read(root *os.Root, name string) (string, bool) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", false
	}
	content, err := root.ReadFile(name)
	return string(content), err == nil
}

// trimmed leaves out blank lines, and space at the ends of lines.
func trimmed(text string) (kept string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			kept += line + "\n"
		}
	}
	return kept
}

func (t Task) judgeAnswer(answer string) (string, error) {
	if t.Answer == nil {
		return "", nil
	}
	candidate, err := regexp.Compile("(?i)" + t.Among)
	if err != nil {
		return "", err
	}
	// 4,500 is 4500, and Markdown may escape an underscore.
	answer = regexp.MustCompile(`(\d),(\d{3}\b)`).ReplaceAllString(strings.ReplaceAll(answer, `\_`, "_"), "$1$2")
	named := candidate.FindAllString(answer, -1)
	holds := func(list []string, word string) bool {
		return slices.ContainsFunc(list, func(each string) bool { return strings.EqualFold(each, word) })
	}
	for _, right := range t.Answer {
		if !holds(named, right) {
			return "the answer lacks " + right, nil
		}
	}
	for _, word := range named {
		if !holds(t.Answer, word) {
			return fmt.Sprintf("the answer also names %.40s", word), nil
		}
	}
	return "", nil
}
