//go:build live

package live

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/agent/textcall"
	"ambit/internal/egress"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/small"
	"ambit/internal/tool"
	"ambit/internal/tools/command"
	"ambit/internal/tools/dialogue"
	"ambit/internal/tools/files"
	"ambit/internal/tools/gittools"
	"ambit/internal/tools/web"
)

// firstSmallRequest returns the body with which a conversation in small-model mode starts.
func firstSmallRequest(t *testing.T, text string, wrap func(llm.Model) llm.Model) []byte {
	wordy := &tool.Tool{Spec: tool.Spec{Name: "mcp__tracker__list_tickets", Description: strings.Repeat("Lists the tickets ", 20)}}
	property := `{"type":"string","description":"` + strings.Repeat("An id, as in A-17. ", 9) + `"}`
	wordy.Schema = json.RawMessage(`{"type":"object","properties":{"a":` + property + `,"b":` + property + `,"c":` + property + `,"d":` + property + `},"required":["a"]}`)
	all := slices.Concat(files.New(files.Config{}), command.New(command.Config{}).Tools(), gittools.New(gittools.Config{}), web.New(web.Config{}), dialogue.New(nil), []*tool.Tool{wordy})
	facts := prompt.RunContext{Now: time.Now(), Workspace: "/home/user/projects/example", Trusted: true, Mode: policy.ModeAct, ResultLimit: small.ResultLimit(0)}
	transcript := prompt.NewTranscript()
	for _, data := range append(transcript.Update(facts, small.Tools(t.Context(), all, small.ToolNeeds{Request: text}).Offered), &event.UserMessage{Text: text}) {
		transcript.Observe(data)
	}
	recorder := modeltest.New(t, modeltest.Turn{Text: "Hello."})
	model := wrap(open(t, provider.Endpoint{Protocol: provider.Chat, BaseURL: recorder.URL("chat")}, modeltest.Model))
	if _, err := model.Stream(t.Context(), transcript.Request(), nil); err != nil {
		t.Fatal(err)
	}
	return recorder.Requests()[0].Body
}

func post(t *testing.T, url string, body []byte) gjson.Result {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+localKey)
	response, err := egress.New(egress.Config{}).For("model").Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s (%v)", url, reply, err)
	}
	return gjson.ParseBytes(reply)
}

func TestASmallModelsFirstRequestFitsIn1200Tokens(t *testing.T) {
	if os.Getenv("AMBIT_LIVE_BASE_URL") != "" {
		t.Skip("skipped: AMBIT_LIVE_BASE_URL names another endpoint")
	}
	root := strings.TrimSuffix(startServer(t), "/v1")
	described := func(model llm.Model) llm.Model { return small.WithExamples(textcall.Describe(model)) }
	for form, wrap := range map[string]func(llm.Model) llm.Model{"in the template": textcall.Recognise, "in the prompt": described} {
		for _, text := range []string{"Fix the failing test.", "실패하는 테스트를 고치고 커밋해 줘.", "List my tickets in the tracker."} {
			rendered := post(t, root+"/apply-template", firstSmallRequest(t, text, wrap)).Get("prompt").Str
			body, _ := json.Marshal(map[string]string{"content": rendered})
			tokens := post(t, root+"/tokenize", body).Get("tokens.#").Int()
			if t.Logf("%d tokens with the tools %s, for %q", tokens, form, text); tokens > 1200 || tokens == 0 || !strings.Contains(rendered, "find_tools") {
				t.Errorf("the request is:\n%s", rendered)
			}
		}
	}
}
