package server

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"ambit/internal/modeltest"
)

func TestEveryRouteRefusesStrangers(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil)
	w.names["ID"] = w.play(row{"POST /conversations", `{}`, nil}).Get("id").Str
	before := w.play(row{"GET /export", "", nil}).text
	routes := []string{"GET /openapi.json", "GET /unknown", "OPTIONS /conversations"}
	for path, methods := range w.play(row{"GET /openapi.json", "", nil}).Get("paths").Map() {
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllLiteralString(strings.TrimPrefix(path, "/api/v1"), "$ID")
		for method := range methods.Map() {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	if len(routes) < 50 {
		t.Fatalf("only %d routes", len(routes))
	}
	port := w.base[strings.LastIndex(w.base, ":"):]
	for _, stranger := range []struct {
		code   string
		change func(*http.Request)
	}{
		{"unauthorized", func(r *http.Request) { r.Header.Del("Authorization") }},
		{"unauthorized", func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+testToken+"x") }},
		{"unauthorized", func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+strings.Split(w.link, "=")[1]) }},
		{"forbidden_origin", func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }},
		{"forbidden_origin", func(r *http.Request) { r.Header.Set("Origin", "null") }},
		{"forbidden_host", func(r *http.Request) { r.Host = "rebound.example" + port }},
	} {
		for _, route := range routes {
			if route == "POST /session" && stranger.code == "unauthorized" {
				continue
			}
			request := w.request(route+"?$WS", `{"approval":"auto"}`)
			stranger.change(request)
			if got := w.do(request); got.Get("code").Str != stranger.code || got.header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s: want %s, got %d %s", route, stranger.code, got.status, got.text)
			}
		}
	}
	if after := w.play(row{"GET /export", "", nil}).text; after != before {
		t.Errorf("refused requests changed\n%s\nto\n%s", before, after)
	}
}

func TestSignInLinkWorksOnceAndSignOutEndsItsToken(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil)
	for _, link := range []string{w.link, w.play(row{"POST /session/links", "", nil}).Get("url").Str} {
		w.names["CODE"] = strings.TrimPrefix(link, w.base+"/#code=")
		as := func(token, route, body string) answer {
			request := w.request(route, body)
			request.Header.Set("Authorization", "Bearer "+token)
			request.Header.Set("Origin", w.base)
			return w.do(request)
		}
		session := as("", "POST /session", `{"code":"$CODE"}`)
		token := session.Get("token").Str
		w.play(row{"POST /session", `{"code":"$CODE"}`, fails("invalid_code")}, row{"POST /session", `{"code":"` + token + `"}`, fails("invalid_code")})
		statuses := [3]int{as(token, "GET /state", "").status, as(token, "DELETE /session", "").status, as(token, "GET /state", "").status}
		if statuses != [3]int{200, 204, 401} || session.header.Get("Set-Cookie") != "" {
			t.Errorf("statuses %v, headers %v", statuses, session.header)
		}
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	t.Parallel()
	w := ready(t, "ask", nil)
	w.names["ID"] = w.play(row{"POST /conversations", `{}`, nil}).Get("id").Str
	w.play(
		row{"GET /nothing", "", fails("not_found")},
		row{"GET /conversations/" + w.names["ID"][:6], "", fails("not_found")},
		row{"GET /conversations?limit=0", "", fails("invalid_request")},
		row{"GET /conversations?cursor=x", "", fails("invalid_request")},
		row{"GET /provider-presets?cursor=-1", "", fails("invalid_request")},
		row{"GET /provider-presets?cursor=9999", "", texts{"items": "[]"}},
		row{"POST /conversations", `{`, fails("invalid_request")},
		row{"POST /conversations", `{"workspace":"relative"}`, fails("invalid_folder")},
		row{"POST /conversations", `{"settings":{"mode":"wild"}}`, fails("invalid_request")},
		row{"POST /conversations", `{"settings":{"provider":"nobody"}}`, fails("invalid_provider")},
		row{"PATCH /conversations/$ID", `{"title":" "}`, fails("invalid_request")},
		row{"PATCH /conversations/nobody", `{"pinned":true}`, fails("not_found")},
		row{"PATCH /settings", `{"theme":"` + strings.Repeat("x", 1<<20) + `"}`, texts{"code": "too_large", "params.limit_mb": "1"}},
		row{"PUT /providers/fake", `{"kee":"$KEY"}`, fails("invalid_request")},
		row{"PUT /providers/fake", `{"key":"$KEY" x`, fails("invalid_request")},
		row{"PUT /workspaces/trust?$WS", `{"approval":"always"}`, fails("invalid_request")},
		row{"POST /conversations/$ID/messages", `{"text":" \n"}`, fails("empty_message")},
		row{"POST /conversations/$ID/retry", "", fails("empty_message")},
		row{"POST /conversations/$ID/answers", `{"call":"a","hash":"b","choice":"yes"}`, fails("no_question")},
		row{"POST /conversations/$ID/rewind", `{"seq":1,"what":"both"}`, fails("not_found")},
		row{"DELETE /conversations/$ID/queue/x", "", fails("not_found")},
		row{"GET /conversations/$ID/background/1/output", "", fails("not_found")},
		row{"POST /import", "hello", fails("invalid_import")},
	)
}

func TestFirstRunFromKeyToAnswer(t *testing.T) {
	t.Parallel()
	w := newWorkbench(t, nil)
	w.model.RequireKey(dummyKey)
	w.model.Add(turn{Text: "Hello."})
	const draft = `{"protocol":"chat","base_url":"$MODELS","model":"test-model","key":" $KEY\n"}`
	w.play(
		row{"GET /state", "", texts{"set_up": "false", "vault.state": "needs_passphrase"}},
		row{"POST /conversations", `{"message":{"text":"hi"}}`, fails("no_model")},
		row{"GET /conversations", "", texts{"items": "[]"}},
		row{"GET /provider-presets", "", texts{`items.#(name=="openai").needs_key`: "true", `items.#(name=="ollama").needs_key`: "false"}},
		row{"POST /providers/work/test", `{"protocol":"chat","base_url":"$MODELS","key":"wrong-$KEY"}`, fails("key_refused")},
		row{"POST /providers/work/test", `{"protocol":"chat","base_url":"$MODELS","key":"two words"}`, fails("invalid_provider")},
		row{"POST /providers/work/test", draft, texts{"items.#(id==test-model).id": "test-model"}},
		row{"PUT /providers/work", draft, fails("vault_needs_passphrase")},
		row{"GET /providers", "", texts{"items": "[]"}},
		row{"POST /vault/unlock", `{"passphrase":"open sesame"}`, texts{"state": "ready"}},
		row{"PUT /providers/work", draft, texts{"has_key": "true", "default": "true"}},
		row{"PUT /providers/work", `{"protocol":"chat"}`, texts{"has_key": "true", "model": "test-model"}},
		row{"GET /state", "", texts{"set_up": "true", "default_model": "test-model"}},
	)
	window := w.play(row{"GET /providers/work/models", "", nil}).Get("items.#(id==test-model).context_window").Int()
	stream := w.watch()
	w.play(row{"POST /conversations", `{"message":{"text":"hi"}}`, texts{"title": "hi", "workspace": ""}})
	if got := stream.until("run_started").Get("data.context_window").Int(); got != window || got == 0 {
		t.Errorf("the run's context window is %d, and the listing's %d", got, window)
	}
	if end := stream.until("run_finished"); end.Get("data.answer").Str != "Hello." {
		t.Errorf("got %s", end)
	}
	w.play(
		row{"GET /export", "", nil},
		row{"PUT /providers/work", `{"base_url":"` + modeltest.New(t).URL("chat") + `"}`, fails("invalid_provider")},
		row{"PUT /providers/work", `{"remove_key":true,"base_url":"` + modeltest.New(t).URL("chat") + `"}`, texts{"has_key": "false"}},
		row{"DELETE /providers/work", "", nil},
		row{"DELETE /providers/work", "", fails("not_found")},
	)
}

func TestDiscoveryAsksOnlyWhenToldAndSendsNoKey(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("discovery sent a key")
		}
		http.NotFound(w, r)
	}))
	defer other.Close()
	local := modeltest.New(t).URL("chat")
	w := newWorkbench(t, nil, "AMBIT_API_KEY="+dummyKey, "AMBIT_DISCOVER="+other.URL+"/v1,"+local)
	if w.play(row{"GET /state", "", nil}, row{"GET /audit", "", texts{"items": "[]"}}); asked.Load() != 0 {
		t.Error("a request was made unasked")
	}
	w.play(
		row{"POST /discovery", "", texts{"items.#": "1", "items.0.base_url": local, "items.0.models.#(id==test-model).id": "test-model"}},
		row{"GET /audit", "", texts{"items.0.kind": "request"}},
	)
	if asked.Load() == 0 {
		t.Error("the other service was not asked")
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	ready(t, "ask", nil).play(
		row{"GET /settings", "", texts{"theme": "system", "web": "true", "default_provider": "fake", "search": ""}},
		row{"PATCH /settings", `{"theme":"dark","language":"ko","notifications":true,"web":false}`, nil},
		row{"PATCH /settings", `{"theme":"system"}`, texts{"theme": "system", "language": "ko", "notifications": "true", "web": "false"}},
		row{"PATCH /settings", `{"default_provider":"nobody"}`, fails("invalid_provider")},
		row{"PUT /providers/second", `{"protocol":"chat","base_url":"$MODELS"}`, texts{"default": "false"}},
		row{"PATCH /settings", `{"default_provider":"second"}`, texts{"default_provider": "second"}},
		row{"PUT /settings/search", `{"service":"searxng"}`, fails("invalid_search_service")},
		row{"PUT /settings/search", `{"service":"brave","base_url":"$MODELS"}`, fails("invalid_search_service")},
		row{"POST /vault/unlock", `{"passphrase":"open sesame"}`, nil},
		row{"PUT /settings/search", `{"service":"brave","base_url":"$MODELS","key":"$KEY"}`, texts{"search.has_key": "true"}},
		row{"DELETE /settings/search", "", nil},
		row{"GET /audit?limit=1", "", texts{"items.#.what": `["search service set to none"]`}},
		row{"GET /doctor/findings", "", texts{"items.#(name==vault).detail": "0 secrets, protected by passphrase", `items.#(detail%"*ambit-findings*")`: ""}},
	)
}
