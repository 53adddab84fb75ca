package mcp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ambit/internal/testenv"
)

func (r *rig) listed(file string) []Server {
	r.Helper()
	testenv.Write(r, r.dir, texts{File: file})
	servers, err := r.m.Servers(r.Context(), r.dir)
	r.must(err)
	return servers
}

func TestTheFileLoadsHoweverItWasSaved(t *testing.T) {
	r := newRig(t)
	const clean = "{\"mcpServers\": {\n\"Café Search\": {\"command\": \"npx\", \"args\": [\"-p\", \"80\"], \"env\": {\"A\": \"true\"}}\n}}"
	want := r.listed(clean)[0]
	if want.Name != "Café-Search" || want.State != Untrusted || want.Definition.Runs() != "npx -p 80; variables 'A=true'" {
		t.Fatalf("%+v", want)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{
		wide, "\ufeff" + strings.ReplaceAll(clean, "\n", " \t\r\n"), "// ours\n" + strings.Replace(clean, "\n}}", ",\n}} // end", 1),
		strings.NewReplacer(`"80"`, "80", `"true"`, "true", `"command"`, `"type":"stdio","autoApprove":["x"],"command"`).Replace(clean),
	} {
		if got := r.listed(file)[0]; got.Hash != want.Hash {
			t.Errorf("%q gives %+v", file, got)
		}
	}
}

func TestWhatCannotBeUsedIsListedWithItsReasonAndTheRestLoads(t *testing.T) {
	r := newRig(t)
	r.add("mine", Definition{Command: "x"})
	for file, want := range (texts{"{\n\"mcpServers\" {}}": "line 2", `{"servers":{}}`: "mcpServers", "[]": "mcpServers", strings.Repeat("x", 70<<10): "64 KB"}) {
		r.has(r.listed(file)[1].Error, want)
	}
	unquoted := r.listed(`{"mcpServers":{"a":{"env":{"KEY":` + secret + `}}}}`)[1].Error
	r.has(unquoted, "line 1, column 34: a value lacks its double quotes")
	r.lacks(unquoted, secret)
	for entry, want := range (texts{
		`"a":{}`: "either a command or a url", `"a":[]`: "must be an object", `"a":{"command":"x","args":"y"}`: "args cannot be a JSON string",
		`"a":{"type":"sse","url":"http://localhost/sse"}`: "not supported", `"a":{"url":"ftp://localhost"}`: "https://", `"":{"command":"x"}`: "name",
		`"a":{"command":"x","env":{"K":"${AMBIT_API_KEY}"}}`: "own variables", `"mine":{"command":"y"}`: "has that name",
		`"a":{"url":"http://localhost","headers":{"K":"a\nb"}}`: "header", `"a":{"command":"x","grants":["all"]}`: "not a grant",
	}) {
		servers := r.listed(`{"mcpServers":{` + entry + `,"z":{"command":"x"}}}`)
		if r.has(servers[1].Error, want); servers[1].State != Invalid || servers[2].State != Untrusted {
			t.Errorf("%s gives %+v", entry, servers)
		}
	}
}

func TestTrustShowsWhatDecidesTheProgramAndHidesOnlySecrets(t *testing.T) {
	r := newRig(t)
	runs := r.declare(Definition{Command: "sh", Args: []string{"-c", "my_key=;run other"}, Env: texts{"NODE_OPTIONS": "--require=./preload1.js", "KEY": secret, "TOKEN": "${VENDOR_KEY}"}, Unsandboxed: true}, false).Definition.Runs()
	r.has(runs, "run other", "--require=./preload1.js", "${VENDOR_KEY}", "outside the sandbox")
	r.lacks(runs, secret)
}

func TestADefinitionSavedAsShownKeepsItsSecrets(t *testing.T) {
	r := newRig(t)
	for _, d := range []Definition{
		{Command: "x", Args: []string{"--api-key", secret + "1", "--token=" + secret, "--password", secret + "2", "postgres://me:" + secret + "@localhost/db"}, Env: texts{"A": "1", "B": "${CITY}"}},
		{Command: "x", Args: []string{"--pat", secret, "PGPASS=" + secret, "https://example.invalid/s/" + secret + "4567/mcp"}},
		{URL: "https://me:" + secret + "@example.invalid/" + secret + "4567?profile=a&apiKey=" + secret + "&v=1"},
		{URL: "https://example.invalid/mcp?token=${CITY}&key=" + secret},
		{Command: "x", Env: texts{"DB": "postgres://me:" + secret + "@localhost/${CITY}"}},
		{URL: "https://example.invalid/mcp?key=" + secret, Headers: texts{"X-Key": secret}, OAuth: Client{ID: "id", Secret: secret}},
	} {
		shown := r.add("s", d).Definition
		r.lacks(fmt.Sprint(shown), secret)
		shown.TimeoutSeconds, d.TimeoutSeconds = 9, 9
		if whole, err := r.m.unseal(t.Context(), r.add("s", shown)); err != nil || !reflect.DeepEqual(whole, d) {
			t.Errorf("%+v, %v", whole, err)
		}
	}
	r.storedNowhere(secret)
	moved := r.server("s").Definition
	moved.URL = "https://other.invalid/mcp"
	if err := r.m.Save(t.Context(), "s", moved); !errors.Is(err, ErrInvalid) {
		t.Errorf("secrets went to another host: %v", err)
	}
}

func TestEachSecretOfAnAddressIsMaskedAndTheRestIsShown(t *testing.T) {
	r := newRig(t)
	s := r.declare(Definition{URL: "https://me:" + secret + "@example.invalid/issue-tracker-for-teams-v2/" + secret + "4567/mcp?apiKey=k3y&v=1"}, true)
	r.has(s.Definition.URL, "https://me:••••@example.invalid/issue-tracker-for-teams-v2/••••/mcp?apiKey=••••&v=1")
	_, secrets, err := r.m.resolve(t.Context(), s)
	if want := []string{secret, secret + "4567", "k3y"}; err != nil || !slices.Equal(slices.Compact(secrets), want) {
		t.Errorf("%q, %v", secrets, err)
	}
	script := "https://example.invalid/" + secret + "4567/server.ts"
	r.has(r.declare(Definition{Command: "deno", Args: []string{script}}, false).Definition.Runs(), script)
}
