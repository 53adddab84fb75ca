package workspace

import (
	"strings"
	"testing"
)

func checkNames(t *testing.T, test func(string) bool, yes, no string) {
	t.Helper()
	for want, names := range map[bool]string{true: yes, false: no} {
		for name := range strings.SplitSeq(names, "|") {
			if test(name) != want {
				t.Errorf("%+q: got %v", name, !want)
			}
		}
	}
}

func TestSensitiveNames(t *testing.T) {
	t.Parallel()
	checkNames(t, Sensitive,
		".env|app/.ENV.local|prod.env|.env.bak|.env~|.env. |.env::$DATA|.e\u200cnv|.envrc|tls/server.\u212Aey|id_ed25519|.ssh|a/.ssh/known_hosts|/home/u/.aws/config|"+
			".config/gh/hosts.yml|.docker/config.json|.npmrc|secrets.yaml|client_secret_1.json|.git/config|.GIT/modules/a/config|terraform.tfstate.backup",
		".|main.go|.env.example|.env.local.sample|example.env|env|environment.ts|.env/lib/site.py|id_rsa.pub|credentials.go|secrets/store.go|config|"+
			"docker/config.json|.git/HEAD|.github/config|keyboard.md|.bak|gh/main.go")
}

func TestSteeringNames(t *testing.T) {
	t.Parallel()
	checkNames(t, IsControlFile,
		"AGENTS.md|pkg/agents.md|docs/Fix.command.md|CLAUDE.md|.assistant|.assistant/skills/x/run.sh|.mcp.json|.Claude/settings.json|.husky/pre-commit|.git/hooks/pre-push|.github/copilot-instructions.md",
		".|README.md|hooks/useThing.ts|src/agents/run.go|.github/workflows/ci.yml")
}

func TestGitIsRecognisedAtAnyDepthInAnySpelling(t *testing.T) {
	t.Parallel()
	checkNames(t, InGit, ".git|a/b/.GiT/hooks/x|.git./config|.g\u200dit/HEAD|GIT~1/config|.git::$INDEX_ALLOCATION/x", ".gitignore|.github/a|git/a|a.git")
}

func TestUnderComparesWholeParts(t *testing.T) {
	t.Parallel()
	checkNames(t, func(name string) bool { return Under(name, "tools/hooks") }, "tools/hooks|Tools/HOOKS/a", "tools|tools/hooks-old/a|x/tools/hooks")
}

func BenchmarkSensitive(b *testing.B) {
	for b.Loop() {
		Sensitive("src/cmd/compile/internal/ssa/rewrite_generic.go")
	}
}
