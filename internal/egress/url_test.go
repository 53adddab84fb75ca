package egress_test

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"ambit/internal/egress"
)

func TestSpellingsOfAURLComeToOne(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{" HTTPS://Example.COM:443#top\n", "https://example.com/", "example.com"},
		{"http://example.com.:0080/a/./b/../c?", "http://example.com/a/c", "example.com"},
		{"http://example.com:443/#%", "http://example.com:443/", "example.com:443"},
		{"https://Bücher.example/é f?q=é f&r=a+b;c", "https://xn--bcher-kva.example/%C3%A9%20f?q=%C3%A9%20f&r=a+b;c", "xn--bcher-kva.example"},
		{"https://r3---a_b.example/a%2Fb c/Go_(language)", "https://r3---a_b.example/a%2Fb%20c/Go_(language)", "r3---a_b.example"},
		{"http://[0:0::1]:8080", "http://[::1]:8080/", "[::1]:8080"},
		{"http://[::ffff:7f00:1]//a", "http://127.0.0.1//a", "127.0.0.1"},
	} {
		if normal, host, err := egress.NormalURL(c[0]); err != nil || normal != c[1] || host != c[2] {
			t.Errorf("%q: got %q, %q, %v", c[0], normal, host, err)
		}
	}
}

func TestBadURLsAreRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"":                                "must begin",
		"example.com/page":                "must begin",
		"file:///etc/hosts":               "must begin",
		"http:example.com":                "must begin",
		"http:///path":                    "no valid host",
		"http://a..example":               "no valid host",
		"http://a.example／b.example":      "no valid host",
		"http://a.example:70000":          "port",
		"http://me:hunter2@a.example":     "password",
		"http://a.example\\@b.example":    "malformed",
		"http://a.example/\r\nX: hunter2": "malformed",
		"http://0x7f.1":                   "four decimal numbers",
		"http://a.example/" + strings.Repeat("a", 9000): "limit of 8 KB",
	} {
		if _, _, err := egress.NormalURL(raw); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v", raw, err)
		}
	}
}

func TestANormalURLIsStableAndGoesToItsHost(t *testing.T) {
	t.Parallel()
	pieces := strings.Fields(`a B . .. / // ? # % %2F %2e @ : :80 [ ] \ é ß 。 ( ) | 0x 1 _ - xn-- ; = &`)
	random := rand.New(rand.NewPCG(1, 2))
	accepted := 0
	for range 20_000 {
		var raw strings.Builder
		raw.WriteString("http://a")
		for range random.IntN(9) {
			raw.WriteString(pieces[random.IntN(len(pieces))])
		}
		normal, host, err := egress.NormalURL(raw.String())
		if err != nil {
			continue
		}
		accepted++
		again, _, _ := egress.NormalURL(normal)
		if parsed, err := url.Parse(normal); err != nil || parsed.Host != host || parsed.String() != normal || again != normal {
			t.Fatalf("%q gave %q at %q, then %q, %v", raw.String(), normal, host, again, err)
		}
	}
	if accepted < 5000 {
		t.Errorf("only %d were accepted", accepted)
	}
}
