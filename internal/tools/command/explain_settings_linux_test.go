package command

import (
	"strings"
	"testing"

	"ambit/internal/testenv"
	"ambit/internal/tool"
)

func TestAFailureNamesWhatItsToolCouldNotSeeUnderTheHome(t *testing.T) {
	t.Parallel()
	home := testenv.Dir(t, map[string]string{".npmrc": "_authToken=hush\n", ".gradle/init.d/mirror.gradle": "", "go/pkg/mod/cache/old": ""})
	d := newFixture(t, testenv.Dir(t, map[string]string{"go.mod": "module example\n"}), setup{level: tool.SandboxReduced, environ: []string{"HOME=" + home}})
	for script, want := range map[string]string{
		`: npm ci; echo code E401`:       "the credentials in " + home + "/.npmrc were withheld",
		`: ./gradlew build`:              "grant folder:" + home + "/.gradle/init.d",
		`mkdir "$GOMODCACHE/cache/new"`:  "`go mod download`",
		`: npm test; echo 1 test failed`: "",
		`: make; echo status 401`:        "",
	} {
		_, notes, _ := strings.Cut(d.script(script+"; exit 1").Text, "Sandbox: ")
		if !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: got %q, want %q", script, notes, want)
		}
	}
}
