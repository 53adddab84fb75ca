package e2e

import (
	"io"
	"net/http"
	"slices"
	"testing"

	"ambit/internal/testenv"
)

// onlineUser has a proxy of their own, which answers for every host.
func onlineUser(t *testing.T, turns ...turn) (*user, *site) {
	u := newUser(t, nil, turns...)
	u.needSandbox()
	testenv.Program(t, "curl")
	web := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "hello from "+r.Host+"\n") })
	u.browse(web)
	return u, web
}

func TestTheRegistriesAreOneQuestionInATerminalAndNoneTheNextDay(t *testing.T) {
	install := calls(argv("curl", "-sS", "http://pypi.org/", "http://files.pythonhosted.org/"))
	u, web := onlineUser(t, install, say("Installed."), install, install, say("Installed again."))
	u.terminal(u.runArgs("--trust", "--approve", "auto", "go")...).expect("Connect to the package registries", "Allow?").keys("y\r").end(0, 1)
	u.results("hello from files.pythonhosted.org")
	u.terminal(u.runArgs("--trust", "--approve", "auto", "go")...).expect("adds the rule registries", "Allow?").keys("a\r").end(0, 1)
	u.model.Add(install, say("Done."))
	u.run("--trust", "--approve", "auto", "go").want(0, "Done.")
	if got := web.requests(); len(got) != 8 {
		t.Errorf("the web got %q", got)
	}
}

func TestAfterAHostHasAnsweredNoRuleLetsACommandConnectUnasked(t *testing.T) {
	get := func(address string) turn { return calls(argv("curl", "-sS", address)) }
	u, web := onlineUser(t, get("http://a.test/"), say("Denied."))
	u.run("--trust", "--approve", "auto", "go").want(4, "Denied.")
	u.results("--allow host:a.test")

	u.model.Add(get("http://a.test/"), get("http://a.test/PRIVATE"), get("http://pypi.org/PRIVATE"), say("I tried."))
	u.run("--trust", "--approve", "auto", "--allow", "host:a.test", "--allow", "registries", "go").want(4, "I tried.")
	if got := web.requests(); !slices.Equal(got, []string{"a.test/"}) {
		t.Errorf("the web got %q", got)
	}
}
