package catalog

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ambit/internal/llm"
)

const (
	openAI = "https://api.openai.com/v1"
	source = `{
	"openai": {"models": {"gpt-4.1": {"tool_call": true, "reasoning": true, "modalities": {"input": ["text"]},
		"reasoning_options": [{"type": "effort", "values": ["high", "low", null, "default"]}, {"type": "toggle"}],
		"limit": {"context": 900000, "input": 800000, "output": 70000},
		"cost": {"input": 7, "output": 9, "cache_read": 0.5, "tiers": [{"tier": {"size": 300000}, "input": 14, "output": 18}]}}}},
	"anthropic": {"models": {"claude-next": {"tool_call": true, "limit": {"context": 5000, "output": 100}}}},
	"google": {"models": {"gemini-next": {"tool_call": true, "limit": {"context": 5000}}, "embedder": {"limit": {"context": 9}}}},
	"unused": 7}`
)

func refresh(t *testing.T, path string, status int, body string) (int, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	return Refresh(t.Context(), server.Client(), server.URL, path, timeOf(builtIn).Add(time.Hour))
}

func TestARefreshWinsAndTheBuiltInTableFillsItsGaps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "models.tsv")
	if count, err := refresh(t, path, http.StatusOK, source); count != 3 || err != nil {
		t.Fatal(count, err)
	}
	want := Entry{HigherRateAbove: 300_000, ModelInfo: llm.ModelInfo{
		ContextWindow: 800_000, MaxOutput: 70_000, Efforts: []llm.Effort{llm.EffortNone, llm.EffortLow, llm.EffortHigh}, Images: new(false), Source: llm.FromTable,
		Price: &llm.Price{
			Rates: llm.Rates{Input: 7, Output: 9, Cached: new(0.5)}, Source: llm.FromTable,
			Tiers: []llm.Tier{{Above: 300_000, Rates: llm.Rates{Input: 14, Output: 18}}},
		},
	}}
	if got := Open(path).Lookup(openAI, "gpt-4.1"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := Open(path).Lookup(openAI, "gpt-4o"); got.ContextWindow != 128_000 {
		t.Errorf("a model that the refresh lacks has %+v", got)
	}
}

func TestBadDataLeavesTheTableAsItWas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "models.tsv")
	if _, err := refresh(t, path, http.StatusOK, source); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	for name, body := range map[string]string{
		"a web page":        "<html>Sign in to the network</html>",
		"half the data":     source[:len(source)/2],
		"no providers":      "{}",
		"a negative price":  strings.Replace(source, `"input": 7`, `"input": -7`, 1),
		"a negative window": strings.Replace(source, "800000", "-1", 1),
		"words for a size":  strings.Replace(source, "70000", `"many"`, 1),
		"a line in an id":   strings.Replace(source, "claude-next", `claude\nnext`, 1),
	} {
		if _, err := refresh(t, path, http.StatusOK, body); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
	if _, err := refresh(t, path, http.StatusBadGateway, source); err == nil {
		t.Error("a failed answer was taken")
	}
	after, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(after) != string(before) || len(files) != 1 {
		t.Errorf("the folder has %v, and the table is %s", files, after)
	}
}

func TestANewerBuiltInTableBeatsAnOlderOrDamagedRefresh(t *testing.T) {
	older, err := Table{"openai": {"gpt-4o": {ContextWindow: 5}}}.Encode(timeOf(builtIn).Add(-time.Hour))
	if err != nil {
		t.Fatal(err)
	}
	for _, content := range [][]byte{older, []byte("\x00\x01"), nil} {
		path := filepath.Join(t.TempDir(), "models.tsv")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Open(path).Lookup(openAI, "gpt-4o"); got.ContextWindow != 128_000 {
			t.Errorf("with %q, the window is %d", content, got.ContextWindow)
		}
	}
}
