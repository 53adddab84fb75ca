package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/oauth2"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

// authorize gets a grant. If that needs the user, it fills in signIn and then calls show.
func (a *attempt) authorize(ctx context.Context, signIn *SignIn, show func()) (oauth.Grant, error) {
	switch a.method.Flow {
	case Manual:
		return oauth.Grant{Token: oauth2.Token{AccessToken: a.values[FieldToken]}}, nil
	case Relayed:
		return a.throughRelay(ctx, signIn, show)
	}
	dialect := a.service.OAuth(a.values)
	client, options := dialect.Client(a.values[FieldClientID], a.values[FieldClientSecret], a.choice.ReadOnly)
	ctx = context.WithValue(ctx, oauth2.HTTPClient, egress.HTTPClient(dialect.TokenClient(a.config.HTTP.For(a.service.Title+" sign-in"))))
	var (
		token *oauth2.Token
		err   error
	)
	if a.method.Flow == Device {
		token, err = byDevice(ctx, &client, options, signIn, show)
	} else {
		token, err = byBrowser(ctx, dialect, &client, options, signIn, show)
	}
	if err != nil {
		return oauth.Grant{}, msg.New("connect.sign_in_failed", "the sign-in to {service} failed: {cause}", a.service.Title, cmp.Or(context.Cause(ctx), TokenError(err)))
	}
	return oauth.Grant{Client: client, Token: *token}, nil
}

// Client returns an app's configuration, and the further parameters of its sign-in page.
func (o OAuth) Client(id, secret string, readOnly bool) (client oauth2.Config, options []oauth2.AuthCodeOption) {
	scopes, more := o.AuthParams(readOnly)
	for name := range more {
		options = append(options, oauth2.SetAuthURLParam(name, more.Get(name)))
	}
	return oauth2.Config{ClientID: id, ClientSecret: secret, Endpoint: o.Endpoint, Scopes: scopes}, options
}

func byBrowser(ctx context.Context, dialect OAuth, client *oauth2.Config, options []oauth2.AuthCodeOption, signIn *SignIn, show func()) (*oauth2.Token, error) {
	redirect, err := oauth.Listen(dialect.Port)
	if err != nil {
		return nil, err
	}
	defer redirect.Close()
	var proof []oauth2.AuthCodeOption
	if verifier := oauth2.GenerateVerifier(); !dialect.NoPKCE {
		options, proof = append(options, oauth2.S256ChallengeOption(verifier)), append(proof, oauth2.VerifierOption(verifier))
	}
	client.RedirectURL = redirect.URL
	signIn.URL, signIn.paste = client.AuthCodeURL(oauth2.GenerateVerifier(), options...), redirect.Paste
	answer, err := redirect.Await(ctx, signIn.URL, show)
	if err != nil {
		return nil, err
	}
	return client.Exchange(ctx, answer.Code, proof...)
}

func byDevice(ctx context.Context, client *oauth2.Config, options []oauth2.AuthCodeOption, signIn *SignIn, show func()) (*oauth2.Token, error) {
	device, err := client.DeviceAuth(ctx, options...)
	if err != nil {
		return nil, err
	} else if device.UserCode == "" || !strings.HasPrefix(device.VerificationURI, "https://") {
		return nil, msg.New("connect.no_device_code", "the service gave no code. Check the client id, and that the app has the device flow switched on")
	}
	signIn.URL, signIn.Code = device.VerificationURI, device.UserCode
	show()
	token, err := client.DeviceAccessToken(ctx, device)
	if errors.Is(err, context.DeadlineExceeded) {
		err = msg.New("connect.code_expired", "the code expired before it was entered")
	}
	return token, err
}

// Scopes reads a list of them, which commas or spaces divide.
func Scopes(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// TokenError describes an error of a token endpoint without its reply, which may hold a token.
func TokenError(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	var advice *msg.Message
	switch refusal.ErrorCode {
	case "invalid_client", "incorrect_client_credentials":
		advice = msg.New("connect.check_client", "Check the client id and secret")
	case "Not Found": // GitHub's word for an unknown app
		advice = msg.New("connect.check_client_id", "Check the client id")
	case "redirect_uri_mismatch":
		advice = msg.New("connect.register_redirect", "Register the redirect URL that the set-up steps give")
	case "device_flow_disabled":
		advice = msg.New("connect.enable_device_flow", "Switch the device flow on in the app's settings")
	case "expired_token":
		advice = msg.New("connect.enter_sooner", "Begin again, and enter the code sooner")
	}
	said := cmp.Or(strings.Trim(refusal.ErrorCode+": "+refusal.ErrorDescription, ": "), fmt.Sprint("HTTP ", refusal.Response.StatusCode))
	return msg.Join(". ", msg.New("connect.answered", "the service answered {said}", Quote(said)), advice)
}
