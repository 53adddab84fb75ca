package github

import (
	"net/url"

	"ambit/internal/connect"
)

func hostField() connect.Field {
	return connect.Field{
		Name: fieldHost, Optional: true, Label: connect.Localized{En: "Enterprise host", Ko: "엔터프라이즈 호스트"},
		Hint: connect.Localized{
			En: "Such as github.example.com or example.ghe.com. Leave it empty for github.com.",
			Ko: "예: github.example.com, example.ghe.com. github.com을 쓴다면 비워 두세요.",
		},
	}
}

func methods() []connect.Method {
	return []connect.Method{{
		Name: "token", Flow: connect.Manual, Steps: tokenSteps,
		Title:  connect.Localized{En: "Paste a personal access token", Ko: "개인 액세스 토큰 붙여넣기"},
		Fields: []connect.Field{{Name: connect.FieldToken, Secret: true, Label: connect.Localized{En: "Token", Ko: "토큰"}}},
	}, {
		Name: "device", Flow: connect.Device, Steps: deviceSteps,
		Title:  connect.Localized{En: "Sign in with a code, through your own OAuth app", Ko: "내 OAuth 앱에서 코드로 로그인"},
		Fields: []connect.Field{{Name: connect.FieldClientID, Label: connect.Localized{En: "Client ID", Ko: "클라이언트 ID"}}},
	}}
}

func tokenSteps(values connect.Values, readOnly bool) []connect.SetupStep {
	at, access, level := siteOf(values), "write", "Read and write"
	if readOnly {
		access, level = "read", "Read-only"
	}
	form := url.Values{"name": {"Ambit"}, "actions": {"read"}, "contents": {"read"}, "statuses": {"read"}, "issues": {access}, "pull_requests": {access}}
	return []connect.SetupStep{{
		Link: at.page("/settings/personal-access-tokens/new?" + form.Encode()),
		Text: connect.Localized{
			En: "Make a fine-grained token. Choose the owner and the repositories that Ambit may use.",
			Ko: "세분화된(fine-grained) 토큰을 만드세요. Ambit이 사용할 소유자와 저장소를 고릅니다.",
		},
	}, {
		Text: connect.Localized{
			En: "Under its repository permissions, set Issues and Pull requests to “" + level + "”, and Actions, Contents and Commit statuses to “Read-only”.",
			Ko: "저장소 권한에서 Issues와 Pull requests는 “" + level + "”, Actions와 Contents와 Commit statuses는 “Read-only”로 설정하세요.",
		},
	}, {
		Link: at.page("/settings/tokens/new?description=Ambit&scopes=repo"),
		Text: connect.Localized{
			En: "Such a token cannot read notifications, and may not see check runs. For those, or for several owners, make a classic token with the scope repo instead. That scope can write to all of your repositories.",
			Ko: "이 토큰으로는 알림을 읽을 수 없고, 체크 실행 결과가 보이지 않을 수도 있습니다. 이 기능이 필요하거나 소유자가 여럿이라면 repo 범위의 클래식 토큰을 대신 만드세요. 이 범위는 내 모든 저장소에 쓸 수 있습니다.",
		},
	}, {
		Text: connect.Localized{
			En: "Paste the token here. Use it for Ambit alone, since disconnecting revokes it.",
			Ko: "토큰을 여기에 붙여넣으세요. 연결을 해제하면 토큰이 폐기되므로 Ambit 전용으로 쓰세요.",
		},
	}}
}

func deviceSteps(values connect.Values, _ bool) []connect.SetupStep {
	return []connect.SetupStep{{
		Link: siteOf(values).page("/settings/applications/new"), Copy: "http://127.0.0.1/",
		Text: connect.Localized{
			En: "Register an OAuth app of any name. Give this address as its homepage and its callback URL; neither is used.",
			Ko: "OAuth 앱을 원하는 이름으로 등록하세요. 홈페이지와 콜백 URL에는 이 주소를 넣습니다. 실제로 쓰이지는 않습니다.",
		},
	}, {
		Text: connect.Localized{
			En: "Tick “Enable Device Flow”, register the app, and paste its client ID here. It needs no client secret.",
			Ko: "“Enable Device Flow”를 선택하고 앱을 등록한 다음, 클라이언트 ID를 여기에 붙여넣으세요. 클라이언트 시크릿은 필요 없습니다.",
		},
	}, {
		Text: connect.Localized{
			En: "Ambit then shows a code to enter at GitHub. It asks for the scope repo, also for a read-only connection: no narrower scope reads private repositories.",
			Ko: "그러면 GitHub에 입력할 코드가 표시됩니다. 읽기 전용 연결에서도 repo 범위를 요청합니다. 이보다 좁은 범위로는 비공개 저장소를 읽을 수 없기 때문입니다.",
		},
	}}
}
