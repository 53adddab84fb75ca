//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/ondevice/devicetest"
)

// newcomer is a user with no key in the environment.
func newcomer(t *testing.T, turns ...turn) *user {
	t.Helper()
	u := newUser(t, nil, turns...)
	u.unset("AMBIT_API_KEY")
	u.withVault("a long passphrase")
	return u
}

// choose waits for a list and picks the line with that label.
func (s *screen) choose(list, label string) *screen {
	s.Helper()
	return s.expect(list, "[1-").keys(label + "\r")
}

func TestTheFirstRunAsksAgainForAWrongKeyAndGoesOnWithThePipedText(t *testing.T) {
	u := newcomer(t, say("first"), say("second"))
	u.model.RequireKey(dummyKey)
	u.ambit("run", "hi").want(2, "no model is set up")
	u.ambit("provider", "add").want(2, "give one name")

	s := u.terminalReading(strings.NewReader("piped text"), "run", "--trust", "review this")
	s.expect("No model is set up", "anthropic", "sign in with a browser", "On this device").choose("Connect a model", "Other server")
	s.expect("Base URL").keys(u.model.URL("anthropic")+"\r").choose("Protocol", "Anthropic Messages")
	s.expect("API key").keys("wrong-key-123\r").expect("That did not work").choose("What next?", "Try again")
	s.expect("API key").keys(dummyKey+"\r").expect("Connected.", "context 200,000").choose("Model of custom", modeltest.Model)
	s.expect("Saved custom", "first").end(0, 0)
	lacks(t, s.shown, dummyKey, "wrong-key-123")
	contains(t, string(u.lastRequest().Body), "review this", "piped text")
	u.storedNowhere(dummyKey)
	u.ambit("run", "again").want(0, "second")
}

func TestProviderAddOffersAServerThatRunsHereAndAKeyInTheEnvironment(t *testing.T) {
	u := newcomer(t, say("from the server"))
	u.env = append(u.env, "AMBIT_DISCOVER="+u.model.URL("chat"), "OPENAI_API_KEY="+dummyKey, "OPENAI_BASE_URL="+u.model.URL("responses"))

	u.terminal("provider", "add").expect("Connect a model").keys("\x04").end(130, 0)
	u.ambit("provider", "list").want(0, "No provider is saved")

	s := u.terminal("provider", "add").expect("found on this machine").choose("Connect a model", "1")
	s.choose("Model of local-", modeltest.Model).expect("Saved local-").end(0, 0)
	u.ambit("run", "hi").want(0, "from the server")

	s = u.terminal("provider", "add").expect("with the key in OPENAI_API_KEY").choose("Connect a model", "openai")
	s.expect("Enter uses OPENAI_API_KEY").keys("\r").choose("Model of openai", modeltest.Model).expect("Saved openai").end(0, 0)
	u.ambit("provider", "list").want(0, "OPENAI_API_KEY")
}

func TestAProviderWithoutAModelOrAListingLeadsToAnotherModel(t *testing.T) {
	u := newcomer(t, say("from the other"))
	silent := httptest.NewServer(http.NotFoundHandler())
	defer silent.Close()
	u.ambit("provider", "add", "custom", "--protocol", "chat", "--base-url", silent.URL+"/v1", "--no-key").want(0)
	u.ambit("provider", "add", "work", "--protocol", "chat", "--base-url", u.model.URL("chat"), "--no-key").want(0)

	s := u.terminal("run", "--trust", "hi").expect("could not be listed").choose("Model of custom", "work")
	s.choose("Model of work", modeltest.Model).expect("from the other").end(0, 0)

	s = u.terminal("provider", "add").choose("Connect a model", "Other server")
	s.expect("Base URL").keys(silent.URL+"/v2\r").choose("Protocol", "1").expect("API key").keys("\r")
	s.expect("could not be listed", "The model's name").keys("unlisted\r").expect("Saved custom-2").end(0, 0)
	u.ambit("provider", "list").want(0, silent.URL+"/v1", silent.URL+"/v2", "unlisted")
}

func TestAModelOnThisDeviceIsOfferedOnceItsRuntimeIsThere(t *testing.T) {
	u, programs := newcomer(t), t.TempDir()
	u.env = append(u.env, "PATH="+programs)
	model := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(model, devicetest.GGUF(nil), 0o600); err != nil {
		t.Fatal(err)
	}
	u.ambit("models", "add", model).want(0)
	u.ambit("provider", "remove", "local").want(0)

	s := u.terminal("provider", "add").choose("Connect a model", "On this device").expect("Ambit needs it to run a model here")
	if err := os.WriteFile(filepath.Join(programs, "llama-server"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.choose("What next?", "Choose another service").choose("Connect a model", "On this device")
	s.expect("installed", "download").choose("Model on this device", "tiny").expect("Saved local").end(0, 0)
	u.ambit("provider", "list").want(0, "local (default)", "tiny")
}

func TestTheListOfServicesLeadsThroughABrowserSignIn(t *testing.T) {
	u := newcomer(t, say("on the plan"))
	// Saving it first points the preset at the fake.
	u.ambit("provider", "add", "chatgpt", "--base-url", u.model.Accounts().ChatGPT, "--no-key").want(0)

	s := u.terminal("provider", "add").choose("Connect a model", "chatgpt").expect("Sign in at:", "paste the final URL")
	visit, err := http.NewRequestWithContext(t.Context(), http.MethodGet, regexp.MustCompile(`http://127\.0\.0\.1\S+`).FindString(s.shown), nil)
	if err != nil {
		t.Fatal(err)
	}
	page, err := http.DefaultClient.Do(visit)
	if err != nil {
		t.Fatal(err)
	}
	page.Body.Close()
	s.choose("Model of chatgpt", modeltest.Model).expect("Saved chatgpt").end(0, 0)
	u.ambit("run", "hi").want(0, "on the plan")
}
