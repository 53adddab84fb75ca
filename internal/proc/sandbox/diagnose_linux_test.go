package sandbox

import (
	"regexp"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

func TestAppArmorAdviceLoadsThePackagesProfile(t *testing.T) {
	t.Parallel()
	packaged := testenv.Read(t, "../../../packaging/deb", "apparmor")
	rules := strings.Join(strings.Fields(regexp.MustCompile(`#.*|include if exists.*`).ReplaceAllString(packaged, "")), " ")
	if got := appArmorCommand("/usr/bin/ambit"); !strings.Contains(got, "'"+rules+"'") {
		t.Errorf("%s does not load %s", got, rules)
	}
	if got := appArmorCommand("/opt/a*/ambit"); !strings.Contains(got, `"/opt/a\*/ambit"`) {
		t.Errorf("%s would match other programs", got)
	}
}
