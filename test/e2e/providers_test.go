//go:build unix

package e2e

import (
	"strings"
	"testing"

	"ambit/internal/modeltest"
	"ambit/internal/testenv"
)

func (u *user) addArgs(arguments ...string) []string {
	u.unset("AMBIT_API_KEY")
	return append([]string{"provider", "add", "work", "--protocol", u.protocol, "--base-url", u.model.URL(u.protocol)}, arguments...)
}

func TestSavedKeyIsEncryptedAndGoesOnlyToItsOrigin(t *testing.T) {
	u := newUser(t, nil, say("hello"))
	u.protocol = "anthropic"
	u.model.RequireKey(dummyKey)
	add := u.addArgs("--model", modeltest.Model)
	u.pipe(dummyKey, add...).want(1, "AMBIT_PASSPHRASE")
	u.ambit("provider", "list").want(0, "No provider")

	u.env = append(u.env, "AMBIT_PASSPHRASE_COMMAND=echo 'a long passphrase'")
	u.pipe("\ufeff"+dummyKey+"\r\n", add...).want(0)
	u.ambit("provider", "list").want(0, "work (default)", "in the vault")
	other := modeltest.New(t, say("elsewhere"))
	testenv.Write(t, u.dir, files{".assistant/settings.json": `{"base_url":"` + other.URL("anthropic") + `"}`, ".env": "ANTHROPIC_BASE_URL=" + other.URL("anthropic")})
	u.ambit("run", "--trust", "hi").want(0, "hello")
	u.storedNowhere(dummyKey)

	u.ambit("run", "--provider", "work", "--base-url", other.URL("anthropic"), "hi").want(0, "elsewhere")
	if requests := other.Requests(); len(requests) != 1 || requests[0].Key() != "" {
		t.Errorf("the other origin got %+v", requests)
	}
	u.ambit("provider", "remove", "work").want(0)
	u.ambit("doctor").want(0, "0 secrets")
}

func TestAddingAProviderInATerminalTriesTheKeyAndOffersModels(t *testing.T) {
	u := newUser(t, nil, say("hello"))
	u.protocol = "gemini"
	u.model.RequireKey(dummyKey)
	u.terminal(u.addArgs()...).expect("API key").keys("wrong-key-123\r").expect("nothing was saved").end(1, 0)

	s := u.terminal(u.addArgs()...)
	s.expect("API key").keys(dummyKey+"\r").expect("1  "+modeltest.Model, "Default model").keys("1\r")
	s.expect("New passphrase").keys("open sesame\r").expect("Repeat").keys("open sesame\r").expect("Saved work").end(0, 0)
	lacks(t, s.shown, dummyKey, "sesame")
	u.terminal("run", "--trust", "hi").expect("Vault passphrase").keys("open sesame\r").expect("hello").end(0, 0)
}

func TestVendorsKeyVariableServesOnlyItsOwnEndpoint(t *testing.T) {
	u := newUser(t, nil, say("own"))
	other := modeltest.New(t, say("other"))
	u.unset("AMBIT_API_KEY")
	u.env = append(u.env, "OPENAI_API_KEY="+dummyKey, "OPENAI_BASE_URL="+u.model.URL("responses"))
	u.ambit("run", "hi").want(2, "ambit models --provider openai", "--model NAME")
	u.ambit("models").want(0, modeltest.Model)
	u.ambit("run", "--model", modeltest.Model, "hi").want(0, "own")
	u.ambit("run", "--provider", "responses", "--base-url", other.URL("responses"), "--model", modeltest.Model, "hi").want(0, "other")
	if own, foreign := u.lastRequest().Key(), other.Requests()[0].Key(); own != dummyKey || foreign != "" {
		t.Errorf("keys sent: %q and %q", own, foreign)
	}
}

func TestModelsShowsContextSizesAndRefusedKeysAreNotEchoed(t *testing.T) {
	u := newUser(t, nil)
	u.ambit("models", "--provider", "anthropic", "--base-url", u.model.URL("anthropic")).want(0, modeltest.Model, "200000")
	u.model.RequireKey("another")
	got := u.run("hi").want(1, "key")
	lacks(t, got.stderr, dummyKey)
	u.storedNowhere(dummyKey)
}

func TestImagesAndEffortReachTheModel(t *testing.T) {
	const gif = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	u := newUser(t, files{"dot.gif": gif}, calls(read("dot.gif")), say("a dot"))
	u.run("--trust", "--attach", "dot.gif", "--effort", "high", "what is it?").want(0)
	if r := u.lastRequest(); r.Images != 2 || !strings.Contains(r.Field("reasoning.effort"), "high") {
		t.Errorf("%d images, effort %s", r.Images, r.Field("reasoning.effort"))
	}
}
