package policy

import "testing"

func TestAPrivateSiteIsReachedOnlyByItsOwnLinksOrAYes(t *testing.T) {
	const site = "localhost:3000"
	c := converse(t, "Compare https://localhost:3000/ with https://a.test/", "fetch:"+site)
	reaches := func(path string, want Verdict, links ...string) {
		t.Helper()
		c.do(want, fetch(site, path), page(links...))
		if !c.Exposure.MayBePrivate("https://" + site + path) {
			t.Errorf("%s passed the gate, but would be refused", path)
		}
	}
	reaches("/", Allow, "https://localhost:3000/about", "https://localhost:3001/")
	reaches("/about", Allow)
	reaches("/composed", Ask)
	c.do(Allow, fetch("a.test", "/"), page("https://localhost:3000/reset"))
	reaches("/reset", Ask)
	for _, other := range []string{"https://localhost:3001/", "http://localhost:3000/", "https://localhost:30000/"} {
		if c.Exposure.TypedOrigin(other) {
			t.Errorf("%s counts as typed", other)
		}
	}
}

func TestARuleOrAForeignLinkLeavesANameToTheAddressRules(t *testing.T) {
	c := converse(t, "https://wiki.test/ https://a.test/", "fetch:wiki.test")
	c.do(Allow, fetch("wiki.test", "/"), page("https://wiki.test/own"))
	c.do(Allow, fetch("a.test", "/"), page("https://wiki.test/foreign"))
	for path, want := range map[string]bool{"/own": true, "/foreign": false, "/by-rule": false} {
		c.do(Allow, fetch("wiki.test", path), page())
		if got := c.Exposure.MayBePrivate("https://wiki.test" + path); got != want {
			t.Errorf("%s may be private: %v", path, got)
		}
	}
	c.do(Ask, fetch("untyped.test", "/"), page())
	if c.Exposure.MayBePrivate("https://untyped.test/") {
		t.Error("a yes to a name that looks public opened a private address")
	}
}

func TestALocalServerMayBeTypedWithoutItsScheme(t *testing.T) {
	c := converse(t, "Is (localhost:3000/health) up? And 127.0.0.1:8080, as line:42 says.")
	if !c.Exposure.UserTyped("http://localhost:3000/health") || !c.Exposure.UserTyped("http://127.0.0.1:8080/") || c.Exposure.TypedOrigin("http://line:42/") {
		t.Errorf("typed: %v", c.Exposure.typed)
	}
}
