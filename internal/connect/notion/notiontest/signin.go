package notiontest

import (
	"encoding/json"
	"net/http"

	"ambit/internal/connect/connecttest"
)

// appRequest is what an integration sends under its own credentials.
type appRequest struct {
	Kind     string `json:"grant_type"`
	Code     string `json:"code"`
	Redirect string `json:"redirect_uri"`
	Refresh  string `json:"refresh_token"`
	Token    string `json:"token"`
}

func (f *Fake) routeSignIn() {
	f.mux.HandleFunc("GET /v1/oauth/authorize", func(w http.ResponseWriter, request *http.Request) {
		if request.FormValue("owner") != "user" || request.FormValue("response_type") != "code" {
			http.Error(w, "owner must be user, and response_type code", http.StatusBadRequest)
			return
		}
		f.Issuer.Authorize(w, request, Capabilities())
	})
	f.mux.HandleFunc("POST /v1/oauth/token", asApp(f.token))
	f.mux.HandleFunc("POST /v1/oauth/revoke", asApp(func(in appRequest) (int, object) {
		f.Issuer.Revoke(in.Token)
		return http.StatusOK, object{}
	}))
}

// asApp takes only Basic authentication and JSON, with no member that Notion does not know.
func asApp(serve func(appRequest) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var in appRequest
		decoder := json.NewDecoder(request.Body)
		decoder.DisallowUnknownFields()
		if id, secret, _ := request.BasicAuth(); id != connecttest.ClientID || secret != connecttest.ClientSecret {
			connecttest.JSON(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		} else if request.Header.Get("Content-Type") != "application/json" || decoder.Decode(&in) != nil {
			connecttest.JSON(w, http.StatusBadRequest, object{"error": "invalid_request"})
		} else {
			status, body := serve(in)
			connecttest.JSON(w, status, body)
		}
	}
}

func (f *Fake) token(in appRequest) (int, object) {
	var (
		grant connecttest.Issued
		ok    bool
	)
	switch in.Kind {
	case "authorization_code":
		grant, ok = f.Issuer.Exchange(in.Code, in.Redirect, "")
	case "refresh_token":
		grant, ok = f.Issuer.Renew(in.Refresh)
	}
	if !ok {
		return http.StatusBadRequest, object{"error": "invalid_grant"}
	}
	// It tells neither scopes nor when the token expires.
	return http.StatusOK, object{
		"access_token": grant.Access, "token_type": "bearer", "refresh_token": grant.Refresh, "bot_id": botID, "duplicated_template_id": nil,
		"workspace_id": botID, "workspace_name": workspace, "workspace_icon": nil, "owner": object{"type": "user", "user": object{"object": "user", "id": botID}},
	}
}
