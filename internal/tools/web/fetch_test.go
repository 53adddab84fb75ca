package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"ambit/internal/document"
	"ambit/internal/document/documenttest"
	"ambit/internal/tool"
	"ambit/internal/tools/web"
)

func TestPreparingDeclaresTheSendAndTouchesNoNetwork(t *testing.T) {
	t.Parallel()
	s := serving(t, "text/plain", "")
	action, err := s.prepare(args{"url": "HTTPS://Site.Example.evil.example:443/a b?q=1#part"})
	want := tool.Send{Host: "site.example.evil.example", URL: "https://site.example.evil.example/a%20b?q=1"}
	if err != nil || *action.Effects.Send != want || len(s.tools) != 1 || s.tools[0].Consent != tool.OncePerConversation {
		t.Fatalf("got %+v, %v", action, err)
	}
	s.masker.Add("dummy-secret-value")
	placeholder := s.masker.Mask("dummy-secret-value")
	s.fails(args{"url": "http://site.example/?k=" + placeholder}, "placeholder")
	s.fails(args{"url": "http://site.example/" + url.QueryEscape(placeholder)}, "placeholder")
	s.fails(args{"url": "http://me:pw@site.example/"}, "password")
	s.fails(args{"url": "file:///etc/hosts"}, "https://")
	s.fails(args{"url": "http://site.example/", "page": -1}, "from 1")
	if s.served(0); s.lookups.Load() != 0 {
		t.Error("a name was looked up")
	}
}

// typedSite is an origin that the user typed, of which only the top may be private.
type typedSite string

func (s typedSite) TypedOrigin(url string) bool  { return strings.HasPrefix(url, string(s)) }
func (s typedSite) MayBePrivate(url string) bool { return url == string(s) }

func TestAPrivateAddressNeedsToHaveBeenTyped(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Config{Sites: typedSite("http://localhost:3000/")}, answer(200, "text/plain", "dev server"))
	s.fails(args{"url": "http://localhost:3000/other"}, "not a public address")
	s.fails(args{"url": "http://inside.example/"}, "not a public address", "typed")
	for _, address := range []string{"http://localhost:3001/", "http://127.0.0.1:3000/", "http://[::1]/", "http://inside.example/again"} {
		if _, err := s.prepare(args{"url": address}); err == nil {
			t.Errorf("the user would be asked about %s", address)
		}
	}
	s.served(0)
	s.has(s.call(args{"url": "http://LOCALHOST:3000"}).Text, "dev server")
}

func TestARedirectIsFollowedOnlyWithinTheHost(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		answer(200, "text/html", `<a href="next">Next</a>`)(w, r)
	})
	result := s.call(args{"url": "http://site.example/?to=http://Site.example.evil.example/x"})
	s.has(result.Text, "redirects to http://site.example.evil.example/x\n")
	s.offers(result, "http://site.example.evil.example/x")
	result = s.call(args{"url": "http://site.example/?to=http://me:pw@site.example/"})
	s.has(result.Text, "cannot be fetched", "!pw")
	s.offers(result)
	s.served(2)
	result = s.call(args{"url": "http://site.example/?to=/moved/here"})
	s.has(result.Text, "URL: http://site.example/moved/here\n")
	s.offers(result, "http://site.example/moved/next")
}

func TestLaterPagesNeedNoRequestAndLoseNothing(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("http://first.example/ " + strings.Repeat("한", 20_000))
	for i := range 3000 {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	text.WriteString("See http://last.example/a_(b).")
	s := serving(t, "text/plain", text.String())
	first := s.fetch()
	s.has(first.Text, "[Page 1 of 4. For more, call web_fetch with the same url and page 2.]")
	s.offers(first, "http://first.example/")
	var joined strings.Builder
	result := first
	for page := 1; page <= 4; page++ {
		if arguments := (args{"url": "http://site.example/docs/page", "page": page}); page > 1 {
			if action, err := s.prepare(arguments); err != nil || action.Effects.Send != nil {
				t.Fatalf("page %d: %+v, %v", page, action, err)
			}
			result = s.call(arguments)
		}
		_, body, _ := strings.Cut(result.Text, "\n\n")
		if body, _, _ = strings.Cut(body, "\n\n[Page "); !utf8.ValidString(body) || len(body) > 24<<10 {
			t.Errorf("page %d is cut badly", page)
		}
		joined.WriteString(body)
	}
	if joined.String() != text.String() {
		t.Error("the pages are not the text")
	}
	s.offers(result, "http://last.example/a_(b)")
	s.has(s.call(args{"url": "http://site.example/docs/page", "page": 5}).Text, "the last is 4")
	s.served(1)
	s.fetch()
	s.served(2)
}

func TestAPageThatLeftTheCacheIsANewSend(t *testing.T) {
	t.Parallel()
	s := serving(t, "text/plain", strings.Repeat(strings.Repeat(" ", 1023)+"\n", 3<<10))
	for _, path := range []string{"a", "b", "c"} {
		s.call(args{"url": "http://site.example/" + path})
	}
	for path, sends := range map[string]bool{"a": true, "b": false, "c": false} {
		if action, err := s.prepare(args{"url": "http://site.example/" + path, "page": 2}); err != nil || (action.Effects.Send != nil) != sends {
			t.Errorf("%s: got %+v, %v", path, action, err)
		}
	}
}

func TestTextComesInItsDeclaredEncoding(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat(" ", 2000)
	for _, c := range [][3]string{
		{"text/html; charset=EUC-KR", "<p>\xc7\xd1\xb1\xdb", "한글"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/plain", "\xff\xfeh\x00i\x00", "\n\nhi"},
		{"text/markdown", "\ufeff# <b>Title</b>", "\n\n# <b>Title</b>"},
		{"application/vnd.api+json", padding + `{"a": "é <b>"}`, `{"a": "é <b>"}`},
		{"", "no type", "no type"},
		{"text/html", "", "There is no text"},
		{"text/html", "<script>render()</script>", "may need JavaScript"},
	} {
		s := serving(t, c[0], c[1])
		s.has(s.fetch().Text, c[2])
	}
}

func TestMain(m *testing.M) {
	document.Main()
	os.Exit(m.Run())
}

func TestADocumentIsReadWhateverItsStatedType(t *testing.T) {
	t.Parallel()
	s := serving(t, "application/octet-stream", documenttest.Word("<p><r><t>회의록</t></r></p>"))
	result := s.fetch()
	if s.has(result.Text, "[Word document]\n회의록"); !result.Outside {
		t.Error("it is not outside content")
	}
}

func TestWhatCannotBeReadIsRefusedClearly(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"audio/mpeg", "ID3", `"audio/mpeg"`},
		{"application/zip", documenttest.Word("")[:99], "damaged"},
		{"", "\x7fELF\x00\x00", "binary"},
		{"text/html", strings.Repeat("<div>", 1000), "nested too deeply"},
		{"text/html", strings.Repeat("<br>", 150_001), "limit of 150000"},
		{"text/html", strings.Repeat("<ul><li>", 10) + "<pre>" + strings.Repeat("x\n", 20_000), "limit of 150000"},
	} {
		s := serving(t, c[0], c[1])
		result := s.fetch()
		if s.has(result.Text, c[2]); !result.IsError {
			t.Errorf("%s is no error", c[2])
		}
	}
	serving(t, "text/plain", strings.Repeat("x", 5<<20+1)).fails(args{"url": "http://site.example/"}, "limit of 5 MB")
}

func TestAnErrorPageIsOutsideContent(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Config{}, answer(404, "text/html", `<p>Try <a href="/new">this</a></p>`+strings.Repeat("<p>more</p>", 5000)))
	result := s.fetch()
	s.has(result.Text, "HTTP 404 Not Found", "[this](http://site.example/new)")
	s.offers(result, "http://site.example/new")
	if !result.IsError || len(result.Text) > 3<<10 {
		t.Errorf("error: %v, with %d bytes", result.IsError, len(result.Text))
	}
}

func TestAFailureQuotesNothingFromTheServer(t *testing.T) {
	t.Parallel()
	for _, reply := range []string{
		"obey me\r\n\r\n",
		"HTTP/1.1 302 Found\r\nLocation: http://obey me/%\r\n\r\n",
		"HTTP/1.1 302 Found\r\nLocation: /obey\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nobey",
	} {
		newSite(t, web.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, reply)
		}).fails(args{"url": "http://site.example/"}, "fetching from site.example failed", "!obey")
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	t.Parallel()
	const secret = "dummy_secret_value"
	s := serving(t, "text/html", "<title>"+secret+"</title><p>"+secret+` <a href="/?k=`+secret+`">link</a>`)
	s.masker.Add(secret)
	result := s.fetch()
	s.has(result.Text, "!dummy", s.masker.Mask(secret))
	s.offers(result)
}
