package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/provider"
)

func TestCheckURLGivesOneFormAndItsOrigin(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{
		"\tHTTPS://API.Example.com:443/v1/\r\n": "https://api.example.com/v1 https://api.example.com",
		"https://example.com:8443":              "https://example.com:8443 https://example.com:8443",
		"http://localhost:11434/v1":             "http://localhost:11434/v1 http://localhost:11434",
		"https://a.test/v1/chat/completions/":   "https://a.test/v1 https://a.test",
		"https://a.test/v1/messages":            "https://a.test/v1 https://a.test",
		"https://a.test/responses":              "https://a.test/responses https://a.test",
		"http://127.0.0.2/v1":                   "http://127.0.0.2/v1 http://127.0.0.2",
		"http://[::1]:8080/v1":                  "http://[::1]:8080/v1 http://[::1]:8080",
	} {
		if normal, origin, err := provider.CheckURL(base); normal+" "+origin != want {
			t.Errorf("CheckURL(%q) = %q, %q, %v; want %s", base, normal, origin, err, want)
		}
	}
}

func TestCheckURLRefusesWithoutRepeatingSecrets(t *testing.T) {
	t.Parallel()
	for _, base := range []string{
		"", "example.com/v1", "ftp://example.com", "http://example.com/v1", "http://192.168.1.2/v1", "http://localhost.example.com/v1",
		"https://user:secret@example.com/v1", "https://example.com/v1?key=secret", "https://example.com/v1#secret", "https://example.com/v1?",
	} {
		if _, _, err := provider.CheckURL(base); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("CheckURL(%q): error = %v", base, err)
		}
	}
}

func TestEveryPresetOpens(t *testing.T) {
	t.Parallel()
	for _, preset := range provider.Presets() {
		if preset.Cloud != nil {
			preset.BaseURL = preset.Cloud.URL(provider.Location{provider.Resource: "a", provider.Region: "b", provider.Project: "c"})
		}
		normal, _, _ := provider.CheckURL(preset.BaseURL)
		_, err := provider.Open(provider.Endpoint{Protocol: preset.Protocol, BaseURL: preset.BaseURL}, provider.Options{Model: "m"})
		if hosted := strings.HasPrefix(normal, "https"); err != nil || normal != preset.BaseURL || hosted != (preset.NeedsKey() || preset.SignIn != "") {
			t.Errorf("%+v: %v", preset, err)
		}
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	const base = "https://example.com/v1"
	for phrase, endpoint := range map[string]provider.Endpoint{
		"unknown protocol":  {Protocol: "grpc", BaseURL: base},
		"must use https":    {Protocol: provider.Chat, BaseURL: "http://example.com"},
		"starts with https": {Protocol: provider.Chat, BaseURL: "127.0.0.1:8080/v1"},
		"line break":        {Protocol: provider.Chat, BaseURL: base, Key: "a\nb"},
		"--model":           {Protocol: provider.Chat, BaseURL: base, Key: " pasted\r\n"},
	} {
		if _, err := provider.Open(endpoint, provider.Options{}); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("error = %v, want %q", err, phrase)
		}
	}
}

func TestListsModelsWithTheirContextSize(t *testing.T) {
	eachDriver(t, func(c *talk) {
		models, err := provider.ListModels(c.Context(), c.endpoint, c.options.HTTP)
		if err != nil || len(models) != 1 || models[0].ID != modeltest.Model || models[0].ContextWindow != modeltest.ContextWindow {
			c.Errorf("got %+v, %v", models, err)
		}
	})
}

func TestFindsContextSizesWhereEachServerKeepsThem(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		protocol provider.Protocol
		pages    fields
	}{
		"openrouter": {provider.Chat, fields{"/v1/models": `{"data":[{"id":"b"},{"id":"a","context_length":4096}]}`}},
		"ollama": {provider.Chat, fields{
			"/v1/models": `{"data":[{"id":"a","owned_by":"library"},{"id":"b","owned_by":"library"}]}`,
			"/api/ps":    `{"models":[{"name":"a","context_length":4096}]}`,
		}},
		"llama.cpp without its properties": {provider.Responses, fields{
			"/v1/models": `{"data":[{"id":"a","max_model_len":4096},{"id":"b","owned_by":"llamacpp","meta":{"n_ctx_train":99}}]}`,
		}},
		"anthropic in pages": {provider.Anthropic, fields{
			"/v1/models?limit=1000":            `{"data":[{"id":"a","max_input_tokens":4096}],"has_more":true,"last_id":"a"}`,
			"/v1/models?after_id=a&limit=1000": `{"data":[{"id":"b"}],"last_id":"b"}`,
		}},
		"gemini in pages": {provider.Gemini, fields{
			"/v1/models?pageSize=1000":                 `{"models":[{"name":"models/a","inputTokenLimit":4096}],"nextPageToken":"t&1"}`,
			"/v1/models?pageSize=1000&pageToken=t%261": `{"models":[{"name":"models/b"}]}`,
		}},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, test.pages[r.URL.RequestURI()])
		}))
		t.Cleanup(server.Close)
		c := newTalk(t, test.protocol)
		models, err := provider.ListModels(t.Context(), provider.Endpoint{Protocol: test.protocol, BaseURL: server.URL + "/v1"}, c.options.HTTP)
		c.must(err)
		c.equal(name, models, []llm.ModelInfo{{ID: "a", ContextWindow: 4096}, {ID: "b"}})
	}
}
