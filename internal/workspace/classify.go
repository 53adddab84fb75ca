package workspace

import (
	"path"
	"strings"
	"unicode"
)

// Sensitive reports whether a path with slashes is a file that usually holds
// secrets, a folder of such files, or anything under such a folder.
func Sensitive(rel string) bool {
	parent, inGit := "", false
	for rest, more := rel, true; more; {
		var part string
		part, rest, more = strings.Cut(rest, "/")
		part = canonical(part)
		if sensitiveFolder(parent, part) {
			return true
		}
		if !more {
			// A remote's URL in Git's configuration may hold a token.
			return sensitiveFile(parent, part) || inGit && (part == "config" || part == "config.worktree")
		}
		parent, inGit = part, inGit || isGit(part)
	}
	return false
}

func sensitiveFolder(parent, name string) bool {
	switch name {
	case ".ssh", ".aws", ".gnupg", ".azure", ".kube", ".password-store", ".secrets":
		return true
	case "gcloud", "gh", "op", "rclone":
		return parent == ".config"
	}
	return false
}

// sensitiveFile judges only a last part, because .env is also a usual name for a Python environment.
func sensitiveFile(parent, name string) bool {
	name = strings.TrimSuffix(name, "~")
	ext := path.Ext(name)
	switch ext {
	case ".example", ".sample", ".template", ".tmpl", ".tpl", ".dist", ".defaults", ".schema", ".pub", ".md":
		return false
	case ".bak", ".backup", ".old", ".orig", ".save", ".swp":
		if ext != name {
			return sensitiveFile(parent, strings.TrimSuffix(name, ext))
		}
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".ovpn", ".tfstate", ".tfvars":
		return true
	case ".env":
		return !namesTemplate(name)
	case ".go", ".py", ".rs", ".c", ".h", ".js", ".mjs", ".ts":
		return false
	}
	switch name {
	case ".envrc", ".flaskenv", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".s3cfg", ".boto",
		".git-credentials", ".vault-token", ".dockercfg", ".terraformrc", "kubeconfig", ".credentials.json", "credentials.json",
		"credentials.toml", "credentials.yml", "credentials.yaml", "credentials.csv", "credentials.tfrc.json", "application_default_credentials.json",
		"secrets.json", "secrets.yml", "secrets.yaml", "secrets.toml", ".bash_history", ".zsh_history":
		return true
	case "config.json":
		return parent == ".docker"
	case "credentials":
		return parent == ".cargo" || parent == ".gem"
	}
	if hasPrefix(name, ".env.", ".env-", ".env_", ".envrc.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
		ext == ".json" && hasPrefix(name, "client_secret", "service-account", "service_account", "serviceaccountkey") {
		return !namesTemplate(name)
	}
	return false
}

func namesTemplate(name string) bool {
	return strings.Contains(name, "example") || strings.Contains(name, "sample") || strings.Contains(name, "template")
}

// IsControlFile reports whether a path with slashes is, or lies under, something that
// later runs of an assistant obey or that Git runs: instructions, skills,
// commands, subagents, hooks and their settings. A repository's configured hooks
// folder is not known by name, so callers add it.
func IsControlFile(rel string) bool {
	parent := ""
	for part := range strings.SplitSeq(rel, "/") {
		if part = canonical(part); strings.HasSuffix(part, ".command.md") {
			return true
		}
		switch part {
		case "agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md", ".cursorrules", ".windsurfrules", ".clinerules",
			".assistant", ".ambit", ".agents", ".claude", ".codex", ".gemini", ".cursor", ".mcp.json",
			".husky", ".githooks", ".pre-commit-config.yaml", ".lefthook",
			"lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", "lefthook-local.yml":
			return true
		case "copilot-instructions.md", "instructions", "prompts", "agents", "skills", "hooks":
			if parent == ".github" || part == "hooks" && isGit(parent) {
				return true
			}
		}
		parent = part
	}
	return false
}

// InGit reports whether a path with slashes is, or lies under, a .git at any depth.
func InGit(rel string) bool {
	for part := range strings.SplitSeq(rel, "/") {
		if isGit(canonical(part)) {
			return true
		}
	}
	return false
}

// Under reports whether a path with slashes is dir or lies under it, on any file system.
func Under(rel, dir string) bool {
	if dir == "." {
		return true
	}
	for want := range strings.SplitSeq(dir, "/") {
		var part string
		if part, rel, _ = strings.Cut(rel, "/"); canonical(part) != canonical(want) {
			return false
		}
	}
	return true
}

func isGit(part string) bool { return part == ".git" || part == "git~1" }

// canonical drops from one part of a path what some file system ignores: case,
// invisible characters (HFS+), and a stream name or trailing dots and spaces (Windows).
func canonical(part string) string {
	if isASCII(part) {
		part = strings.ToLower(part)
	} else {
		part = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return unicode.ToLower(unicode.ToUpper(r))
		}, NormalizeLookalikes(part))
	}
	if i := strings.IndexByte(part, ':'); i > 0 {
		part = part[:i]
	}
	for len(part) > 0 && (part[len(part)-1] == '.' || part[len(part)-1] == ' ') {
		part = part[:len(part)-1]
	}
	return part
}

func hasPrefix(name string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
