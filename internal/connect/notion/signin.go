package notion

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/oauth"
)

// redirectPort is fixed, since Notion matches a redirect URL whole.
const redirectPort = 18738

func oauthConfig(connect.Values) connect.OAuth {
	return connect.OAuth{
		Endpoint: oauth2.Endpoint{
			AuthURL: "https://" + apiHost + "/v1/oauth/authorize", TokenURL: "https://" + apiHost + "/v1/oauth/token", AuthStyle: oauth2.AuthStyleInHeader,
		},
		// There are no scopes: an integration has capabilities, and the user picks the pages.
		AuthParams: func(bool) ([]string, url.Values) { return nil, url.Values{"owner": {"user"}} },
		Port:       redirectPort, NoPKCE: true,
		Adapt: func(next egress.Doer) egress.Doer { return formAsJSON{next} },
	}
}

// formAsJSON sends a token request's form as the JSON object that Notion takes.
type formAsJSON struct{ next egress.Doer }

func (f formAsJSON) Do(form *http.Request) (*http.Response, error) {
	if err := form.ParseForm(); err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for name := range form.PostForm {
		fields[name] = form.PostForm.Get(name)
	}
	body, _ := json.Marshal(fields) // strings always encode
	adapted, err := http.NewRequestWithContext(form.Context(), form.Method, form.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	adapted.Header = form.Header.Clone()
	adapted.Header.Set("Content-Type", "application/json")
	adapted.Header.Set("Notion-Version", apiVersion)
	return f.next.Do(adapted)
}

func revoke(ctx context.Context, c *connect.Client, grant oauth.Grant) error {
	app := grant.Client
	if app.ClientSecret == "" {
		return msg.New("notion.no_revocation", "Notion offers no way to revoke a pasted token from here")
	}
	ending := request(http.MethodPost, "oauth/revoke", map[string]string{"token": grant.Token.AccessToken})
	ending.Anonymous, ending.Reads = true, true
	ending.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(app.ClientID+":"+app.ClientSecret)))
	_, err := c.Do(ctx, ending)
	return err
}

func methods() []connect.Method {
	return []connect.Method{{
		Name: "token", Flow: connect.Manual, Steps: tokenSteps,
		Title:  connect.Localized{En: "Paste an integration's token", Ko: "통합 토큰 붙여넣기"},
		Fields: []connect.Field{{Name: connect.FieldToken, Secret: true, Label: connect.Localized{En: "Token", Ko: "토큰"}}},
	}, {
		Name: "oauth", Flow: connect.Browser, Steps: oauthSteps,
		Title: connect.Localized{En: "Sign in through your own public integration", Ko: "내 공개 통합으로 로그인"},
		Fields: []connect.Field{
			{Name: connect.FieldClientID, Label: connect.Localized{En: "OAuth client ID", Ko: "OAuth 클라이언트 ID"}},
			{Name: connect.FieldClientSecret, Secret: true, Label: connect.Localized{En: "OAuth client secret", Ko: "OAuth 클라이언트 시크릿"}},
		},
	}}
}

func capabilityStep(readOnly bool) connect.SetupStep {
	wanted := "“Read content”, “Update content”, “Insert content”"
	if readOnly {
		wanted = "“Read content”"
	}
	return connect.SetupStep{Text: connect.Localized{
		En: "Give it these capabilities: " + wanted + ". For people's names in properties, also let it read user information.",
		Ko: "기능(Capabilities)에서 다음을 선택하세요: " + wanted + ". 속성에 사람 이름이 보이게 하려면 사용자 정보 읽기도 허용하세요.",
	}}
}

func tokenSteps(_ connect.Values, readOnly bool) []connect.SetupStep {
	return []connect.SetupStep{{
		Link: integrationsPage,
		Text: connect.Localized{En: "Make an internal integration in your workspace, and name it Ambit.", Ko: "워크스페이스에 내부 통합을 만들고 이름을 Ambit으로 정하세요."},
	}, capabilityStep(readOnly), {
		Text: connect.Localized{
			En: "Share pages with it: in each one's ••• menu, choose Connections and add the integration. It sees only those pages and what is under them.",
			Ko: "페이지를 공유하세요. 각 페이지의 ••• 메뉴에서 ‘연결’을 선택하고 이 통합을 추가합니다. 통합은 공유한 페이지와 그 하위 페이지만 볼 수 있습니다.",
		},
	}, {
		Text: connect.Localized{
			En: "Paste its secret here. A personal access token works too, and sees all that you see.",
			Ko: "통합의 시크릿을 여기에 붙여넣으세요. 개인 액세스 토큰도 쓸 수 있으며, 이 경우 내가 볼 수 있는 모든 것에 접근합니다.",
		},
	}}
}

func oauthSteps(_ connect.Values, readOnly bool) []connect.SetupStep {
	return []connect.SetupStep{{
		Link: integrationsPage, Copy: fmt.Sprintf("http://localhost:%d/callback", redirectPort),
		Text: connect.Localized{En: "Make a public integration, with this as its redirect URI.", Ko: "공개 통합을 만들고 리디렉션 URI에 이 주소를 넣으세요."},
	}, capabilityStep(readOnly), {
		Text: connect.Localized{
			En: "Paste its OAuth client ID and secret here. Notion then asks which pages Ambit may use.",
			Ko: "OAuth 클라이언트 ID와 시크릿을 여기에 붙여넣으세요. 그러면 Notion이 Ambit에 허용할 페이지를 묻습니다.",
		},
	}}
}
