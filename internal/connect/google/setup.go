package google

import (
	"strings"

	"ambit/internal/connect"
)

const console = "https://console.cloud.google.com/"

func ownClient() connect.Method {
	return connect.Method{
		Name: "oauth", Flow: connect.Browser, Steps: steps,
		Title: connect.Localized{En: "Sign in with your own Google Cloud client", Ko: "내 Google Cloud 클라이언트로 로그인"},
		Fields: []connect.Field{
			{
				Name: connect.FieldClientID, Label: connect.Localized{En: "Client ID", Ko: "클라이언트 ID"},
				Hint: connect.Localized{En: "It ends in .apps.googleusercontent.com.", Ko: ".apps.googleusercontent.com으로 끝납니다."},
			},
			{
				Name: connect.FieldClientSecret, Secret: true, Label: connect.Localized{En: "Client secret", Ko: "클라이언트 보안 비밀번호"},
				Hint: connect.Localized{En: "Google shows it once, when you create the client.", Ko: "클라이언트를 만들 때 한 번만 표시됩니다."},
			},
		},
	}
}

func steps(_ connect.Values, readOnly bool) []connect.SetupStep {
	return []connect.SetupStep{
		{Link: console + "projectcreate", Text: connect.Localized{
			En: "Create a Google Cloud project with any name, and keep it selected in the next steps. It needs no billing account.",
			Ko: "원하는 이름으로 Google Cloud 프로젝트를 만들고, 다음 단계에서도 그 프로젝트를 선택해 두세요. 결제 계정은 필요하지 않습니다.",
		}},
		{Link: console + "flows/enableapi?apiid=gmail.googleapis.com,calendar-json.googleapis.com,drive.googleapis.com", Text: connect.Localized{
			En: "Enable the Gmail API, the Google Calendar API and the Google Drive API in the project.",
			Ko: "프로젝트에서 Gmail API, Google Calendar API, Google Drive API를 사용 설정하세요.",
		}},
		{Link: console + "auth/overview", Text: connect.Localized{
			En: "Set up the consent screen: press Get started, name the app and give your address. As the audience choose Internal if your Google Workspace account offers it, or else External.",
			Ko: "동의 화면을 설정하세요. '시작하기'를 누르고 앱 이름과 내 이메일 주소를 입력합니다. 대상은 Google Workspace 계정이라면 '내부'를, 아니라면 '외부'를 선택하세요.",
		}},
		{Link: console + "auth/scopes", Copy: strings.Join(scopes(readOnly), "\n"), Text: connect.Localized{
			En: "Under Data Access, press Add or remove scopes, paste these scopes into the box for adding them manually, and save.",
			Ko: "'데이터 액세스'에서 '범위 추가 또는 삭제'를 누르고, 직접 추가하는 칸에 이 범위들을 붙여 넣은 뒤 저장하세요.",
		}},
		{Link: console + "auth/audience", Text: connect.Localized{
			En: "If you chose External, press Publish app under Audience; for your own use, do not submit it for verification. While the app is in Testing, you must add yourself there as a test user, and Google ends each sign-in after seven days. Internal apps have no such limit.",
			Ko: "'외부'를 선택했다면 '대상'에서 '앱 게시'를 누르세요. 혼자 쓰는 앱은 인증 심사를 신청하지 않아도 됩니다. 앱이 '테스트 중' 상태이면 같은 화면에서 내 계정을 테스트 사용자로 추가해야 하고, 로그인이 7일마다 만료됩니다. 내부 앱에는 이런 제한이 없습니다.",
		}},
		{Link: console + "auth/clients/create", Text: connect.Localized{
			En: "Create a client of the type Desktop app, and copy its ID and secret here.",
			Ko: "유형이 '데스크톱 앱'인 클라이언트를 만들고, ID와 보안 비밀번호를 여기에 붙여 넣으세요.",
		}},
		{Text: connect.Localized{
			En: "Sign in. If Google says that it has not verified the app, which is your own, press Advanced and go on. Tick what Ambit may use: the tools for anything that you leave out will say which scope they lack.",
			Ko: "로그인하세요. Google에서 확인하지 않은 앱이라는 경고가 나오면, 직접 만든 앱이므로 '고급'을 눌러 계속 진행하면 됩니다. Ambit에 허용할 항목을 선택하세요. 선택하지 않은 항목의 도구는 어떤 범위가 없는지 알려 줍니다.",
		}},
	}
}
