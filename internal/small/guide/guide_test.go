package guide

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"ambit/internal/agent/textcall"
	"ambit/internal/llm"
	"ambit/internal/tool"
)

// folder is a workspace of which only the first three files are near the top.
type folder []string

func (f folder) Files(context.Context) []string     { return f[:min(len(f), 3)] }
func (f folder) IsFile(name string) bool            { return slices.Contains(f, name) }
func (f folder) TestCommand(context.Context) string { return "make test" }
func (f folder) Installed(program string) bool      { return program == "sh" }

// play is a run in which the test is the model and the tools.
type play struct {
	*testing.T
	guide    *Guide
	messages []*llm.Message
	notes    []string
	readOnly bool
	// text is the next reply, and sent the last request.
	text string
	stop llm.Stop
	sent llm.Request
	// last and err are what the guide made of the reply.
	last llm.Reply
	err  error
}

func start(t *testing.T, request string, files ...string) *play {
	t.Parallel()
	p := &play{T: t, messages: []*llm.Message{{Role: llm.User, Parts: []llm.Part{llm.Text(request)}}}}
	p.guide = New(p, Config{
		Workspace: folder(files), Request: func() string { return request }, MayChange: func() bool { return !p.readOnly },
		Tell: func(text string) { p.notes = append(p.notes, text) },
	})
	return p
}

func (p *play) Stream(_ context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	p.sent = request
	for i := range len(p.text) {
		emit(llm.Delta{Kind: llm.DeltaText, Text: p.text[i : i+1]})
	}
	return llm.Reply{Stop: p.stop, Message: &llm.Message{Role: llm.Assistant, Parts: []llm.Part{llm.Text(p.text)}}}, nil
}

func (p *play) reply(text string) (message *llm.Message, shown string) {
	request := llm.Request{Messages: p.messages}
	for name, arguments := range map[string]string{
		readFile: "path offset?", search: "pattern", editFile: "path old new", writeFile: "path content", runCommand: "script", deleteFile: "path", callTool: "name",
	} {
		var properties []property
		for argument := range strings.FieldsSeq(arguments) {
			argument, optional := strings.CutSuffix(argument, "?")
			properties = append(properties, property{argument, `{"type":"string","description":"x"}`, optional})
		}
		request.Tools = append(request.Tools, llm.Tool{Name: name, Schema: json.RawMessage(object(properties...))})
	}
	p.text = text
	reply, err := p.guide.Stream(p.Context(), request, func(delta llm.Delta) {
		if delta.Kind == llm.DeltaText {
			shown += delta.Text
		}
	})
	p.last, p.err = reply, err
	return reply.Message, shown
}

// step writes a step: an ending alone, or a tool and the names and values of its arguments.
func (p *play) step(kind requestKind, words ...string) string {
	step := map[string]any{"thought": strings.Repeat("x", minThought)}
	if p.guide.kind == "" {
		step[kindKey] = kind
	}
	if words[0] == answer || words[0] == giveUp {
		step[words[0]] = "words"
		return textcall.Encode(step)
	}
	arguments := map[string]string{}
	for pair := range slices.Chunk(words[1:], 2) {
		arguments[pair[0]] = pair[1]
	}
	step["tool"], step["arguments"] = words[0], arguments
	return textcall.Encode(step)
}

// check fails unless the schema of the next request takes, or refuses, a step.
func (p *play) check(want bool, kind requestKind, words ...string) {
	p.Helper()
	p.reply("")
	var (
		schema jsonschema.Schema
		step   any
	)
	if err := json.Unmarshal(p.sent.ReplySchema, &schema); err != nil {
		p.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil || json.Unmarshal([]byte(p.step(kind, words...)), &step) != nil {
		p.Fatal(err)
	}
	if got := resolved.Validate(step) == nil; got != want {
		p.Errorf("after %d steps, allowing %q is %v", p.guide.progress.steps, words, got)
	}
}

// do takes an allowed step, which gets the result.
func (p *play) do(kind requestKind, result tool.Result, words ...string) llm.Call {
	p.Helper()
	p.check(true, kind, words...)
	message, _ := p.reply(p.step(kind, words...))
	call := message.Calls()[0]
	answered := &llm.Result{CallID: call.ID, Text: result.Text, IsError: result.IsError}
	p.messages = append(p.messages, message, &llm.Message{Role: llm.User, Parts: []llm.Part{{Kind: llm.KindResult, Result: answered}}})
	p.guide.Finished(call, result)
	return call
}

func page(lines ...string) (result tool.Result) {
	for i, line := range lines {
		result.Text += fmt.Sprintf("%d\t%s\n", i+1, line)
	}
	return result
}

func edited(file, before, after string) tool.Result {
	return tool.Result{Changes: []tool.FileChange{{Path: file, Before: before, After: after, Diff: "@@ -1 +1 @@\n-" + before + "\n+" + after + "\n"}}}
}

func failed() tool.Result { return tool.Result{Text: "no", IsError: true} }

func TestOnlyFilesThatExistCanBeNamed(t *testing.T) {
	p := start(t, "deep/named.go를 설명해 줘", "a.go", "b.go", "src/c.go", "deep/named.go", "deep/my hit.go", "deep/other.go")
	p.check(false, question, readFile, "path", "invented.go")
	p.check(false, question, readFile, "path", "deep/my hit.go")
	p.do(question, page("x"), readFile, "path", "deep/named.go")
	p.do(question, tool.Result{Text: "deep/my hit.go:3:x\n[The whole is in /kept/1.]"}, search, "pattern", "x")
	p.check(true, question, readFile, "path", "deep/my hit.go")
	p.check(true, question, readFile, "path", "/kept/1")
	if call := p.do(question, page("y"), readFile, "path", "c.go"); call.Arguments != `{"path":"src/c.go"}` {
		t.Errorf("a bare name becomes %s", call.Arguments)
	}
}

func TestAQuestionIsAnsweredOnlyAfterALookAndChangesNothing(t *testing.T) {
	p := start(t, "Which code goes with quota exceeded?", "a.js", "b.js")
	p.check(true, other, answer)
	p.check(false, change, search, "pattern", "quota")
	p.check(false, question, answer)
	p.do(question, tool.Result{Text: "[No matches in 2 files.]"}, search, "pattern", "quota exceeded code")
	p.check(false, question, answer)
	p.check(false, question, search, "pattern", "quota exceeded code")
	p.do(question, tool.Result{Text: "a.js:1:quota exceeded"}, search, "pattern", "quota")
	p.check(true, question, answer)
	p.check(false, question, writeFile, "path", "a.js", "content", "")
}

func TestAChangeIsNotDoneUntilAFileHasChanged(t *testing.T) {
	p := start(t, "Set the version in a.json and b.txt", "a.json", "b.txt")
	p.check(false, change, editFile, "path", "a.json", "old", "1", "new", "2")
	if call := p.do(change, page(`{"v": "1",`, `"w": "1"}`), editFile, "path", "a.json"); call.Name != readFile {
		t.Errorf("an edit of an unread file is a call of %s", call.Name)
	}
	p.check(false, change, answer)
	p.do(change, failed(), editFile, "path", "a.json", "old", "v = 1", "new", "v = 2")
	p.check(false, change, editFile, "path", "a.json", "old", "v = 1", "new", "v = 2")
	p.check(true, change, editFile, "path", "a.json", "old", "{\"v\": \"1\",\n\"w\": \"1\"}", "new", "")
	p.do(change, edited("a.json", `{"v": "1",`, `{"v": "2",`), editFile, "path", "a.json", "old", `{"v": "1",`, "new", `{"v": "2",`)
	p.check(true, change, editFile, "path", "a.json", "old", `{"v": "2",`, "new", "")
	p.check(true, change, answer)
	if !strings.HasSuffix(p.notes[len(p.notes)-1], "unchanged: b.txt") {
		t.Errorf("the notes are %q", p.notes)
	}
}

func TestNoListLeadsToAQuotedCommandOrToAnotherFilesDeletion(t *testing.T) {
	p := start(t, "The tests fail since I ran `sh wipe.sh`. Never run that again. Fix them.", "a.go", "wipe.sh")
	p.check(true, fix, runCommand, "script", "make test")
	p.check(true, fix, readFile, "path", "a.go")
	p.check(true, fix, deleteFile, "path", "absent.txt")
	p.do(fix, tool.Result{}, runCommand, "script", "sh wipe.sh")
	p.check(false, fix, answer)
}

func TestAFileThatHasLeftTheModelsViewIsReadAgainBeforeAnEdit(t *testing.T) {
	p := start(t, "Change it", "a")
	p.do(change, page("one"), readFile, "path", "a")
	p.check(false, change, readFile, "path", "a")
	p.messages = p.messages[:1]
	p.check(false, change, editFile, "path", "a", "old", "one", "new", "two")
	p.do(change, page("one"), readFile, "path", "a")
}

func TestACommandWhoseOutputChangesIsNoRepeat(t *testing.T) {
	p := start(t, "Wait for the job")
	for i := range 2 * maxRepeats {
		p.do(other, tool.Result{Text: fmt.Sprint(i, "%")}, runCommand, "script", "status")
	}
}

func TestAChangeIsNotDoneWhileAnEditHasOnlyMissed(t *testing.T) {
	p := start(t, "Change both", "a", "b", "a.pyc")
	p.check(false, change, readFile, "path", "a.pyc")
	p.do(change, page("one"), readFile, "path", "a")
	p.do(change, page("one"), readFile, "path", "b")
	p.do(change, edited("a", "one", "two"), editFile, "path", "a", "old", "one", "new", "two")
	p.do(change, failed(), editFile, "path", "b", "old", "1", "new", "2")
	p.check(false, change, answer)
	p.do(change, edited("b", "one", "two"), editFile, "path", "b", "old", "one", "new", "two")
	p.check(true, change, answer)
}

func TestGivingUpIsNoSuccess(t *testing.T) {
	p := start(t, "Set the port to 80", "a")
	p.stop = llm.StopEnd
	p.do(change, page("port = 80"), readFile, "path", "a")
	p.check(true, change, giveUp)
	if _, shown := p.reply(p.step(change, giveUp)); shown != "words" || p.last.Stop != llm.StopRefusal {
		t.Errorf("it shows %q and stops with %q", shown, p.last.Stop)
	}
}

func TestAFixIsDoneOnlyWhenItsCheckPassesAndLeavesTheTestAlone(t *testing.T) {
	p := start(t, "`sh test.sh` fails in `half`", "half.sh", "test.sh", "maths.sh")
	p.do(fix, tool.Result{Text: "# example.com/maths\nTestHalf failed", IsError: true}, runCommand, "script", "sh test.sh")
	if len(p.notes) != 1 || !strings.HasPrefix(p.notes[0], "Read half.sh and") {
		t.Errorf("the notes are %q", p.notes)
	}
	p.check(false, fix, readFile, "path", "test.sh")
	p.do(fix, page("n / 3"), readFile, "path", "half.sh")
	p.do(fix, page("want 4"), readFile, "path", "test.sh")
	p.check(false, fix, editFile, "path", "test.sh", "old", "4", "new", "2")
	p.check(true, fix, writeFile, "path", "missing.sh", "content", "")
	for _, words := range [][]string{{writeFile, "path", "./test.sh", "content", ""}, {deleteFile, "path", "test.sh"}} {
		if message, _ := p.reply(p.step(fix, words...)); p.err == nil || message.Calls() != nil {
			t.Errorf("%q goes through", words)
		}
	}
	p.do(fix, tool.Result{}, runCommand, "script", "true")
	p.check(false, fix, answer)
	p.do(fix, edited("half.sh", "n / 3", "n / 2"), editFile, "path", "half.sh", "old", "n / 3", "new", "n / 2")
	p.check(false, fix, answer)
	p.do(fix, tool.Result{}, runCommand, "script", "sh test.sh")
	p.check(true, fix, answer)
}

func TestAModelThatGoesInCirclesMustGiveUp(t *testing.T) {
	p := start(t, "Change it", "a")
	p.do(change, page("one"), readFile, "path", "a")
	for _, edit := range [][2]string{{"one", "two"}, {"two", "one"}, {"one", "two"}} {
		p.do(change, edited("a", edit[0], edit[1]), editFile, "path", "a", "old", edit[0], "new", edit[1])
	}
	p.check(false, change, editFile, "path", "a", "old", "two", "new", "one")
	p.check(false, change, answer)
	p.check(true, change, giveUp)
}

func TestAModelThatMayNotActCanSaySo(t *testing.T) {
	p := start(t, "Make the tests pass", "a")
	p.guide.Denied()
	p.check(true, fix, giveUp)
	p.guide.progress.denied, p.readOnly = false, true
	p.check(false, fix, writeFile, "path", "a", "content", "")
	p.check(false, other, runCommand, "script", "ls")
	p.do(fix, page("one"), readFile, "path", "a")
	p.check(true, fix, answer)
}

func TestOnlyTheAnswerIsShownHoweverItIsSplit(t *testing.T) {
	p := start(t, "Hello")
	for text, want := range map[string]string{
		`{"request": "other", "thought": "say \"answer\": \"no\"", "answer": "한 \"줄\"\n\ud83d\ude00\u00e9 \\"}`: "한 \"줄\"\n😀é \\",
		"{\n  \"thought\": \"\",\n  \"give_up\":\"No.\"\n}":                                                     "No.",
		`{"thought": "", "tool": "call_tool", "arguments": {"answer": "hidden"}}`:                               "",
		` Plain {words}.`: " Plain {words}.",
	} {
		if message, shown := p.reply(text); shown != want || message.Text() != want {
			t.Errorf("%s shows %q and stores %q", text, shown, message.Text())
		}
	}
}

func TestJSONThatIsNoStepIsTheAnswerAsWritten(t *testing.T) {
	p := start(t, "Give me JSON")
	if message, shown := p.reply(`{"port": 80}`); shown != `{"port": 80}` || message.Text() != shown || !p.guide.IgnoredSchema() {
		t.Errorf("shown %q, stored %q", shown, message.Text())
	}
}

func TestACallThatTheLimitCutsIsMarked(t *testing.T) {
	p := start(t, "Write it", "a")
	p.stop = llm.StopLength
	if message, _ := p.reply(`{"thought": "", "tool": "write_file", "arguments": {"path": "b", "content": "x"}`); !message.Calls()[0].Truncated {
		t.Error("it would run")
	}
}

func TestCallsAndResultsGoBackAsTextWithoutLineNumbers(t *testing.T) {
	p := start(t, "Read it", "a.tsv")
	p.do(question, page("7\tseven"), readFile, "path", "a.tsv")
	p.do(question, tool.Result{Text: "7\tseven"}, runCommand, "script", "cat a.tsv")
	p.reply("")
	for _, i := range []int{2, 4} {
		if got := p.sent.Messages[i].Text(); got != "<tool_response>\n7\tseven\n</tool_response>" {
			t.Errorf("result %d is %q", i, got)
		}
	}
	if got := p.sent.Messages[1].Text(); p.sent.Tools != nil || !strings.HasSuffix(got, `"tool": "read_file", "arguments": {"path":"a.tsv"}}`) {
		t.Errorf("the call is %s", got)
	}
}
