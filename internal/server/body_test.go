package server

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/tidwall/gjson"

	"ambit/internal/server/api"
)

type oddBody struct {
	name, body string
	// says is in the refusal of a route whose limit the body's size is within.
	says string
}

func unknownKeys(n int) string {
	var body strings.Builder
	for i := range n {
		fmt.Fprintf(&body, `,"k%d":0`, i)
	}
	return "{" + body.String()[1:] + "}"
}

func oddBodies() []oddBody {
	return []oddBody{
		{"a few too many errors", unknownKeys(30), " more"},
		{"70,000 unknown keys", unknownKeys(70_000), "limit of 50000 values"},
		{"a 3 MB array", `{"attachments":[` + strings.Repeat("{},", 1<<20) + "{}]}", "limit of 50000 values"},
		{"deep nesting", strings.Repeat(`{"a":[`, 4000) + strings.Repeat("]}", 4000), "limit of 32 levels"},
		{"a long key", `{"` + strings.Repeat("k", 1000) + `" : 0}`, "limit of 256 bytes"},
		{"a long number", `{"x":` + strings.Repeat("1", 9<<20) + "}", "limit of 8 MB|x is not a field"},
		{"a long string", `{"x":"` + strings.Repeat(`\"`, 5<<20) + `"}`, "limit of 8 MB|x is not a field"},
		{"a large unknown field", `{"x":"` + strings.Repeat("[,", 1<<20) + `"}`, "x is not a field"},
		{"a large body that is cut short", `{"x":"` + strings.Repeat("a", 2<<20), "not valid JSON"},
	}
}

// sendBare sends a body to a router that has no application behind it, so it must be refused before any handler runs.
func sendBare(r *router, o *huma.Operation, body io.Reader) (status int, refusal gjson.Result) {
	request := httptest.NewRequest(o.Method, regexp.MustCompile(`{\w+}`).ReplaceAllString(o.Path, "1")+"?workspace=w", body)
	response := httptest.NewRecorder()
	r.mux.ServeHTTP(response, request)
	return response.Code, gjson.Parse(response.Body.String())
}

func jsonOperations(r *router) (all []*huma.Operation) {
	for _, path := range r.api.OpenAPI().Paths {
		for _, o := range []*huma.Operation{path.Post, path.Put, path.Patch, path.Delete} {
			if o != nil && o.RequestBody != nil && o.RequestBody.Content["application/json"] != nil {
				all = append(all, o)
			}
		}
	}
	return all
}

func TestEveryOperationRefusesOddBodiesBriefly(t *testing.T) {
	t.Parallel()
	r := newRouter(&Server{})
	operations := jsonOperations(r)
	if len(operations) < 40 {
		t.Fatalf("only %d operations take JSON", len(operations))
	}
	for _, odd := range oddBodies() {
		for _, o := range operations {
			says := odd.says
			if int64(len(odd.body)) > o.MaxBodyBytes {
				says = "limit of 1 MB"
			}
			status, refusal := sendBare(r, o, strings.NewReader(odd.body))
			if status/100 != 4 || len(refusal.Raw) > 3000 || !regexp.MustCompile(says).MatchString(refusal.Get("message").Str) {
				t.Errorf("%s, %s: %d %.300s", o.OperationID, odd.name, status, refusal.Raw)
			}
		}
	}
}

func TestABodyOfUnstatedLengthIsHeldToTheLimit(t *testing.T) {
	t.Parallel()
	r := newRouter(&Server{})
	endless := io.MultiReader(strings.NewReader(`{"rule":"`), strings.NewReader(strings.Repeat("a", 2<<20)))
	status, refusal := sendBare(r, r.api.OpenAPI().Paths[api.Base+"/rules"].Post, endless)
	if status != http.StatusRequestEntityTooLarge || refusal.Get("params.limit_mb").Int() != 1 {
		t.Errorf("%d %s", status, refusal)
	}
}

func TestALargeAttachmentIsRefusedBeforeTheMessageIsDecoded(t *testing.T) {
	t.Parallel()
	r := newRouter(&Server{})
	paths := r.api.OpenAPI().Paths
	image := base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n" + strings.Repeat("a", 5<<20)))
	for limit, content := range map[int64]string{1: `"text":"` + strings.Repeat("a", 1<<20+1), 5: `"data":"` + image} {
		message := `{"attachments":[{"name":"small","text":"a"},{"name":"large",` + content + `"}]}`
		for path, body := range map[string]string{"/conversations": `{"message":` + message + "}", "/conversations/{id}/messages": message} {
			_, refusal := sendBare(r, paths[api.Base+path].Post, strings.NewReader(body))
			if refusal.Get("code").Str != "too_large" || refusal.Get("params.name").Str != "large" || refusal.Get("params.limit_mb").Int() != limit {
				t.Errorf("%s: %.300s", path, refusal.Raw)
			}
		}
	}
}

func TestPunctuationInStringsCountsTowardsNoLimit(t *testing.T) {
	t.Parallel()
	text := strings.Repeat(`[{,:\"\\`, 100_000)
	if err := checkShape(`{"text":"`+text+`","list":[`+strings.Repeat(`"a",`, maxValues-10)+`"\\"],"n":1}`, maxValueBytes); err != nil {
		t.Error(err)
	}
}

func BenchmarkRefusingOddBodies(b *testing.B) {
	r := newRouter(&Server{})
	o := r.api.OpenAPI().Paths[api.Base+"/conversations"].Post
	large := `{"text":"` + strings.Repeat(`a line\n`, 750_000) + `"},`
	more := []oddBody{
		{name: "20,000 unknown keys", body: unknownKeys(20_000)},
		{name: "30 MB of large attachments", body: `{"message":{"attachments":[` + strings.Repeat(large, 5) + "{}]}}"},
	}
	for _, odd := range append(oddBodies(), more...) {
		b.Run(odd.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				sendBare(r, o, strings.NewReader(odd.body))
			}
		})
	}
}
