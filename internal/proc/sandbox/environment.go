package sandbox

import (
	"slices"
	"strings"

	"ambit/internal/proc"
)

// Environ returns the user's environment less Ambit's variables and secrets.
func (s *Sandbox) Environ() []string {
	return slices.DeleteFunc(slices.Clone(s.config.Environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return isAmbitVariable(name) || s.config.Secrets != nil && slices.ContainsFunc(s.config.Secrets(), func(secret string) bool { return containsSecret(value, secret) })
	})
}

func isAmbitVariable(name string) bool { return strings.HasPrefix(strings.ToUpper(name), "AMBIT_") }

// containsSecret matches a short secret only as a whole, or a stand-in key such as "x" would take PATH with it.
func containsSecret(value, secret string) bool {
	const distinctive = 12
	secret = strings.TrimSpace(secret)
	return secret != "" && strings.TrimSpace(value) == secret || len(secret) >= distinctive && strings.Contains(value, secret)
}

// environment is what a command starts from. Proxy settings come only with a
// network, since they would otherwise divert requests to the private loopback.
func (s *Sandbox) environment(command Command, unconfined bool) []string {
	environ := s.Environ()
	if command.Unsandboxed {
		return proc.NonInteractive(environ)
	}
	env := proc.CleanEnv(environ)
	if command.Network || unconfined {
		for _, pair := range environ {
			name, _, _ := strings.Cut(pair, "=")
			if slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy", "no_proxy"}, strings.ToLower(name)) {
				env = append(env, pair)
			}
		}
	}
	return env
}

func (s *Sandbox) granted(profile Profile) []string {
	names := profile.Values(GrantEnv)
	return slices.DeleteFunc(s.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(names, name)
	})
}
