package relay

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/connect/relayapi"
	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

// tokenTimeout is shorter than that of oauth.GrantStore, so that the caller learns why a refresh failed.
const tokenTimeout = 25 * time.Second

// app is the team's OAuth app for a service, at one of the relay's origins.
type app struct {
	credentials
	service connect.Service
	oauth   connect.OAuth
	origin  string
}

// appFor never falls back from one set to the other: a token could not be refreshed with another app than its own.
func (s *server) appFor(provider, origin string) (app, *failure) {
	i := slices.IndexFunc(s.Services, func(service connect.Service) bool { return service.Name == provider && service.OAuth != nil })
	if i < 0 {
		return app{}, refuse(http.StatusNotFound, "no_app", msg.New("relay.unknown_service", "the relay knows no such service to sign in to"))
	}
	service, variable := s.Services[i], idVariable(provider, "")
	if slices.Contains(s.ProdOrigins, origin) {
		variable += prodSuffix
	}
	found, ok := s.apps[variable]
	if !ok {
		return app{}, refuse(http.StatusNotFound, "no_app", msg.New("relay.no_app", "the relay has no app for {service}. Use another method (`ambit connect show {name}` lists them), or ask its operator to set {variable}", service.Title, provider, variable))
	}
	return app{found, service, service.OAuth(nil), origin}, nil
}

func (a app) client(readOnly bool) (oauth2.Config, []oauth2.AuthCodeOption) {
	client, options := a.oauth.Client(a.id, a.secret, readOnly)
	client.RedirectURL = a.origin + relayapi.RouteCallback + a.service.Name
	return client, options
}

// hide takes the secret out of a service's words.
func (a app) hide(text string) string {
	if a.secret == "" {
		return text
	}
	return strings.ReplaceAll(text, a.secret, "[hidden]")
}

// tokenContext gives the library its way to the app's token endpoint.
func (s *server) tokenContext(ctx context.Context, a app) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, egress.HTTPClient(a.oauth.TokenClient(s.HTTP.For("sign-in")))), tokenTimeout)
}

func replyOf(token *oauth2.Token) relayapi.TokenReply {
	reply := relayapi.TokenReply{AccessToken: token.AccessToken, TokenType: "Bearer", RefreshToken: token.RefreshToken}
	if reply.Scope, _ = token.Extra("scope").(string); !token.Expiry.IsZero() {
		reply.ExpiresIn = max(int64(time.Until(token.Expiry).Seconds()), 1)
	}
	return reply
}

// refresh is a token endpoint. Only a grant that the service refuses gets invalid_grant, which signs its user out.
func (s *server) refresh(w http.ResponseWriter, r *http.Request, origin string) *failure {
	body, failed := readBody(r, maxSmallBytes)
	if failed != nil {
		return failed
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || form.Get("grant_type") != "refresh_token" || form.Get("refresh_token") == "" {
		return malformed("it needs a form with grant_type=refresh_token and a refresh_token")
	}
	app, failed := s.appFor(cmp.Or(r.URL.Query().Get("provider"), form.Get("provider")), origin)
	if failed != nil {
		return failed
	}
	ctx, cancel := s.tokenContext(r.Context(), app)
	defer cancel()
	client, _ := app.client(false)
	token, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: form.Get("refresh_token")}).Token()
	if err == nil {
		return answer(w, http.StatusOK, replyOf(token))
	}
	switch refusal, refused := errors.AsType[*oauth2.RetrieveError](err); {
	case !refused:
		return unreached(err, true)
	case refusal.Response.StatusCode >= http.StatusInternalServerError || refusal.Response.StatusCode == http.StatusTooManyRequests:
		return answer(w, refusal.Response.StatusCode, map[string]string{"error": "temporarily_unavailable"})
	case slices.Contains([]string{"invalid_client", "incorrect_client_credentials"}, refusal.ErrorCode):
		return refuse(http.StatusBadGateway, "app_refused", msg.New("relay.app_refused", "{service} does not accept the relay's client id and secret. Its operator should check them", app.service.Title))
	}
	return answer(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
}

func (s *server) revoke(w http.ResponseWriter, r *http.Request, origin string) *failure {
	var asked relayapi.Revocation
	if failed := readJSON(r, &asked); failed != nil {
		return failed
	}
	app, failed := s.appFor(asked.Provider, origin)
	if failed != nil {
		return failed
	} else if app.service.Revoke == nil || asked.AccessToken == "" {
		return malformed("it has no access_token, or the service offers no way to revoke one")
	}
	ctx, cancel := context.WithTimeout(r.Context(), tokenTimeout)
	defer cancel()
	grant := oauth.Grant{Token: oauth2.Token{AccessToken: asked.AccessToken, RefreshToken: asked.RefreshToken}}
	grant.Client, _ = app.client(false)
	if err := app.service.RevokeUnsaved(ctx, s.HTTP, grant); err != nil {
		status := "it did not answer"
		if said, ok := errors.AsType[*connect.Failure](err); ok && said.Status != 0 {
			status = "it answered " + http.StatusText(said.Status)
		}
		return refuse(http.StatusBadGateway, "not_revoked", msg.New("relay.not_revoked", "the relay could not get {service} to revoke the token: {status}", app.service.Title, status))
	}
	return answer(w, http.StatusOK, struct{}{})
}
