package files

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/change"
	"ambit/internal/redact"
	"ambit/internal/testenv"
	"ambit/internal/tool"
	"ambit/internal/workspace"
	"ambit/internal/workspace/git"
)

type args = map[string]any

type call struct {
	name string
	args args
}

func editCall(path string, oldAndNew ...string) call {
	var edits []args
	for i := 0; i < len(oldAndNew); i += 2 {
		edits = append(edits, args{"old": oldAndNew[i], "new": oldAndNew[i+1]})
	}
	return call{"edit_file", args{"path": path, "edits": edits}}
}

func readCall(path string) call { return call{"read_file", args{"path": path}} }
func writeCall(path, content string) call {
	return call{"write_file", args{"path": path, "content": content}}
}
func deleteCall(path string) call    { return call{"delete_file", args{"path": path}} }
func moveCall(from, to string) call  { return call{"move_file", args{"from": from, "to": to}} }
func searchCall(pattern string) call { return call{"search", args{"pattern": pattern}} }

func (c call) with(name string, value any) call {
	c.args[name] = value
	return c
}

// conversation drives the tools as the loop does, approving everything.
type conversation struct {
	testing.TB
	dir    string
	config Config
	tools  map[string]*tool.Tool
	// log has each successful result, in the form in which it is stored.
	log []logged
}

type logged struct {
	name   string
	result []byte
}

func begin(t testing.TB, files map[string]string) *conversation {
	t.Helper()
	return beginIn(t, testenv.Dir(t, files))
}

func beginIn(t testing.TB, dir string, added ...string) *conversation {
	t.Helper()
	c := &conversation{TB: t, dir: dir}
	w, err := workspace.Open(dir, added...)
	c.check(err)
	t.Cleanup(func() { w.Close() })
	client := git.New(dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()})
	journal, err := change.Open(change.Config{Dir: t.TempDir(), Workspace: w, Git: client})
	c.check(err)
	c.config = Config{Workspace: w, Journal: journal, Git: client}
	c.resume()
	return c
}

// resume starts over with what a new process would have.
func (c *conversation) resume() {
	c.config.Masker, c.tools = redact.New([]byte("test key")), map[string]*tool.Tool{}
	for _, each := range New(c.config) {
		c.tools[each.Name] = each
	}
	for _, entry := range c.log {
		var result tool.Result
		c.check(json.Unmarshal(entry.result, &result))
		c.tools[entry.name].OnResume(result)
	}
}

func (c *conversation) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// prepare takes one reading call, or changing calls that form one draft.
func (c *conversation) prepare(calls ...call) (action *tool.Action, staged []tool.Result, err error) {
	var draft tool.Draft
	for _, each := range calls {
		encoded, err := json.Marshal(each.args)
		c.check(err)
		called := c.tools[each.name]
		if called.Prepare != nil {
			action, err := called.Prepare(c.Context(), string(encoded))
			return action, nil, err
		}
		if draft == nil {
			draft = called.Drafter.Begin()
		}
		result, err := called.Stage(c.Context(), draft, string(encoded))
		if err != nil {
			return nil, nil, err
		}
		staged = append(staged, result)
	}
	action, err = draft.Action(c.Context())
	return action, staged, err
}

func (c *conversation) mustPrepare(calls ...call) *tool.Action {
	c.Helper()
	action, _, err := c.prepare(calls...)
	c.check(err)
	return action
}

func (c *conversation) run(action *tool.Action) (tool.Result, error) {
	return action.Run(c.Context(), tool.Invocation{Conversation: "conversation", Run: "run", Call: "call"})
}

// try returns the result of the last call.
func (c *conversation) try(calls ...call) (tool.Result, error) {
	action, results, err := c.prepare(calls...)
	if err != nil {
		return tool.Result{}, err
	}
	result, err := c.run(action)
	if err != nil {
		return tool.Result{}, err
	}
	if results == nil {
		results = []tool.Result{result}
	}
	for i, result := range results {
		encoded, err := json.Marshal(result)
		c.check(err)
		c.log = append(c.log, logged{calls[i].name, encoded})
	}
	return results[len(results)-1], nil
}

func (c *conversation) do(calls ...call) string {
	c.Helper()
	result, err := c.try(calls...)
	c.check(err)
	return result.Text
}

// says runs a call and checks that its result has each of parts, or lacks those that begin with !.
func (c *conversation) says(one call, parts ...string) string {
	c.Helper()
	text := c.do(one)
	for _, part := range parts {
		if wanted, lacks := strings.CutPrefix(part, "!"); strings.Contains(text, wanted) == lacks {
			c.Errorf("%s: want %q in %.600q", one.name, part, text)
		}
	}
	if len(text) > 64<<10 {
		c.Errorf("%s gave %d bytes", one.name, len(text))
	}
	return text
}

func (c *conversation) refuses(want string, calls ...call) {
	c.Helper()
	if result, err := c.try(calls...); err == nil || !strings.Contains(err.Error(), want) {
		c.Errorf("%.200v: got %.200q, %v; want an error with %q", calls, result.Text, err, want)
	}
}

func (c *conversation) holds(name, want string) {
	c.Helper()
	if got := testenv.Read(c, c.dir, name); got != want {
		c.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (c *conversation) lacks(name string) {
	c.Helper()
	if _, err := os.Lstat(filepath.Join(c.dir, name)); err == nil {
		c.Errorf("%s exists", name)
	}
}

func (c *conversation) userSaves(name, content string) {
	c.Helper()
	testenv.Write(c, c.dir, map[string]string{name: content})
}

func (c *conversation) link(name, target string) {
	c.Helper()
	if os.Symlink(target, filepath.Join(c.dir, name)) != nil {
		testenv.Missing(c, "symbolic links")
	}
}

func TestToolsHaveTheirPublicArgumentsAndStaySmall(t *testing.T) {
	t.Parallel()
	c, size := begin(t, nil), 0
	for name, want := range map[string]string{
		"read_file": "{path: string, offset?: integer, limit?: integer, encoding?: string, pages?: string}", "list_files": "{path?: string, glob?: string, details?: boolean}",
		"search":     "{pattern: string, path?: string, glob?: string, ignore_case?: boolean, context?: integer, files_only?: boolean}",
		"edit_file":  "{path: string, edits: [{old: string, new: string, all?: boolean}], encoding?: string, cell?: string}",
		"write_file": "{path: string, content: string}", "delete_file": "{path: string}", "move_file": "{from: string, to: string}",
	} {
		c.refuses(want, call{name, args{"unknown": 1}})
		size += len(c.tools[name].Description) + len(c.tools[name].Schema)
	}
	if size > 2200 {
		t.Errorf("the definitions take %d bytes", size)
	}
}

func TestNoToolLeavesTheWorkspace(t *testing.T) {
	t.Parallel()
	base := testenv.Dir(t, map[string]string{"project/a": "inside", "project-other/b": "outside"})
	c := beginIn(t, filepath.Join(base, "project"))
	c.link("out", "../project-other")
	c.link("file", "../project-other/b")
	c.link("dangling", "../project-other/new")
	for _, name := range []string{"out/b", "out/new", "../project-other/b", filepath.Join(base, "project-other", "b"), "file", "dangling"} {
		calls := []call{readCall(name), {"list_files", args{"path": name}}, searchCall("x").with("path", name), editCall(name, "outside", "x"), writeCall(name, "x")}
		if strings.ContainsAny(name, `/\`) {
			calls = append(calls, deleteCall(name), moveCall("a", name), moveCall(name, "c"))
		}
		for _, each := range calls {
			c.refuses("outside the workspace", each)
		}
	}
	c.says(searchCall("side"), "a:1:inside", "!outside")
	c.do(deleteCall("file"))
	c.holds("../project-other/b", "outside")
	c.lacks("../project-other/new")
}

func TestAnAddedFolderCanOnlyBeRead(t *testing.T) {
	t.Parallel()
	docs := testenv.Dir(t, map[string]string{"guide": "words\n", ".aws/config": "words\n"})
	c, guide := beginIn(t, testenv.Dir(t, map[string]string{"guide": "mine"}), docs), filepath.Join(docs, "guide")
	c.says(readCall(guide), "1\twords")
	c.says(searchCall("words").with("path", docs), filepath.ToSlash(guide)+":1:words", "!.aws")
	for _, each := range []call{editCall(guide, "words", "x"), writeCall(guide+"2", "x"), deleteCall(guide), moveCall(guide, "a"), moveCall("guide", guide+"2")} {
		c.refuses("reading only", each)
	}
	c.refuses("have not read it", writeCall("guide", "x"))
}

func TestALookAlikeNameFindsTheRealFileAndMakesNoSibling(t *testing.T) {
	t.Parallel()
	const asked, onDisk = "9 AM 한.txt", "9\u202fAM \u1112\u1161\u11ab.txt"
	c := begin(t, map[string]string{onDisk: "one\n"})
	c.says(readCall(asked), onDisk, "1\tone")
	c.says(searchCall("one").with("path", asked), onDisk+":1:one")
	c.says(writeCall(asked, "two\n"), onDisk)
	c.holds(onDisk, "two\n")
	if entries, _ := os.ReadDir(c.dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
