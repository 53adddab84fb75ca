package toolconfig

import (
	"fmt"
	"strings"
	"testing"
)

func TestSettingsPassAndCredentialsDoNot(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		format        Format
		content, want string
		mirrors       string
	}{
		"npm": {Lines, `; old token: hush
registry=https://me:hush@npm.invalid/
@team:registry=https://team.invalid/npm/?token=hush
//npm.invalid/:_authToken=hush
//npm.invalid/:_password = "hush"
_auth=hush
key="-----BEGIN hush"
https-proxy=http://proxy.invalid:3128
other=https://me:hu/sh-hush@npm.invalid/
node-options=--api-key=hush
save-exact=true # hush
`, "registry=https://npm.invalid/\n@team:registry=https://team.invalid/npm/\nhttps-proxy=http://proxy.invalid:3128\nsave-exact=true\n", "[npm.invalid team.invalid]"},
		"yarn 1": {Lines, "registry \"https://yarn.invalid\"\n\"//yarn.invalid/:_authToken\" hush\n", "registry \"https://yarn.invalid\"\n", "[yarn.invalid]"},
		"go":     {Lines, "GOPROXY=https://hush@go.invalid|https://b.invalid,direct\nGOAUTH=echo hush\n", "GOPROXY=https://go.invalid|https://b.invalid,direct\n", "[go.invalid b.invalid]"},
		"pip": {INI, `[global]
index-url: https://__token__:hush@pip.invalid/simple
extra-index-url =
    https://a.invalid/simple
    https://b.invalid/hush0123456789abcdef/simple
password =
    hush
`, "[global]\nindex-url: https://pip.invalid/simple\nextra-index-url =\n    https://a.invalid/simple\n", "[pip.invalid a.invalid]"},
		"gradle": {GradleProperties, "org.gradle.jvmargs=-Xmx2g \\\n-Da=b\nossrh=hush\nsystemProp.https.proxyPassword=hush\n", "org.gradle.jvmargs=-Xmx2g -Da=b\n", "[]"},
		"cargo": {TOML, `[source.mirror]
registry = "sparse+https://crates.invalid/index/" # hush
[registry]
token = """
hush"""
[env]
DEPLOY = "hush"
`, "[source]\n[source.mirror]\nregistry = 'sparse+https://crates.invalid/index/'\n", "[crates.invalid]"},
		"uv":     {TOML, "[[index]]\nurl = 'https://me:hush@uv.invalid/simple'\ndefault = true\n", "[[index]]\ndefault = true\nurl = 'https://uv.invalid/simple'\n", "[uv.invalid]"},
		"poetry": {TOML, "[virtualenvs]\nin-project = true\n[http-basic.a]\nusername = 'hush'\n[pypi-token]\npypi = 'hush'\n", "[virtualenvs]\nin-project = true\n", "[]"},
		"yarn 2": {YAML, "npmScopes:\n  a:\n    npmRegistryServer: https://yarn.invalid\n    npmAuthIdent: hush\n", "npmScopes:\n    a:\n        npmRegistryServer: https://yarn.invalid\n", "[yarn.invalid]"},
		"maven": {MavenXML, `<?xml version="1.0" encoding="ISO-8859-1"?>
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><!-- hush -->
<servers><server><id>a</id><configuration><value>hush</value></configuration></server></servers>
<mirrors><mirror><url>https://maven.invalid/</url></mirror></mirrors>
<proxies><proxy><password><![CDATA[hush]]></password></proxy></proxies>
<profiles><profile><properties><signing>hush</signing><skipITs>true</skipITs></properties></profile></profiles>
</settings>`, `<settings>
  <servers></servers>
  <mirrors>
    <mirror>
      <url>https://maven.invalid/</url>
    </mirror>
  </mirrors>
  <proxies>
    <proxy></proxy>
  </proxies>
  <profiles>
    <profile>
      <properties>
        <skipITs>true</skipITs>
      </properties>
    </profile>
  </profiles>
</settings>
`, "[maven.invalid]"},
		"broken": {TOML, "token = hush", "", "[]"},
	} {
		for saved, content := range map[string]string{"plain": c.content, "on Windows": "\ufeff" + strings.ReplaceAll(c.content, "\n", "\r\n")} {
			got := Read(c.format, content)
			hosts := []string{}
			for _, mirror := range got.Mirrors() {
				hosts = append(hosts, mirror.Host)
			}
			if got.Text != c.want || !got.Withheld || got.Verbatim || fmt.Sprint(hosts) != c.mirrors {
				t.Errorf("%s, saved %s: got %+v with mirrors %v, want\n%s", name, saved, got, hosts, c.want)
			}
		}
	}
}

func TestOnlyAFileWithNothingSuspectIsVerbatim(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]bool{"jobs = 2 # for the laptop": true, "jobs = 2 # token = 'hush'": false} {
		if got := Read(TOML, content); got.Verbatim != want || got.Withheld {
			t.Errorf("%q: got %+v", content, got)
		}
	}
}
