package relay_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/oauth"
	"ambit/internal/store"
	"ambit/internal/tool"
)

const (
	notesHost = "api.notes.example.com"
	loginHost = "login.notes.example.com"
	notesAPI  = "https://" + notesHost
)

type nothing struct{}

func (nothing) Title() string { return "Read the notes" }

// notes is a service that speaks standard OAuth, and wants the app's secret to revoke.
func notes() connect.Service {
	return connect.Service{
		Name: "notes", Title: "Notes",
		Hosts:   func(connect.Values) []string { return []string{notesHost} },
		Methods: []connect.Method{{Name: "token", Flow: connect.Manual, Fields: []connect.Field{{Name: connect.FieldToken, Secret: true}}}},
		OAuth: func(connect.Values) connect.OAuth {
			return connect.OAuth{
				Endpoint: oauth2.Endpoint{AuthURL: "https://" + loginHost + "/authorize", TokenURL: "https://" + loginHost + "/token", AuthStyle: oauth2.AuthStyleInHeader},
				AuthParams: func(readOnly bool) ([]string, url.Values) {
					return map[bool][]string{true: {"read"}, false: {"read", "write"}}[readOnly], nil
				},
			}
		},
		Account: func(ctx context.Context, c *connect.Client) (store.Account, error) {
			_, err := c.Do(ctx, connect.Request{URL: notesAPI + "/me"})
			return store.Account{Name: "writer"}, err
		},
		CheckReply: func(reply *connect.Reply) *connect.Failure { return reply.Failure("") },
		Revoke: func(ctx context.Context, c *connect.Client, grant oauth.Grant) error {
			basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(grant.Client.ClientID+":"+grant.Client.ClientSecret))
			_, err := c.Do(ctx, connect.Request{
				Method: http.MethodPost, URL: "https://" + loginHost + "/revoke", Anonymous: true,
				Header: http.Header{"Authorization": {basic}}, Form: url.Values{"token": {grant.Token.AccessToken}},
			})
			return err
		},
		Tools: func() []connect.Tool {
			return []connect.Tool{
				connect.Read("notes_read", "", func(ctx context.Context, c *connect.Client, _ nothing) (string, error) {
					got, err := c.JSON(ctx, connect.Request{URL: notesAPI + "/notes"})
					return got.Get("text").Str, err
				}),
				connect.Write("notes_add", "", func(_ context.Context, c *connect.Client, _ nothing) (connect.Plan, error) {
					return connect.Plan{Post: tool.Post{Action: "Add a note"}, Send: func(ctx context.Context) (string, error) {
						_, err := c.Do(ctx, connect.Request{Method: http.MethodPost, URL: notesAPI + "/notes", JSON: "a note"})
						return "Added.", err
					}}, nil
				}),
			}
		},
	}
}

// newNotesTeam returns a team whose World has that service.
func newNotesTeam(t *testing.T, environment variables) (*team, *connecttest.Issuer) {
	t.Helper()
	m, issuer, mux := newTeam(t, notes(), environment), &connecttest.Issuer{Prefix: "access-", Rotates: true}, http.NewServeMux()
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, r *http.Request) {
		issuer.Authorize(w, r, strings.Fields(r.FormValue("scope")))
	})
	mux.HandleFunc("POST "+loginHost+"/", func(w http.ResponseWriter, r *http.Request) {
		status, fields := tokenEndpoint(issuer, r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(fields)
	})
	mux.HandleFunc(notesHost+"/", func(w http.ResponseWriter, r *http.Request) {
		if _, ok := issuer.Bearer(r); !ok {
			w.WriteHeader(http.StatusUnauthorized)
		}
		says(`{"text":"the first note"}`)(w, r)
	})
	m.World.Serve(mux, notesHost, loginHost)
	return m, issuer
}

func tokenEndpoint(issuer *connecttest.Issuer, r *http.Request) (int, map[string]any) {
	var (
		issued connecttest.Issued
		ok     bool
	)
	switch id, secret, _ := r.BasicAuth(); {
	case id != connecttest.ClientID || secret != connecttest.ClientSecret:
		return http.StatusUnauthorized, map[string]any{"error": "invalid_client", "error_description": "not " + secret}
	case r.URL.Path == "/revoke":
		issuer.Revoke(r.FormValue("token"))
		return http.StatusOK, nil
	case r.FormValue("grant_type") == "refresh_token":
		issued, ok = issuer.Renew(r.FormValue("refresh_token"))
	default:
		issued, ok = issuer.Exchange(r.FormValue("code"), r.FormValue("redirect_uri"), r.FormValue("code_verifier"))
	}
	if !ok {
		return http.StatusBadRequest, map[string]any{"error": "invalid_grant"}
	}
	return http.StatusOK, map[string]any{"access_token": issued.Access, "refresh_token": issued.Refresh, "expires_in": 3600, "scope": strings.Join(issued.Scopes, " ")}
}
