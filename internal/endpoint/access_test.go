package endpoint_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"ambit/internal/endpoint"
	"ambit/internal/provider"
	"ambit/internal/store"
	"ambit/internal/testenv"
	"ambit/internal/vault"
)

// owner is one user's providers. No test here makes a request to a vendor's URL.
type owner struct {
	*testing.T
	endpoint.Registry
}

func newOwner(t *testing.T, environ ...string) owner {
	t.Helper()
	home := testenv.Dir(t, nil)
	records, err := store.Open(t.Context(), home)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { records.Close() })
	passphrase := func(context.Context, bool) (string, error) { return "passphrase", nil }
	return owner{t, endpoint.Registry{
		Store: records, Vault: vault.Open(vault.Config{Dir: home, Passphrase: passphrase, WorkFactor: 10}),
		Environ: append(environ, "PATH="+os.Getenv("PATH")), Dir: filepath.Join(home, "providers"), Tokens: new(endpoint.TokenCache),
	}}
}

func (o owner) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o owner) unlock(name, baseURL string) (provider.Endpoint, error) {
	p, err := o.Find(o.Context(), name, baseURL)
	if err != nil {
		return provider.Endpoint{}, err
	}
	return o.Unlock(o.Context(), p)
}

func (o owner) draft(name, baseURL string) store.Provider {
	o.Helper()
	p, err := o.WithDefaults(o.Context(), store.Provider{Name: name, BaseURL: baseURL})
	o.must(err)
	return p
}

func (o owner) headers(lines ...string) http.Header {
	o.Helper()
	header, err := endpoint.ParseHeaders(lines)
	o.must(err)
	return header
}

// sends checks what a provider would be sent, or the error of trying.
func (o owner) sends(name, baseURL, want string) {
	o.Helper()
	reach, err := o.unlock(name, baseURL)
	got := fmt.Sprintf("%s key=%s bearer=%t %v", reach.BaseURL, reach.Key, reach.Bearer, reach.Header)
	if err != nil {
		got = err.Error()
	}
	if !strings.Contains(got, want) {
		o.Errorf("%s at %q: got %s, want %s", name, baseURL, got, want)
	}
}

func TestVendorsVariablesGoOnlyToTheirVendors(t *testing.T) {
	t.Parallel()
	o := newOwner(t, "ANTHROPIC_AUTH_TOKEN=claude", "ANTHROPIC_WORKSPACE_ID=w", "ANTHROPIC_CUSTOM_HEADERS=x-a: 1\r\n\r\nX-B:http://b\n",
		"OPENAI_API_KEY=gpt", "OPENAI_ORG_ID=o", "OPENAI_PROJECT_ID=p", "OPENAI_CUSTOM_HEADERS=X-C: 3",
		"AZURE_OPENAI_API_KEY=azure", "AWS_BEARER_TOKEN_BEDROCK=aws", "AWS_REGION=us-east-1")
	o.sends("anthropic", "", "key=claude bearer=true map[Anthropic-Workspace-Id:[w] X-A:[1] X-B:[http://b]]")
	o.sends("openai", "", "key=gpt bearer=false map[Openai-Organization:[o] Openai-Project:[p] X-C:[3]]")
	o.sends("bedrock", "", "https://bedrock-mantle.us-east-1.api.aws/openai/v1 key=aws bearer=true map[]")
	o.sends("bedrock-claude", "", "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1 key=aws bearer=true map[]")
	o.sends("azure", "https://team.openai.azure.com/openai/v1", "key=azure bearer=true map[]")
	o.sends("azure", "", "--resource")
	o.sends("chatgpt", "", "sign in first")
	o.sends("vertex", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google", "--key-command")
	for _, name := range []string{"anthropic", "openai", "azure", "bedrock"} {
		for _, elsewhere := range []string{"https://llm.example/v1", "https://team.openai.azure.com.example/v1", "https://bedrock-mantle.a.b.api.aws/v1"} {
			o.sends(name, elsewhere, "key= bearer=false map[]")
		}
	}
	newOwner(t, "OPENAI_API_KEY=k", "OPENAI_CUSTOM_HEADERS=Host: a").sends("openai", "", "OPENAI_CUSTOM_HEADERS: the header Host cannot")
}

func TestACloudsURLIsMadeOfItsSettings(t *testing.T) {
	t.Parallel()
	o := newOwner(t, "GOOGLE_CLOUD_PROJECT=usual")
	for _, test := range []struct {
		name  string
		place provider.Location
		want  string
	}{
		{"azure", provider.Location{"resource": " Team-1 "}, "https://team-1.openai.azure.com/openai/v1"},
		{"azure", provider.Location{"resource": "a.example/b"}, "only letters"},
		{"azure", provider.Location{"region": "a"}, "takes no region"},
		{"openai", provider.Location{"project": "a"}, "takes no project"},
		{"vertex", provider.Location{"region": "global"}, "https://aiplatform.googleapis.com/v1/projects/usual/locations/global/publishers/google"},
		{"vertex", provider.Location{"region": "eu", "project": "p"}, "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/google"},
		{"vertex-claude", provider.Location{"region": "us-east5", "project": "p"}, "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic"},
		{"vertex-claude", provider.Location{"region": "global"}, "needs a project"},
	} {
		if got := fmt.Sprint(o.CloudURL(test.name, "", test.place)); !strings.Contains(got, test.want) {
			t.Errorf("%s at %v: got %s, want %s", test.name, test.place, got, test.want)
		}
	}
}

func TestBadHeadersAreRefusedWithoutRepeatingThem(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"hunter2": "with a colon", "Bearer hunter2: x": "no spaces", ": hunter2": "no spaces", "X-A: hunter2\r\nHost: b": "line break",
		"X-A: hunter2é": "ASCII", "content-length: hunter2": "Content-Length cannot", "User-Agent: hunter2": "User-Agent cannot",
		"ambit-relay-target: hunter2": "cannot be set", "X-A: hunter2" + strings.Repeat("a", 8000): "limit", "x-first: hunter2": "twice",
	} {
		_, err := endpoint.ParseHeaders([]string{"X-First: 1", line})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", line, err, want)
		}
	}
}

func TestSavedHeadersAreChangedOneByOneAndStayAtTheirOrigin(t *testing.T) {
	t.Parallel()
	const home, elsewhere = "https://a.example/v1", "https://b.example/v1"
	o := newOwner(t)
	o.must(o.Save(t.Context(), o.draft("openai", home), endpoint.Credentials{Key: "k", Header: o.headers("A: 1", "B: 2", "C: 3")}))
	o.must(o.Save(t.Context(), o.draft("openai", ""), endpoint.Credentials{Header: o.headers("a:", "b: 4")}))
	o.sends("openai", "", "key=k bearer=false map[B:[4] C:[3]]")
	o.sends("openai", elsewhere, "key= bearer=false map[]")

	flagged := owner{t, o.WithCredentials(o.draft("openai", ""), endpoint.Credentials{Header: o.headers("B:", "D: 5")})}
	flagged.sends("openai", "", "map[C:[3] D:[5]]")
	flagged.sends("openai", elsewhere, "map[]")

	o.must(o.Save(t.Context(), o.draft("openai", ""), endpoint.Credentials{KeyCommand: "echo token"}))
	if err := o.Save(t.Context(), o.draft("openai", elsewhere), endpoint.Credentials{}); err == nil || !strings.Contains(err.Error(), home) {
		t.Errorf("a move that nobody agreed to gave %v", err)
	}
	if saved := o.SavedCredentials(t.Context(), o.draft("openai", "")); !saved.KeyCommand || len(saved.Headers) != 2 {
		t.Errorf("the refused move left %+v", saved)
	}
	o.must(o.Save(t.Context(), o.draft("openai", elsewhere), endpoint.Credentials{RemoveKey: true}))
	if left := o.Vault.Names(""); len(left) > 0 {
		t.Errorf("moving to another origin left %v", left)
	}
}

// withCommand unlocks a provider whose key command is a shell script.
func (o owner) withCommand(line string) (provider.Endpoint, error) {
	if runtime.GOOS == "windows" {
		o.Skip("the commands are for sh")
	}
	p := o.draft("ollama", "")
	return o.WithCredentials(p, endpoint.Credentials{KeyCommand: line}).Unlock(o.Context(), p)
}

// counting prints format with the number of its runs so far, which it counts in its working folder.
func counting(format string) string {
	return `sh -c 'echo >>runs; printf "$0" $(wc -l <runs)' '` + format + `'`
}

func TestConcurrentRunsShareATokenAndRenewItOnce(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	var masked []string
	stop := o.Tokens.Watch(func(secrets ...string) { masked = append(masked, secrets...) })
	defer stop()
	_, err := o.withCommand(counting("token-%d"))
	o.must(err)
	var runs sync.WaitGroup
	for range 8 {
		reach, err := o.withCommand(counting("token-%d"))
		o.must(err)
		runs.Go(func() {
			if token, err := reach.Tokens.Token(t.Context(), "token-1"); token != "token-2" {
				t.Errorf("got %q, %v", token, err)
			}
		})
	}
	runs.Wait()
	if got := strings.Join(masked, " "); got != "token-1 token-2" {
		t.Errorf("masked %q", got)
	}
}

func TestATokenIsRenewedBeforeItsKnownExpiry(t *testing.T) {
	t.Parallel()
	jwt := func(life time.Duration) string {
		return "a." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(life).Unix())) + ".%d"
	}
	for format, wantRenewal := range map[string]bool{
		`plain-%d\r\n`: false, jwt(time.Hour): false, jwt(time.Minute): true,
		`{"access_token":"t%d","expires_in":3600}`: false, `{"access_token":"t%d","expires_in":"60"}`: true,
		fmt.Sprintf(`{"accessToken":"t%%d","expires_on":%d}`, time.Now().Unix()+60): true,
	} {
		o := newOwner(t)
		reach, err := o.withCommand(counting(format))
		o.must(err)
		if next, err := reach.Tokens.Token(t.Context(), ""); err != nil || (next != reach.Key) != wantRenewal {
			t.Errorf("%s: %q came after %q, with %v", format, next, reach.Key, err)
		}
	}
}

func TestATokenThatStillHoldsOutlivesAFailedRenewal(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	reach, err := o.withCommand(`sh -c 'mkdir once && echo "$0"' '{"token":"only","expires_in":100}'`)
	o.must(err)
	if token, err := reach.Tokens.Token(t.Context(), ""); token != "only" {
		t.Errorf("got %q, %v", token, err)
	}
	if _, err := reach.Tokens.Token(t.Context(), "only"); err == nil {
		t.Error("a refused token was given again")
	}
}

func TestAFailingKeyCommandIsExplainedWithoutItsOutput(t *testing.T) {
	t.Parallel()
	o := newOwner(t, "AMBIT_PASSPHRASE=hunter2")
	for line, want := range map[string]string{
		`sh -c 'echo hunter2; echo hunter2 >&2; exit 3'`: "status 3", `echo Your token is hunter2`: "only the token", `echo '{hunter2'`: "JSON",
		`sh -c 'echo $AMBIT_PASSPHRASE'`: "only the token", `yes hunter2`: "more than 64 KB", `echo hunter2 | cat`: "without a shell",
		`./token hunter2`: "absolute path", `no-such-program hunter2`: "no-such-program",
	} {
		if _, err := o.withCommand(line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAKeyCommandRunsNothingOfTheWorkspace(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	if _, err := o.withCommand("echo works"); err != nil {
		t.Fatal(err)
	}
	workspace, outside := testenv.Dir(t, nil), testenv.Dir(t, nil)
	planted := filepath.Join(workspace, "echo")
	o.must(os.WriteFile(planted, []byte("#!/bin/sh\necho planted\n"), 0o700))
	o.must(os.Symlink(planted, filepath.Join(outside, "link")))
	o.Environ = []string{"PATH=" + workspace + ":" + os.Getenv("PATH")}
	if reach, err := (owner{t, o.InWorkspace(workspace)}).withCommand("echo own"); reach.Key != "own" {
		t.Errorf("got %q, %v", reach.Key, err)
	}
	o.must(o.Store.SaveTrust(t.Context(), store.Trust{Workspace: workspace, Approval: "ask"}))
	for _, line := range []string{planted, filepath.Join(outside, "link"), "sh " + planted, "sh -c '. " + planted + "'"} {
		if _, err := o.withCommand(line); err == nil || !strings.Contains(err.Error(), "a model can change") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
