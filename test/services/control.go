package main

import (
	"net/http"

	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/notion/notiontest"
	"ambit/internal/connect/slack/slacktest"
	"ambit/internal/connect/solana/solanatest"
)

// control is the tests' own way to the fakes.
func (f fakes) control() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, answer func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { connecttest.JSON(w, http.StatusOK, answer(r)) })
	}
	route("GET /written", func(*http.Request) any {
		var hosts []string
		for _, seen := range f.world.Seen("") {
			hosts = append(hosts, seen.Host)
		}
		return map[string]any{"mails": list(f.google.Sent()), "messages": list(f.slack.Posted()), "issues": list(f.github.Issues(repository)), "hosts": list(hosts)}
	})
	for name, service := range map[string]struct {
		issuer *connecttest.Issuer
		scopes []string
	}{
		"google": {f.google.Issuer, nil},
		"slack":  {f.slack.Issuer, slacktest.Scopes()},
		"github": {f.github.Issuer, []string{"repo"}},
		"notion": {f.notion.Issuer, notiontest.Capabilities()},
	} {
		route("GET /grants/"+name, func(*http.Request) any { return list(service.issuer.Live()) })
		route("POST /grants/"+name, func(*http.Request) any { return service.issuer.Issue(service.scopes...) })
		route("DELETE /grants/"+name, func(*http.Request) any {
			for _, grant := range service.issuer.Live() {
				service.issuer.Revoke(grant.Access)
			}
			return nil
		})
	}
	route("GET /wallets/{address}", func(r *http.Request) any { return f.solana.Devnet.Lamports(r.PathValue("address")) })
	route("POST /wallets/{address}", func(r *http.Request) any { return f.solana.Devnet.Fund(r.PathValue("address"), solanatest.SOL, "") })
	return mux
}

// list is never null in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }
