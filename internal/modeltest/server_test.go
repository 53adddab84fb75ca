package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// post sends a history, after the fields that its protocol requires and any others.
func post(t *testing.T, s *Server, protocol, fields, history string) (status int, body string) {
	t.Helper()
	form := map[string][2]string{
		"responses": {"/responses", `{"model":"m","stream":true,"store":false,%s"input":[%s]}`},
		"chat":      {"/chat/completions", `{"model":"m","stream":true,%s"messages":[%s]}`},
		"anthropic": {"/messages", `{"model":"m","stream":true,"max_tokens":2000,%s"messages":[%s]}`},
		"gemini":    {"/models/m:streamGenerateContent?alt=sse", `{%s"contents":[%s]}`},
	}[protocol]
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL(protocol)+form[0], strings.NewReader(fmt.Sprintf(form[1], fields, history)))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Anthropic-Version", "2023-06-01")
	response, err := s.http.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(data)
}

const user = `{"role":"user","content":"Hi"}`

func TestRejectsWhatTheRealServicesReject(t *testing.T) {
	t.Parallel()
	const (
		asked  = `{"role":"user","parts":[{"text":"Hi"}]}`
		use    = `{"type":"tool_use","id":"a","name":"f","input":{}}`
		result = `{"type":"tool_result","tool_use_id":"a","content":"x"}`
	)
	between := func(blocks string) string { return user + `,{"role":"assistant","content":[` + blocks + `]},` + user }
	called := func(signature string) string {
		return asked + `,{"role":"model","parts":[{"functionCall":{"id":"a","name":"f","args":{}},"thoughtSignature":"` + signature + `"}]},` + asked
	}
	declared := func(name, schema string) string {
		return `"tools":[{"functionDeclarations":[{"name":"` + name + `","parametersJsonSchema":` + schema + `}]}],`
	}
	for _, test := range []struct{ protocol, fields, history, phrase string }{
		{"responses", `"store":true,`, user, "store must be false"},
		{"responses", ``, user + `,{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`, "no result found"},
		{"responses", ``, `{"type":"function_call_output","call_id":"a","output":"x"}`, "no tool call found"},
		{"responses", ``, `{"type":"reasoning","id":"rs_1","summary":[]}`, "not persisted"},
		{"responses", ``, `{"type":"item_reference","id":"rs_1"}`, "not persisted"},
		{"responses", ``, `{"type":"reasoning","summary":[],"encrypted_content":"x"}`, "could not be verified"},
		{"responses", `"tools":[{"name":"a.b","parameters":{"type":"object"}}],`, user, "should match"},
		{"chat", ``, user + "," + user, "alternate"},
		{"chat", ``, user + `,{"role":"assistant","content":""}`, "content or tool_calls"},
		{"chat", ``, user + `,{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{"}}]}`, "JSON object"},
		{"chat", ``, `{"role":"tool","content":[{"type":"image_url"}]}`, "not allowed"},
		{"chat", `"tools":[],`, user, "empty array"},
		{"anthropic", `"temperature":1,`, user, "unknown field"},
		{"anthropic", `"thinking":{"type":"enabled","budget_tokens":2000},`, user, "budget_tokens"},
		{"anthropic", ``, `{"role":"user","content":" "}`, "non-whitespace"},
		{"anthropic", ``, user + `,{"role":"assistant","content":"Hi"}`, "prefill"},
		{"anthropic", ``, between(strings.Replace(use, `"a"`, `"a.b:0"`, 1)), "should match"},
		{"anthropic", ``, between(use + "," + use), "unique"},
		{"anthropic", ``, user + `,{"role":"assistant","content":[` + use + `]},{"role":"user","content":[{"type":"text","text":"x"},` + result + `]}`, "immediately after"},
		{"anthropic", ``, between(`{"type":"thinking","thinking":"x","signature":"foreign"},{"type":"text","text":"x"}`), "Invalid `signature`"},
		{"gemini", ``, called(""), "missing a thought_signature"},
		{"gemini", ``, called("foreign"), "Corrupted"},
		{"gemini", ``, called("skip_thought_signature_validator"), "no result found"},
		{"gemini", ``, `{"role":"user","parts":[{"text":""}]}`, "initialized field"},
		{"gemini", declared("3d", `{"type":"object"}`), asked, "should match"},
		{"gemini", declared("f", `{"type":"object","properties":{"a":{"anyOf":[{"$ref":"#/$defs/A"}]}}}`), asked, "references"},
		{"gemini", declared("f", `{"type":"object","properties":{"a":{"type":"array"}}}`), asked, "missing items"},
	} {
		s := New(t, Turn{Text: "Hello."})
		s.ExpectRejections(1)
		if status, body := post(t, s, test.protocol, test.fields, test.history); status != http.StatusBadRequest || !strings.Contains(body, test.phrase) {
			t.Errorf("%+v: got %d %s", test, status, body)
		}
	}
}

func TestThinkingIsBoundToEverythingBeforeIt(t *testing.T) {
	t.Parallel()
	s := New(t, Turn{Reasoning: "Hm", Text: "Yes"}, Turn{Text: "Fine"})
	_, stream := post(t, s, "anthropic", "", user)
	signature := regexp.MustCompile(`"signature":"[^"]+"`).FindString(stream)
	history := user + `,{"role":"assistant","content":[{"type":"thinking","thinking":"Hm",` + signature + `},{"type":"text","text":"Yes"}]},` + user
	s.ExpectRejections(2)
	for fields, history := range map[string]string{`"system":"New",`: history, "": strings.Replace(history, "Hi", "Ho", 1)} {
		if _, body := post(t, s, "anthropic", fields, history); !strings.Contains(body, "bound to a different conversation") {
			t.Errorf("got %s", body)
		}
	}
	if status, body := post(t, s, "anthropic", "", history); status != http.StatusOK {
		t.Errorf("got %d %s", status, body)
	}
}

func TestExtendsNoticesAnyChangeButGrowth(t *testing.T) {
	t.Parallel()
	s := New(t, make([]Turn, 4)...)
	post(t, s, "responses", "", user)
	post(t, s, "responses", "", user+","+user)
	post(t, s, "responses", `"instructions":"New",`, user+","+user)
	post(t, s, "responses", "", strings.Replace(user, ":", ": ", 1)+","+user)
	requests := s.Requests()
	for i, want := range []bool{true, true, false, false} {
		if err := requests[i].Extends(requests[0]); (err == nil) != want {
			t.Errorf("request %d: %v", i, err)
		}
	}
	if requests[0].Extends(requests[1]) == nil {
		t.Error("a shorter history passed")
	}
}

// complaints records what would have failed a test.
type complaints struct {
	testing.TB
	said chan string
}

func (c complaints) Errorf(format string, args ...any) { c.said <- fmt.Sprintf(format, args...) }

func TestAnUnexpectedRejectionFailsTheTest(t *testing.T) {
	t.Parallel()
	spy := complaints{t, make(chan string, 1)}
	post(t, New(spy), "chat", "", user)
	if said := <-spy.said; !strings.Contains(said, "no turn left") {
		t.Errorf("got %q", said)
	}
}
