package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
	"ambit/internal/ondevice/devicetest"
)

func TestAModelIsDownloadedChosenRunAndRemovedInTheWorkbench(t *testing.T) {
	t.Parallel()
	hub := devicetest.NewHub(t)
	hub.Publish("example/tiny", devicetest.Repo{Files: map[string][]byte{"tiny.gguf": devicetest.GGUF(nil)}})
	hub.Spoil(devicetest.Fault{Hang: true})
	w := newWorkbench(t, texts{"own.gguf": string(devicetest.GGUF(devicetest.Keys{"tokenizer.chat_template": ""})), "notes.txt": "text"},
		"HF_ENDPOINT="+hub.URL, "PATH="+devicetest.InstallLlama(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	stream := w.watch()
	w.play(
		row{"GET /device?runtime=browser", "", texts{"llama_server.found": "true", "models.#": "0", "catalogue.0.licence": "Apache-2.0", `catalogue.#(name=="qwen3.5-9b").fits`: "false"}},
		row{"PUT /providers/local", `{"model":"tiny"}`, fails("invalid_provider")},
		row{"POST /device/downloads", `{"model":"example/absent"}`, fails("invalid_model")},
		row{"POST /device/downloads", `{"model":"example/tiny"}`, texts{"name": "tiny", "state": "downloading"}},
	)
	<-hub.Hanging
	w.play(
		row{"DELETE /device/downloads/tiny", "", nil},
		row{"DELETE /device/downloads/tiny", "", fails("not_found")},
		row{"POST /device/models", `{"path":"own.gguf"}`, fails("invalid_model")},
		row{"POST /device/models", `{"path":"$DIR/notes.txt"}`, fails("invalid_model")},
		row{"POST /device/models", `{"path":" \"$DIR/own.gguf\" "}`, texts{"name": "own", "tools": "false", "context_window": "8192"}},
	)
	w.play(row{"POST /device/downloads", `{"model":"example/tiny"}`, nil})
	for w.play(row{"GET /device", "", nil}).Get("models.#").Int() < 2 {
		stream.until("changed")
	}
	w.play(
		row{"GET /providers/local/models", "", texts{"items.#.id": `["own","tiny"]`, "items.0.no_tools": "true", "items.1.parameters": "25600"}},
		row{"PUT /providers/local", `{"model":"Tiny","key":"$KEY"}`, fails("invalid_provider")},
		row{"PUT /providers/local", `{"model":"Tiny"}`, texts{"model": "tiny", "protocol": "local", "default": "true"}},
	)
	var servers []int64
	for range 2 {
		w.start("hello")
		report := gjson.Parse(stream.until("reply").Get("data.message.parts.0.text").Str)
		if stream.until("idle"); !strings.Contains(report.Get("Args").Raw, `tiny.gguf","--ctx-size","8192"`) {
			t.Fatalf("llama-server was started with %s", report.Get("Args").Raw)
		}
		servers = append(servers, report.Get("PID").Int())
	}
	if servers[0] != servers[1] {
		t.Errorf("two conversations had the servers %v", servers)
	}
	w.play(row{"PUT /workspaces/trust?$WS", `{"approval":"ask"}`, nil})
	w.automate(object{})
	stream.runsTo(texts{"state": "finished"})
	w.play(
		row{"DELETE /device/models/tiny", "", nil},
		row{"DELETE /device/models/tiny", "", fails("not_found")},
		row{"GET /providers", "", texts{"items.0.name": "local", "items.0.model": ""}},
	)
}

func TestAProviderSavedWithOllamasSmallContextGetsALargerOne(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	ollama := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/api/chat" {
			asked.Store(gjson.GetBytes(body, "options.num_ctx").Int())
		}
		fmt.Fprint(w, texts{
			"/v1/models": `{"data":[{"id":"m:latest","owned_by":"library"}]}`,
			"/api/show":  `{"model_info":{"general.architecture":"x","x.context_length":8192}}`,
			"/api/chat":  `{"message":{"content":"Hello."},"done":true}`,
		}[r.URL.Path])
	}))
	t.Cleanup(ollama.Close)
	w := newWorkbench(t, nil)
	w.must(w.app.Store.SaveModelInfo(t.Context(), ollama.URL+"/v1", []llm.ModelInfo{{ID: "m", ContextWindow: 4096}}))
	w.play(row{"PUT /providers/mine", `{"protocol":"chat","base_url":"` + ollama.URL + `/v1","model":"m"}`, texts{"context_window": "4096"}})
	stream := w.watch()
	if stream.say("hello"); asked.Load() != 8192 {
		t.Errorf("asked for %d", asked.Load())
	}
	w.play(row{"PUT /providers/mine", `{"context_window":6000}`, nil})
	if stream.say("hello"); asked.Load() != 6000 {
		t.Errorf("with a size of the user's, asked for %d", asked.Load())
	}
}

func TestALocalProxyWithoutAListOfModelsIsAskedOnlyOnce(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/chat/completions" {
			asked.Add(1)
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(proxy.Close)
	w := newWorkbench(t, nil)
	w.play(row{"PUT /providers/mine", `{"protocol":"chat","base_url":"` + proxy.URL + `/v1","model":"m"}`, nil})
	stream := w.watch()
	stream.say("hello")
	if stream.say("hello"); asked.Load() != 1 {
		t.Errorf("it was asked %d times", asked.Load())
	}
}
