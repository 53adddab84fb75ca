package slack

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

func scopes(readOnly bool) []string {
	reading := []string{
		"search:read", "users:read", "usergroups:read",
		"channels:read", "groups:read", "im:read", "mpim:read",
		"channels:history", "groups:history", "im:history", "mpim:history",
	}
	if readOnly {
		return reading
	}
	return append(reading, "chat:write")
}

func methods() []connect.Method {
	return []connect.Method{{
		Name: "browser", Flow: connect.Browser, Title: connect.Localized{En: "Sign in with your own Slack app", Ko: "직접 만든 Slack 앱으로 로그인"},
		Fields: []connect.Field{{
			Name: connect.FieldClientID, Label: connect.Localized{En: "Client ID", Ko: "클라이언트 ID"},
			Hint: connect.Localized{En: "Two numbers with a dot between them.", Ko: "점으로 이어진 두 개의 숫자입니다."},
		}},
		Steps: func(_ connect.Values, readOnly bool) []connect.SetupStep {
			return append(creation(readOnly, true), connect.SetupStep{Link: "https://api.slack.com/apps", Text: connect.Localized{
				En: "On the app's Basic Information page, copy the Client ID. The Client Secret is not needed. When you connect, Slack asks you to allow the app; some workspaces have an administrator approve it first.",
				Ko: "앱의 Basic Information 페이지에서 Client ID를 복사하세요. Client Secret은 필요하지 않습니다. 연결하면 Slack이 앱을 허용할지 묻습니다. 워크스페이스에 따라 관리자의 승인이 먼저 필요할 수 있습니다.",
			}})
		},
	}, {
		Name: "token", Flow: connect.Manual, Title: connect.Localized{En: "Paste a user token", Ko: "사용자 토큰 붙여넣기"},
		Fields: []connect.Field{{
			Name: connect.FieldToken, Secret: true, Label: connect.Localized{En: "User OAuth Token", Ko: "사용자 OAuth 토큰"},
			Hint: connect.Localized{En: "It starts with xoxp-.", Ko: "xoxp-로 시작합니다."},
		}},
		Steps: func(_ connect.Values, readOnly bool) []connect.SetupStep {
			return append(creation(readOnly, false), connect.SetupStep{Link: "https://api.slack.com/apps", Text: connect.Localized{
				En: "On the app's OAuth & Permissions page, install it to your workspace, and copy the User OAuth Token. Some workspaces have an administrator approve the app first.",
				Ko: "앱의 OAuth & Permissions 페이지에서 앱을 워크스페이스에 설치한 뒤 User OAuth Token을 복사하세요. 워크스페이스에 따라 관리자의 승인이 먼저 필요할 수 있습니다.",
			}})
		},
	}}
}

// creation is the steps that make the app.
func creation(readOnly, browser bool) []connect.SetupStep {
	app, asked := manifest(readOnly, browser), strings.Join(scopes(readOnly), ", ")
	compact, _ := json.Marshal(app) // strings and booleans
	indented, _ := json.MarshalIndent(app, "", "  ")
	return []connect.SetupStep{
		{Link: "https://api.slack.com/apps?new_app=1&manifest_json=" + url.QueryEscape(string(compact)), Copy: string(indented), Text: connect.Localized{
			En: "Open this link, pick your workspace, and create the app. If its settings are not filled in, choose “From a manifest” and paste this one.",
			Ko: "이 링크를 열고 워크스페이스를 선택한 뒤 앱을 만드세요. 설정이 채워져 있지 않으면 “From a manifest”를 고르고 이 매니페스트를 붙여 넣으세요.",
		}},
		{Text: connect.Localized{
			En: "The app has no bot, and asks for these user scopes: " + asked + ". Leave its public distribution off, or Slack lets it read only 15 messages a minute.",
			Ko: "이 앱에는 봇이 없고 다음 사용자 권한만 요청합니다: " + asked + ". 공개 배포는 켜지 마세요. 켜면 Slack이 읽기를 1분에 메시지 15개로 제한합니다.",
		}},
	}
}

// manifest describes the app. A pasted token cannot be renewed, so only a sign-in's rotates.
func manifest(readOnly, browser bool) map[string]any {
	config := map[string]any{"scopes": map[string]any{"user": scopes(readOnly)}}
	if browser {
		config["pkce_enabled"], config["redirect_urls"] = true, []string{fmt.Sprintf("http://localhost:%d/callback", port)}
	}
	return map[string]any{
		"display_information": map[string]any{"name": "Ambit", "description": "An assistant that runs on your own computer"},
		"oauth_config":        config,
		"settings":            map[string]any{"token_rotation_enabled": browser},
	}
}

func check(_ string, values connect.Values, _ bool) error {
	switch token, client := values[connect.FieldToken], values[connect.FieldClientID]; {
	case strings.HasPrefix(client, "xox") || isID(client, "A"):
		return msg.New("slack.client_id", "that is not the Client ID, which is two numbers with a dot between them, on the app's Basic Information page")
	case strings.HasPrefix(token, "xoxe"):
		return msg.New("slack.token_rotates", "that token rotates, and would stop working within 12 hours. Sign in with the browser, or use an app without token rotation")
	case token != "" && !strings.HasPrefix(token, "xoxp-"):
		return msg.New("slack.not_user_token", "that is not a user token. Copy the User OAuth Token, which starts with xoxp-, from the app's OAuth & Permissions page")
	}
	return nil
}
