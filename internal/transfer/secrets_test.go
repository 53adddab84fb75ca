package transfer

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"ambit/internal/extension"
	"ambit/internal/store"
	"ambit/internal/testenv"
)

func TestNoDefinitionTakesASecretAlong(t *testing.T) {
	t.Parallel()
	const password = "SEC13aB3dE5gH7"
	token := "ghp_" + strings.Repeat("aB3dE5gH7", 4)
	ctx, h := t.Context(), newHome(t)
	h.Masker.Add(dummyKey)
	testenv.Write(t, h.Library.Home, map[string]string{
		".agents/skills/leaky/SKILL.md": skillText("leaky", "Run it."), ".agents/skills/leaky/run.sh": `API_KEY="` + token + `"`,
	})
	must(t, h.Store.SaveMCPServer(ctx, store.MCPServer{Name: "header", Definition: `{"command":"npx","args":["--header","Authorization: Bearer ` + password + `"]}`}),
		h.Store.SaveMCPServer(ctx, store.MCPServer{Name: "short", Definition: `{"command":"db","args":["-p","` + password + `"]}`}),
		h.Store.SaveMCPServer(ctx, store.MCPServer{Name: "port", Definition: `{"command":"db","args":["-p","8080:80","--token","${TOKEN}"]}`}),
		h.Store.UpdateLanguageServers(ctx, "added", func(l *store.LanguageServers) error {
			l.Own = []store.LanguageServer{{Name: "l1", Argv: []string{"ls", "--api-key", token}, Extensions: []string{".zz"}}}
			return nil
		}),
		h.Store.Import(ctx, false, func(in store.Importer) error {
			_, err := in.Automation(store.AutomationRecord{ID: "a1", Name: "digest", Definition: []byte(`{"instruction":"use ` + dummyKey + `"}`)})
			return err
		}))
	export := exportOf(t, h)
	for _, secret := range []string{password, token, dummyKey, `"extension"`} {
		if strings.Contains(export, secret) {
			t.Errorf("%s is in the export:\n%s", secret, export)
		}
	}
	there := newHome(t)
	report, err := there.Import(ctx, strings.NewReader(export), ImportOptions{Permissions: true})
	must(t, err)
	if names(report.LeftOut) != "language_server:l1 skill:leaky" || names(report.SignIn) != "automation:digest mcp:header mcp:short" {
		t.Errorf("reported %+v", report)
	}
	if got := strings.Count(exportOf(t, there), `"disabled":true`); got != 2 {
		t.Errorf("%d servers came disabled", got)
	}

	unchecked := strings.ReplaceAll(export, "••••", password)
	report, err = newHome(t).Import(ctx, strings.NewReader(unchecked), ImportOptions{DryRun: true})
	if err != nil || slices.ContainsFunc(report.Permissions, func(p Permission) bool { return strings.Contains(p.What, password) }) {
		t.Errorf("the preview is %+v: %v", report.Permissions, err)
	}
}

func TestHooksWithASecretAreRecognised(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for command, want := range map[string]bool{
		`curl -u ana:sesame https://ci.example`:                             true,
		`curl --user "ana:sesame" https://ci.example`:                       true,
		`curl https://chat.example/services/T01/B02/aB3dE5gH7aB3dE5gH7aB3d`: true,
		`curl -u "ana:$PASSWORD" https://ci.example/builds`:                 false,
		`mkdir -p build && sort -u names`:                                   false,
	} {
		content, _ := json.Marshal(map[string]string{"command": command})
		if h.holdsSecret(extension.Portable{Kind: extension.PortableHooks, Files: []extension.PortableFile{{Content: content}}}) != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}
