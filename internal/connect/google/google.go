// Package google connects Gmail, Google Calendar and Google Drive under one sign-in.
// docs/connections/google.md is the manual.
package google

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
)

const (
	gmailAPI    = "https://gmail.googleapis.com/gmail/v1/users/me/"
	calendarAPI = "https://www.googleapis.com/calendar/v3/"
	driveAPI    = "https://www.googleapis.com/drive/v3/"
	userinfoURL = "https://www.googleapis.com/oauth2/v2/userinfo"
	revokeURL   = "https://oauth2.googleapis.com/revoke"
)

const (
	scopePrefix   = "https://www.googleapis.com/auth/"
	scopeEmail    = scopePrefix + "userinfo.email"
	scopeMail     = scopePrefix + "gmail.readonly"
	scopeCompose  = scopePrefix + "gmail.compose"
	scopeModify   = scopePrefix + "gmail.modify"
	scopeCalendar = scopePrefix + "calendar.readonly"
	scopeEvents   = scopePrefix + "calendar.events"
	scopeDrive    = scopePrefix + "drive.readonly"
)

// Service declares the connection.
func Service() connect.Service {
	return connect.Service{
		Name: "google", Title: "Google",
		About: connect.Localized{
			En: "Search, read, organize and send mail, manage your calendar, and read files in Drive.",
			Ko: "메일을 검색하고 읽고 정리하고 보내며, 캘린더 일정을 관리하고, 드라이브의 파일을 읽습니다.",
		},
		Hosts: func(connect.Values) []string {
			return []string{"gmail.googleapis.com", "www.googleapis.com", "oauth2.googleapis.com"}
		},
		Methods: []connect.Method{ownClient()},
		OAuth:   oauthConfig, Check: check, Account: account, CheckReply: checkReply, Revoke: revoke,
		RevokeAt: func(connect.Values) string { return "https://myaccount.google.com/connections" },
		Tools:    tools,
		Triggers: []connect.Trigger{newMail()},
	}
}

func tools() []connect.Tool {
	return append(mailProvider().Tools(),
		connect.Read("calendar_events", "List or search events in Google Calendar, or read one.", listEvents),
		connect.Read("calendar_free_busy", "See when the user and others are busy.", freeBusy),
		connect.Write("calendar_create_event", "Create an event in Google Calendar.", createEvent),
		connect.Write("calendar_update_event", "Change an event; give only what changes. Its guests are mailed.", updateEvent),
		connect.Write("calendar_delete_event", "Delete an event and mail its guests, or decline someone else's.", deleteEvent),
		connect.Read("drive_search", "Search the user's Google Drive, with shared drives.", searchFiles),
		connect.Read("drive_read", "Read a Google Doc, Sheet, Slides deck, PDF, Office or text file from Drive.", readFile),
	)
}

func scopes(readOnly bool) []string {
	reads := []string{"openid", scopeEmail, scopeMail, scopeCalendar, scopeDrive}
	if readOnly {
		return reads
	}
	return append(reads, scopeCompose, scopeModify, scopeEvents)
}

func oauthConfig(connect.Values) connect.OAuth {
	return connect.OAuth{
		Endpoint: oauth2.Endpoint{
			AuthURL: "https://accounts.google.com/o/oauth2/v2/auth", TokenURL: "https://oauth2.googleapis.com/token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
		AuthParams: func(readOnly bool) ([]string, url.Values) {
			// Without the prompt, only an account's first sign-in gives a refresh token.
			return scopes(readOnly), url.Values{"access_type": {"offline"}, "prompt": {"consent"}}
		},
	}
}

// check keeps a secret out of the client id, which is stored in the clear.
func check(_ string, values connect.Values, _ bool) error {
	if strings.Contains(values[connect.FieldClientID], "GOCSPX-") {
		return msg.New("google.id_is_secret", "the client ID holds the client secret. The ID is the one that ends in .apps.googleusercontent.com")
	}
	return nil
}

// account needs only the sign-in scopes, so it works whichever of the others the user declined.
func account(ctx context.Context, c *connect.Client) (store.Account, error) {
	user, err := c.JSON(ctx, connect.Request{URL: userinfoURL})
	if err != nil {
		return store.Account{}, err
	}
	found := store.Account{ID: user.Get("id").String(), Name: user.Get("email").String()}
	if found.ID == "" || found.Name == "" {
		return store.Account{}, msg.New("google.no_account", "Google did not say whose account it is. Connect again, and allow the scope {scope}", scopeEmail)
	}
	return found, nil
}

func revoke(ctx context.Context, c *connect.Client, grant oauth.Grant) error {
	form := url.Values{"token": {cmp.Or(grant.Token.RefreshToken, grant.Token.AccessToken)}}
	_, err := c.Do(ctx, connect.Request{Method: http.MethodPost, URL: revokeURL, Form: form, Anonymous: true, Reads: true})
	if connect.HasCode(err, "invalid_token") {
		return nil // it has ended already
	}
	return err
}
