package code

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	"ambit/internal/tool"
	"ambit/internal/tools/code/lsp"
)

// maxEdited is how many of a server's files a change may touch and still be checked.
const maxEdited = 200

// original is a file as it was before the edits that a check is about.
type original struct {
	// text is empty if the file did not exist, which is the nearest that a server can be shown.
	text string
	// movedFrom is its earlier path, if it had another.
	movedFrom string
}

// check finds the errors that some edits have caused.
type check struct {
	server *instance
	// edited is by absolute path, and immutable.
	edited map[string]original
	cancel context.CancelFunc
	// deadline is how long results wait for it, and waited says that one has.
	deadline time.Time
	waited   bool

	// done is closed once these are set. checked has the text of each edited file.
	done    chan struct{}
	found   []problem
	checked map[string]string
}

func (c *check) isDone() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// problem is an error in a file.
type problem struct {
	// name is the file's, as it is shown.
	name    string
	line    int
	message string
	// source is the text of its line.
	source string
}

// BeforeChange is called just before the file tools change files. Calling applied then starts a check.
func (m *Manager) BeforeChange(changes []tool.FileChange) (applied func()) {
	servers := m.Servers()
	edited := map[*instance]map[string]original{}
	note := func(name, from string) string {
		server := m.instanceFor(servers, name)
		if server == nil || len(edited[server]) > maxEdited {
			return ""
		}
		file, err := m.read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		if edited[server] == nil {
			edited[server] = map[string]original{}
		}
		edited[server][file.path.Abs] = original{file.String(), from}
		return file.path.Abs
	}
	for _, change := range changes {
		note(change.Path, note(change.From, ""))
	}
	return func() {
		for server, files := range edited {
			m.startCheck(server, files, false)
		}
	}
}

// startCheck takes over any check by the same server that has not been reported.
func (m *Manager) startCheck(server *instance, edited map[string]original, late bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.checks, func(c *check) bool { return c.server == server }); i >= 0 {
		if earlier := m.checks[i]; !earlier.isDone() && time.Now().After(earlier.deadline) {
			server.slow.Store(true)
		}
		m.checks[i].cancel()
		maps.Copy(edited, m.checks[i].edited)
		m.checks = slices.Delete(m.checks, i, i+1)
	}
	if m.lifetime.Err() != nil || len(edited) > maxEdited {
		return
	}
	wait := m.timeouts.result
	c := &check{server: server, edited: edited, waited: late, done: make(chan struct{}), deadline: time.Now().Add(wait)}
	if server.slow.Load() {
		c.deadline = time.Now().Add(wait / 5)
	}
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(m.lifetime)
	m.checks = append(m.checks, c)
	m.checking.Go(func() {
		defer close(c.done)
		defer c.cancel()
		started := time.Now()
		_ = server.use(ctx, func(ctx context.Context) error { // a server that fails has nothing to report
			warm := len(server.client.Shown()) > 0
			err := c.run(ctx)
			if err == nil {
				server.slow.Store(warm && time.Since(started) > wait)
			}
			return err
		})
	})
}

func (c *check) run(ctx context.Context) error {
	server, m := c.server, c.server.manager
	paths := slices.Sorted(maps.Keys(c.edited))
	c.checked = m.texts(paths)
	asked, err := c.filesToAsk(ctx, paths)
	if err != nil || len(asked) == 0 {
		return err
	}
	reported, err := server.client.Errors(ctx, asked)
	if err != nil {
		return err
	}
	after := m.problems(reported, nil)
	if len(after) == 0 {
		return nil
	}
	before, err := c.errorsBefore(ctx, paths, slices.DeleteFunc(asked, func(path string) bool { return after[path] == nil }))
	if err != nil {
		return err
	}
	var found []problem
	for _, path := range slices.Sorted(maps.Keys(after)) {
		found = append(found, newProblems(before[cmp.Or(c.edited[path].movedFrom, path)], after[path])...)
	}
	if len(found) == 0 {
		return nil
	}
	mask, err := server.quoteMask(ctx)
	if err != nil {
		return err
	}
	for i, p := range found[:min(len(found), maxReported)] {
		found[i].message = mask(p.message)
	}
	c.found = found
	return nil
}

// filesToAsk shows the server the edited files and, if it must be asked for each, those that may depend on them.
func (c *check) filesToAsk(ctx context.Context, edited []string) ([]string, error) {
	server := c.server
	asked, err := server.show(ctx, edited...)
	if err != nil || server.wholeProject && len(asked) > 0 {
		return asked, err
	}
	var words strings.Builder
	for _, path := range edited {
		words.WriteString(clues(path, c.edited[path].text, c.checked[path]))
	}
	related, err := server.related(ctx, words.String(), false)
	if err != nil {
		return nil, err
	}
	if server.wholeProject { // all are deleted, and any other file will do to ask about
		related = related[:min(len(related), 1)]
	}
	related, err = server.show(ctx, slices.DeleteFunc(related, func(path string) bool { return slices.Contains(edited, path) })...)
	return append(asked, related...), err
}

// errorsBefore asks about the files that have errors now, with the edited ones as they were.
func (c *check) errorsBefore(ctx context.Context, edited, failing []string) (_ map[string][]problem, err error) {
	server := c.server
	defer func() {
		_, failed := server.show(context.WithoutCancel(ctx), edited...)
		err = errors.Join(err, failed)
	}()
	texts := map[string]string{}
	for _, path := range edited {
		texts[path] = c.edited[path].text
		if err := server.client.Show(ctx, path, languageOf(path), texts[path]); err != nil {
			return nil, err
		}
	}
	reported, err := server.client.Errors(ctx, slices.Compact(slices.Sorted(slices.Values(slices.Concat(edited, failing)))))
	before := server.manager.problems(reported, texts)
	maps.DeleteFunc(before, func(path string, _ []problem) bool {
		text, isEdited := texts[path]
		return isEdited && text == "" // an empty file's errors were not there
	})
	return before, err
}

// problems keeps the errors of the files that the model may read. texts stand in for some of those.
func (m *Manager) problems(reported map[string][]lsp.Diagnostic, texts map[string]string) map[string][]problem {
	found := map[string][]problem{}
	for path, diagnostics := range reported {
		file, err := m.read(path)
		if text, given := texts[path]; given {
			file.Text = lsp.NewText(text)
		} else if err != nil {
			continue
		}
		sort.SliceStable(diagnostics, func(i, j int) bool { return diagnostics[i].Range.Start.Compare(diagnostics[j].Range.Start) < 0 })
		for _, d := range diagnostics {
			found[path] = append(found[path], problem{file.path.Name(), d.Range.Start.Line + 1, d.Message, strings.TrimSpace(file.Line(d.Range.Start.Line))})
		}
	}
	return found
}

// texts returns the files' texts, empty where there is none.
func (m *Manager) texts(paths []string) map[string]string {
	texts := map[string]string{}
	for _, path := range paths {
		file, _ := m.read(path)
		texts[path] = file.String()
	}
	return texts
}

// newProblems returns those of a file's errors that it did not have before, wherever they stood.
// Of several with one message, those on lines with the same text as before count as the old ones.
func newProblems(before, after []problem) []problem {
	lineNumbers := regexp.MustCompile(`(:|\bline )\d+`)
	for _, source := range []func(problem) string{func(p problem) string { return p.source }, func(problem) string { return "" }} {
		key := func(p problem) [2]string { return [2]string{lineNumbers.ReplaceAllString(p.message, ""), source(p)} }
		before, after = without(before, after, key), without(after, before, key)
	}
	return after
}

// without takes one problem from all for each of others that has its key.
func without(all, others []problem, key func(problem) [2]string) (left []problem) {
	counts := map[[2]string]int{}
	for _, p := range others {
		counts[key(p)]++
	}
	for _, p := range all {
		if k := key(p); counts[k] > 0 {
			counts[k]--
		} else {
			left = append(left, p)
		}
	}
	return left
}
