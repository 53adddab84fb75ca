package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// maxFile is far more than any wanted file holds.
const maxFile = 1 << 20

// judge returns why the task is not solved, or nothing if it is.
func (a *attempt) judge(ctx context.Context, answer string) (fault string, err error) {
	for _, name := range slices.Sorted(maps.Keys(a.fixed)) {
		if digest(a.root, name) != a.fixed[name] {
			return name + " should not have changed", nil
		}
	}
	if fault := a.judgeFiles(a.root); fault != "" {
		return fault, nil
	}
	if fault, err := a.judgeAnswer(answer); fault != "" || err != nil || a.Check == "" {
		return fault, err
	}
	if err := a.Hidden.folders(a.root); err != nil {
		return "the hidden files cannot be put in place: " + err.Error(), nil //nolint:nilerr // the run has left something in their way
	}
	err = a.withSession(ctx, func(session Session) error {
		bounded, cancel := context.WithTimeout(ctx, a.checkTimeout())
		defer cancel()
		passed, output, err := session.Shell(bounded, a.Check, false)
		a.result.Output = output
		if bounded.Err() != nil {
			fault = "the code does not end"
			return nil
		}
		if !passed {
			fault = "the code is still wrong"
		}
		return err
	})
	return fault, err
}

// noteFixed records those of the project's files that the task does not let change.
func (a *attempt) noteFixed(names []string) {
	if a.Check != "" && len(a.Changes) == 0 {
		return
	}
	free := slices.AppendSeq(slices.Concat(a.Changes, a.Gone), maps.Keys(a.Want))
	a.fixed = map[string]string{}
	for _, name := range names {
		covers := func(pattern string) bool {
			pattern, name := path.Clean(pattern), path.Clean(name)
			return pattern == name || doublestar.MatchUnvalidated(pattern, name) || strings.HasPrefix(name, pattern+"/")
		}
		if !slices.ContainsFunc(free, covers) {
			a.fixed[name] = digest(a.root, name)
		}
	}
}

// digest stands for a plain file's content or a link's target. It is empty for anything else.
func digest(root *os.Root, name string) string {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		target, _ := root.Readlink(name)
		return target
	}
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}

func (t Task) judgeFiles(root *os.Root) string {
	for _, name := range slices.Sorted(maps.Keys(t.Want)) {
		switch content, ok := read(root, name); {
		case !ok:
			return name + " is missing"
		case content == t.Files[name] && content != t.Want[name]:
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
	answers := make([]string, len(t.Answer))
	for i, right := range t.Answer {
		answers[i] = plain(right)
	}
	candidate, err := regexp.Compile("(?i)" + cmp.Or(t.Among, anyOf(answers)))
	if err != nil {
		return "", err
	}
	named := candidate.FindAllString(plain(answer), -1)
	holds := func(list []string, word string) bool {
		return slices.ContainsFunc(list, func(each string) bool { return strings.EqualFold(each, word) })
	}
	for _, right := range answers {
		if !holds(named, right) {
			return "the answer lacks " + right, nil
		}
	}
	for _, word := range named {
		if !holds(answers, word) {
			return fmt.Sprintf("the answer also names %.40s", word), nil
		}
	}
	return "", nil
}

// plain reads 4,500 as 4500, and takes off the backslash that Markdown may put before an underscore.
func plain(text string) string {
	return regexp.MustCompile(`(\d),(\d{3}\b)`).ReplaceAllString(strings.ReplaceAll(text, `\_`, "_"), "$1$2")
}

// anyOf returns a pattern for any of the texts, but not as part of a longer word or number.
func anyOf(texts []string) string {
	var patterns []string
	for _, text := range slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(b) - len(a) }) {
		pattern := regexp.QuoteMeta(text)
		if regexp.MustCompile(`^\w`).MatchString(text) {
			pattern = `\b` + pattern
		}
		if regexp.MustCompile(`\w$`).MatchString(text) {
			pattern += `\b`
		}
		patterns = append(patterns, pattern)
	}
	return strings.Join(patterns, "|")
}
