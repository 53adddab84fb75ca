package server

import (
	"net/http"
	"testing"
)

func TestTheWorkbenchSavesHeadersAndPlacesButNoCommand(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil, "AMBIT_PASSPHRASE=a long passphrase")
	w.play(
		row{"PUT /providers/work", `{"protocol":"chat","base_url":"` + w.model.URL("chat") + `","headers":["x-gate: ` + dummyKey + `"]}`, texts{"headers": `["X-Gate"]`}},
		row{"GET /export", "", nil}, // no answer may hold the value
		row{"PUT /providers/work", `{"headers":["Host: a"]}`, fails("invalid_provider")},
		row{"PUT /providers/work", `{"key_command":"echo key"}`, fails("invalid_request")},
		row{"PUT /providers/work", `{"headers":["X-Gate:"]}`, texts{"headers": ""}},
		row{"GET /provider-presets", "", texts{`items.#(name=="azure").needs`: `["resource"]`, `items.#(name=="vertex").needs_key_command`: "true"}},
		row{"PUT /providers/azure", `{}`, fails("invalid_provider")},
		row{"PUT /providers/azure", `{"resource":"team"}`, texts{"base_url": "https://team.openai.azure.com/openai/v1"}},
	)
}

func TestTheWorkbenchSignsInToAProvider(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil, "AMBIT_PASSPHRASE=a long passphrase")
	draft := `{"base_url":"` + w.model.Accounts().ChatGPT + `"}`
	begun := w.play(
		row{"POST /providers/groq/sign-in", `{}`, fails("invalid_provider")},
		row{"POST /providers/chatgpt/sign-in", draft, nil},
		row{"DELETE /providers/chatgpt/sign-in", "", nil},
		row{"POST /providers/chatgpt/sign-in/answer", `{}`, fails("wrong_state")},
		row{"POST /providers/chatgpt/sign-in", draft, nil},
	)
	w.play(row{"POST /providers/chatgpt/sign-in/answer", `{"url":"http://127.0.0.1/auth/callback?code=a&state=b"}`, fails("invalid_request")})
	visit, err := http.NewRequestWithContext(t.Context(), http.MethodGet, begun.Get("url").String(), nil)
	w.must(err)
	page, err := http.DefaultClient.Do(visit)
	w.must(err)
	page.Body.Close()
	w.play(
		row{"POST /providers/chatgpt/sign-in/answer", `{}`, texts{"signed_in": "true", "has_key": "false"}},
		row{"GET /providers/chatgpt/models", "", texts{"items.#.id": `["test-model"]`}},
	)
}
