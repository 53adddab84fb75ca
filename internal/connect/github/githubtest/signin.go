package githubtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/connect/connecttest"
)

// device is a sign-in by code that is under way.
type device struct {
	code, userCode  string
	scopes          []string
	allowed, denied bool
}

const devicePage = `<!doctype html><html lang="en"><title>Device activation</title><h1>Device activation</h1>
<form><label>Code <input name="user_code"></label> <button>Allow</button> <button name="deny" value="1">Deny</button></form></html>`

func (f *Fake) routeSignIn() {
	f.web.HandleFunc("GET /login/oauth/authorize", func(w http.ResponseWriter, request *http.Request) {
		f.Issuer.Authorize(w, request, strings.Fields(request.FormValue("scope")))
	})
	f.web.HandleFunc("POST /login/device/code", f.beginDevice)
	f.web.HandleFunc("GET /login/device", f.enterCode)
	f.web.HandleFunc("POST /login/oauth/access_token", func(w http.ResponseWriter, request *http.Request) {
		grant, refusal := f.grant(request)
		if refusal != "" {
			answerSignIn(w, request, object{"error": refusal})
			return
		}
		answerSignIn(w, request, object{
			"access_token": grant.Access, "token_type": "bearer", "scope": strings.Join(grant.Scopes, ","),
			"expires_in": 28800, "refresh_token": grant.Refresh, "refresh_token_expires_in": 15897600,
		})
	})
}

// answerSignIn gives 200 even for a refusal, and a form unless JSON is asked for.
func answerSignIn(w http.ResponseWriter, request *http.Request, answer object) {
	if strings.Contains(request.Header.Get("Accept"), "application/json") {
		connecttest.JSON(w, http.StatusOK, answer)
		return
	}
	form := url.Values{}
	for name, value := range answer {
		form.Set(name, fmt.Sprint(value))
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	_, _ = io.WriteString(w, form.Encode())
}

func (f *Fake) beginDevice(w http.ResponseWriter, request *http.Request) {
	if request.FormValue("client_id") != connecttest.ClientID {
		connecttest.JSON(w, http.StatusNotFound, object{"error": "Not Found"})
		return
	}
	d := &device{code: rand.Text(), userCode: rand.Text()[:4] + "-" + rand.Text()[:4], scopes: strings.Fields(request.FormValue("scope"))}
	f.devices = append(f.devices, d)
	answerSignIn(w, request, object{
		"device_code": d.code, "user_code": d.userCode, "verification_uri": "https://" + request.Host + "/login/device", "expires_in": 900, "interval": 1,
	})
}

func (f *Fake) enterCode(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	code := request.FormValue("user_code")
	if code == "" {
		_, _ = io.WriteString(w, devicePage)
		return
	}
	i := slices.IndexFunc(f.devices, func(d *device) bool { return strings.EqualFold(d.userCode, code) })
	if i < 0 {
		http.Error(w, "That code is not known.", http.StatusNotFound)
		return
	}
	f.devices[i].denied = request.FormValue("deny") != ""
	f.devices[i].allowed = !f.devices[i].denied
	_, _ = io.WriteString(w, `<!doctype html><html lang="en"><title>Device activation</title><h1>The device has your answer</h1></html>`)
}

func (f *Fake) grant(request *http.Request) (grant connecttest.Issued, refusal string) {
	id, secret, basic := request.BasicAuth()
	if !basic {
		id, secret = request.FormValue("client_id"), request.FormValue("client_secret")
	}
	kind, refresh := request.FormValue("grant_type"), request.FormValue("refresh_token")
	// A sign-in by code needs no secret, and neither does renewing it.
	byCode := slices.IndexFunc(f.devices, func(d *device) bool { return d.code == request.FormValue("device_code")+refresh })
	if id != connecttest.ClientID || secret != connecttest.ClientSecret && (secret != "" || byCode < 0) {
		return grant, "incorrect_client_credentials"
	}
	ok := false
	switch kind {
	case "urn:ietf:params:oauth:grant-type:device_code":
		if byCode < 0 {
			return grant, "incorrect_device_code"
		} else if f.devices[byCode].denied {
			return grant, "access_denied"
		}
		if !f.devices[byCode].allowed {
			return grant, "authorization_pending"
		}
		grant, ok = f.Issuer.Issue(f.devices[byCode].scopes...), true
	case "refresh_token":
		grant, ok = f.Issuer.Renew(refresh)
		refusal = "bad_refresh_token"
	case "", "authorization_code":
		grant, ok = f.Issuer.Exchange(request.FormValue("code"), request.FormValue("redirect_uri"), request.FormValue("code_verifier"))
		refusal = "bad_verification_code"
	default:
		refusal = "unsupported_grant_type"
	}
	if !ok {
		return grant, refusal
	} else if byCode >= 0 {
		f.devices[byCode] = &device{code: grant.Refresh}
	}
	return grant, ""
}

func (f *Fake) revoke(w http.ResponseWriter, request *http.Request) {
	var (
		in           struct{ Credentials []string }
		status, body = http.StatusAccepted, any(object{})
	)
	switch {
	case !strings.HasPrefix(request.Host, "api."):
		status, body = notFound()
	case request.Header.Get("Authorization") != "":
		status, body = refuse(http.StatusForbidden, "This endpoint takes no authentication")
	case json.NewDecoder(request.Body).Decode(&in) != nil || len(in.Credentials) == 0:
		status, body = refuse(http.StatusUnprocessableEntity, "Invalid request")
	}
	for _, token := range in.Credentials {
		f.Issuer.Revoke(token)
	}
	connecttest.JSON(w, status, body)
}

func (f *Fake) revokeAsApp(w http.ResponseWriter, request *http.Request) {
	var in map[string]string
	id, secret, _ := request.BasicAuth()
	if id != connecttest.ClientID || id != request.PathValue("app") || secret != connecttest.ClientSecret ||
		json.NewDecoder(request.Body).Decode(&in) != nil || !f.Issuer.Revoke(in["access_token"]) {
		status, body := notFound()
		connecttest.JSON(w, status, body)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
