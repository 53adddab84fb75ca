//go:build npm

package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"ambit/internal/connect/mcp"
	"ambit/internal/egress"
	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/vault"
)

type toolCall struct {
	Name      string
	Arguments json.RawMessage
}

// user does what a person would with Ambit's MCP client: add a server, sign in when told to, and use all that it offers.
type user struct {
	manager *mcp.Manager
	server  mcp.Server
	signIns int
}

// playScenario is the client that the conformance suite starts.
func playScenario(ctx context.Context, scenario, address string) error {
	if strings.HasPrefix(scenario, "elicitation") {
		return errors.New("Ambit offers no elicitation, for which this scenario would wait a minute")
	}
	var given struct {
		ClientID     string `json:"client_id"`
		ClientSecret string `json:"client_secret"`
		ToolCalls    []toolCall
	}
	if text := os.Getenv("MCP_CONFORMANCE_CONTEXT"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			return err
		}
	}
	if scenario == "auth/basic-cimd" {
		given.ClientID = "https://conformance-test.local/client-metadata.json"
	}
	home, err := os.MkdirTemp("", "ambit-mcp")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	records, err := store.Open(ctx, home)
	if err != nil {
		return err
	}
	defer records.Close()
	secrets := vault.Open(vault.Config{Dir: home, WorkFactor: 2, Passphrase: func(context.Context, bool) (string, error) { return "open", nil }})
	u := &user{manager: mcp.New(mcp.Config{Store: records, Vault: secrets, Home: home, Version: "test", HTTP: egress.New(egress.Config{})})}
	defer u.manager.Close()
	if err := u.manager.Save(ctx, "s", mcp.Definition{URL: address, OAuth: mcp.Client{ID: given.ClientID, Secret: given.ClientSecret}}); err != nil {
		return err
	}
	if u.server, err = u.manager.Server(ctx, "", "s"); err != nil {
		return err
	}
	if err := u.signedIn(ctx, func() error { return u.manager.Test(ctx, u.server) }); err != nil {
		return err
	}
	return u.useAll(ctx, given.ToolCalls)
}

func (u *user) useAll(ctx context.Context, calls []toolCall) (failures error) {
	catalog := u.manager.Catalog(ctx, u.server)
	if len(calls) == 0 {
		for _, offered := range catalog.Tools {
			arguments := `{"a":2,"b":3,"region":"north"}`
			if strings.HasSuffix(offered.Name, "schema_echo") {
				arguments = fmt.Sprintf(`{"schema":%s}`, catalog.Tools[0].Schema)
			}
			calls = append(calls, toolCall{offered.Name, []byte(arguments)})
		}
	}
	for _, call := range calls {
		failures = errors.Join(failures, u.signedIn(ctx, func() error {
			_, err := u.manager.Call(ctx, u.server, call.Name, call.Arguments, redact.New(nil))
			return err
		}))
	}
	for _, prompt := range catalog.Prompts {
		_, err := u.manager.Expand(ctx, u.server, prompt, "")
		failures = errors.Join(failures, err)
	}
	return failures
}

// signedIn does some work, and signs in whenever that is asked for, but gives up after three times.
func (u *user) signedIn(ctx context.Context, work func() error) error {
	for {
		if err := work(); !errors.Is(err, oauth.ErrSignIn) || u.signIns == 3 {
			return err
		}
		u.signIns++
		signIn, err := u.manager.SignIn(ctx, u.server)
		if err != nil {
			return err
		}
		page, err := http.Get(signIn.URL)
		if err != nil {
			return err
		}
		page.Body.Close()
		if err := signIn.Wait(ctx); err != nil {
			return err
		}
	}
}
