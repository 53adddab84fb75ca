package connect_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
	"ambit/internal/tool"
)

type args = connecttest.Args

type getInput struct {
	URL string `json:"url"`
	connect.Paging
}

func (getInput) Title() string { return "Get" }

type noteInput struct {
	To   string `json:"to"`
	Text string `json:"text"`
}

// notes is the least that a service declares.
func notes() connect.Service {
	secret := func(name string) connect.Field { return connect.Field{Name: name, Secret: true} }
	return connect.Service{
		Name: "notes", Title: "Notes",
		Hosts: func(values connect.Values) []string { return []string{values["host"]} },
		Fields: []connect.Field{
			{Name: "host", Default: "notes.example.com"},
			{Name: "colour", Default: "red", Choices: []string{"red", "blue"}, Adjustable: true},
		},
		Methods: []connect.Method{
			{Name: "browser", Flow: connect.Browser, Fields: []connect.Field{{Name: connect.FieldClientID}, secret(connect.FieldClientSecret)}},
			{Name: "token", Flow: connect.Manual, Fields: []connect.Field{secret(connect.FieldToken)}},
			{Name: "create", Flow: connect.Manual, GeneratedSecret: "key", Fields: []connect.Field{secret(connect.FieldToken)}},
		},
		Check: func(method string, values connect.Values, fresh bool) error {
			if method == "create" && fresh {
				values["key"] = "a-key-that-was-made-here"
			}
			return nil
		},
		OAuth: func(values connect.Values) connect.OAuth {
			base := "https://" + values["host"]
			return connect.OAuth{
				Endpoint: oauth2.Endpoint{AuthURL: base + "/authorize", TokenURL: base + "/token", AuthStyle: oauth2.AuthStyleInParams},
				AuthParams: func(readOnly bool) ([]string, url.Values) {
					return map[bool][]string{true: {"read"}, false: {"read", "write"}}[readOnly], nil
				},
			}
		},
		Account: func(ctx context.Context, c *connect.Client) (store.Account, error) {
			me, err := c.JSON(ctx, connect.Request{URL: "https://" + c.Settings["host"] + "/me"})
			return store.Account{ID: c.Settings["host"], Name: me.Get("name").Str}, err
		},
		CheckReply: func(reply *connect.Reply) *connect.Failure { return reply.Failure(reply.JSON().Get("message").Str) },
		Revoke: func(ctx context.Context, c *connect.Client, grant oauth.Grant) error {
			_, err := c.Do(ctx, connect.Request{Method: http.MethodPost, URL: "https://notes.example.com/revoke", Form: url.Values{"token": {grant.Token.AccessToken}}, Anonymous: true})
			return err
		},
		Backup: func(ctx context.Context, c *connect.Client) ([]byte, error) {
			key, err := c.Secret(ctx, "key")
			return []byte(key), err
		},
		Tools: func() []connect.Tool {
			return []connect.Tool{connect.Read("get", "", get), connect.Write("note", "", note)}
		},
	}
}

func get(ctx context.Context, c *connect.Client, in getInput) (string, error) {
	reply, err := c.Do(ctx, connect.Request{URL: in.URL})
	if err != nil {
		return "", err
	}
	return string(reply.Body), nil
}

func note(_ context.Context, c *connect.Client, in noteInput) (connect.Plan, error) {
	return connect.Plan{
		Post: tool.Post{Kind: tool.PostMessage, ActionMsg: msg.Plain("Leave a note"), Recipients: []string{in.To}, Body: in.Text},
		Send: func(ctx context.Context) (string, error) {
			_, err := c.JSON(ctx, connect.Request{Method: http.MethodPost, URL: "https://notes.example.com/notes", JSON: in})
			return "Left.", err
		},
	}, nil
}

type rig struct {
	*connecttest.Rig
	issuer *connecttest.Issuer
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{connecttest.NewRig(t, notes()), &connecttest.Issuer{Prefix: "notes-", Rotates: true}}
	mux := http.NewServeMux()
	answer := func(w http.ResponseWriter, good bool, refusal int, body args) {
		if w.Header().Set("Content-Type", "application/json"); !good {
			w.WriteHeader(refusal)
			body = args{"error": "invalid_grant"}
		}
		_ = json.NewEncoder(w).Encode(body)
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, request *http.Request) {
		r.issuer.Authorize(w, request, strings.Fields(request.FormValue("scope")))
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, request *http.Request) {
		form := request.FormValue
		grant, good := r.issuer.Renew(form("refresh_token"))
		if form("code") != "" {
			grant, good = r.issuer.Exchange(form("code"), form("redirect_uri"), form("code_verifier"))
		}
		answer(w, good && form("client_secret") == connecttest.ClientSecret, http.StatusBadRequest,
			args{"access_token": grant.Access, "refresh_token": grant.Refresh, "expires_in": 3600, "scope": strings.Join(grant.Scopes, " ")})
	})
	mux.HandleFunc("/revoke", func(w http.ResponseWriter, request *http.Request) {
		answer(w, r.issuer.Revoke(request.FormValue("token")), http.StatusBadRequest, nil)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		_, good := r.issuer.Bearer(request)
		answer(w, good, http.StatusUnauthorized, args{"name": "owner"})
	})
	r.World.Serve(mux, "notes.example.com", "other.example.com")
	return r
}

func app() connect.Values {
	return connect.Values{connect.FieldClientID: connecttest.ClientID, connect.FieldClientSecret: connecttest.ClientSecret}
}

func signedIn(t *testing.T) rig {
	r := newRig(t)
	r.SignIn("browser", app())
	return r
}

func (r rig) saved(t *testing.T) store.Connection {
	t.Helper()
	saved, err := r.Saved(t.Context(), r.Service)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

func (r rig) saw(t *testing.T, match string, times int) {
	t.Helper()
	if seen := r.World.Seen(match); len(seen) != times {
		t.Errorf("%q was requested %d times, want %d", match, len(seen), times)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func page() args { return args{"url": "https://notes.example.com/page"} }

func hello() args { return args{"to": "Team", "text": "hello"} }
