package server

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/ondevice/devicetest"
)

// withBrowserModel returns a workbench whose default is a model in the browser, and its event stream.
func withBrowserModel(t *testing.T) watcher {
	t.Helper()
	w := newWorkbench(t, texts{"own.gguf": string(devicetest.GGUF(nil)), "notes.txt": "the door is green"})
	w.play(
		row{"POST /device/models", `{"path":"$DIR/own.gguf"}`, nil},
		row{"PUT /providers/browser", `{"model":"own"}`, nil},
		row{"PUT /workspaces/trust?$WS", `{"approval":"ask"}`, nil},
	)
	return w.watch()
}

// offerTab stands in for a tab that offers to be the host.
func (w *workbench) offerTab() watcher {
	w.Helper()
	response, err := http.DefaultClient.Do(w.request("POST /device/host", ""))
	w.must(err)
	w.Cleanup(func() { response.Body.Close() })
	return watcher{w, bufio.NewReader(response.Body), response.Body.Close}
}

// hostWhenCalled waits for the call, as every tab does.
func (s watcher) hostWhenCalled() watcher {
	s.Helper()
	for s.until("changed").Get("data.topic").Str != "host" {
		continue
	}
	return s.offerTab()
}

// turn waits for a tab's next turn, which becomes $TURN, and returns its request.
func (s watcher) turn() gjson.Result {
	s.Helper()
	for {
		order, err := s.next()
		if s.must(err); order.Get("turn").Exists() {
			s.names["TURN"] = order.Get("turn.id").Str
			return gjson.Parse(order.Get("turn.request").Str)
		}
	}
}

func reporting(delta object, done bool) row {
	return row{"POST /device/turns/$TURN/reports", encode(object{"threads": 2, "chunks": []string{encode(object{"choices": []object{{"delta": delta}}})}, "done": done}), nil}
}

func TestOneTabAnswersWhileToolsAndConsentStayHere(t *testing.T) {
	t.Parallel()
	stream := withBrowserModel(t)
	w := stream.workbench
	w.start("Write what notes.txt says to a file")
	tab := stream.hostWhenCalled()
	if schema := tab.turn().Get("response_format.json_schema.schema").Raw; !strings.Contains(schema, `"path":{"enum":["notes.txt",`) {
		t.Errorf("a small model is held to %s", schema)
	}
	if order, err := w.offerTab().next(); err == nil {
		t.Errorf("a second tab was given %s", order)
	}
	if file := w.play(row{"GET /device/turns/$TURN/model", "", nil}); file.text != string(devicetest.GGUF(nil)) {
		t.Errorf("the tab got %d other bytes as its model", len(file.text))
	}
	w.play(row{"POST /device/turns/another/reports", `{"done":true}`, fails("not_found")}, row{"GET /device/turns/another/model", "", fails("not_found")})
	w.play(reporting(object{"content": `{"the user asks me to":"change files","thought":"","tool":"read_file","arguments":{"path":"notes.txt"}}`}, true))

	if request := tab.turn(); !strings.Contains(request.Get("messages.@reverse.0.content").Str, "the door is green") {
		t.Fatalf("the call's result is not in %s", request.Get("messages"))
	}
	w.play(reporting(object{"content": `{"thought":"","tool":"write_file","arguments":{"path":"copy.txt","content":"green"}}`}, true))
	stream.until("waiting")
	w.has(texts{"copy.txt": ""})
}

func TestARunOutlastsItsTabs(t *testing.T) {
	t.Parallel()
	stream := withBrowserModel(t)
	w := stream.workbench
	w.start("hello")
	tab := stream.hostWhenCalled()
	first := tab.turn()
	w.play(row{"POST /device/turns/$TURN/reports", `{"loading":40}`, nil})
	w.must(tab.close())

	tab = stream.hostWhenCalled()
	w.play(row{"POST /device/turns/$TURN/reports", `{"done":true}`, fails("not_found")})
	if again := tab.turn(); again.Raw != first.Raw {
		t.Errorf("the next tab was asked %s, and the first %s", again, first)
	}
	w.play(reporting(object{"content": "Half an answer "}, false))
	stream.until("delta")
	w.must(tab.close())
	if retry := stream.until("retry"); !strings.Contains(retry.Raw, "closed, reloaded") {
		t.Errorf("the retry is %s", retry)
	}

	tab = stream.hostWhenCalled()
	tab.turn()
	w.play(row{"POST /conversations/$ID/stop", "", nil})
	if order, err := tab.next(); err != nil || strings.TrimSpace(order.Raw) != "{}" {
		t.Errorf("after a stop the tab got %q, %v", order.Raw, err)
	}
	if outcome := stream.until("run_finished").Get("data.outcome").Str; outcome != "interrupted" {
		t.Errorf("the stopped run is %s", outcome)
	}
}

func TestARuntimeTakesNothingFromAServerOfItsName(t *testing.T) {
	t.Parallel()
	withBrowserModel(t).play(
		row{"PUT /providers/local", `{"protocol":"chat","base_url":"$MODELS"}`, nil},
		row{"PUT /providers/local-2", `{"protocol":"local","model":"own"}`, texts{"protocol": "local", "base_url": ""}},
	)
}

func TestAModelTooLargeForABrowserIsRefused(t *testing.T) {
	t.Parallel()
	w := withBrowserModel(t).workbench
	w.must(os.Truncate(filepath.Join(w.dir, "own.gguf"), 2<<30))
	refusal := w.do(w.request("POST /conversations", `{"message":{"text":"hello"}}`))
	if refusal.status < http.StatusBadRequest || !strings.Contains(refusal.text, "too large for a browser") {
		t.Errorf("status %d: %s", refusal.status, refusal.text)
	}
}
