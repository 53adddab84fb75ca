package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/vault"
)

// Redacted stands where a secret is not shown. Saved again, it keeps that secret.
const Redacted = "••••"

var (
	variable   = regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)
	secretName = regexp.MustCompile(`(?i)key|token|secret|pass|auth|credential|cookie`)
	plainToken = regexp.MustCompile(`^(Bearer |Basic )?\w[\w.+~-]*=*$`)
	secretFlag = regexp.MustCompile(`(?i)^(--?[\w-]*|\w*)(key|token|secret|password|passwd|pass|(\b|_)pat)$`)
	// addressKey finds a parameter that is named like a key, and addressPart one step of a path or one value.
	addressKey  = regexp.MustCompile(`(?i)[?&][\w.-]*(?:key|token|secret|password)=([^&#]+)`)
	addressPart = regexp.MustCompile(`[/=][\w.%+~-]{24,}=*`)
	homePath    = regexp.MustCompile(`^(--[\w-]+=)?~/`)
)

// Variable is a ${NAME} that a definition uses.
type Variable struct {
	Name string
	// Source is "vault", "environment", "default" or, if there is no value, "missing".
	Source string
}

// uses lists the variables as they are without any value.
func (d Definition) uses() (all []Variable) {
	d.rewrite(func(_, text string) string {
		for _, match := range variable.FindAllStringSubmatch(text, -1) {
			i := slices.IndexFunc(all, func(v Variable) bool { return v.Name == match[1] })
			if i < 0 {
				i, all = len(all), append(all, Variable{match[1], "default"})
			}
			if match[2] == "" {
				all[i].Source = "missing"
			}
		}
		return text
	})
	return all
}

// Variables says where each of a server's variables would get its value.
func (m *Manager) Variables(s Server) []Variable {
	all := s.Definition.uses()
	for i, v := range all {
		if m.config.Vault.Has(s.secret("variable/" + v.Name)) {
			all[i].Source = "vault"
		} else if m.getenv(s, v.Name) != "" {
			all[i].Source = "environment"
		}
	}
	return all
}

// getenv reads the user's environment, in which the current folder is the workspace, wherever Ambit was started.
func (m *Manager) getenv(s Server, name string) string {
	if name == "PWD" || name == "workspaceFolder" {
		return s.workspace
	}
	return proc.Getenv(m.config.Environ, name)
}

// SetVariable keeps the value of one of a server's variables in the vault, or forgets it if that is empty.
func (m *Manager) SetVariable(ctx context.Context, s Server, name, value string) error {
	if !slices.ContainsFunc(s.Definition.uses(), func(v Variable) bool { return v.Name == name }) {
		return msg.New("mcp.variable_unused", "the MCP server {server} does not use ${{name}}", s.Name, name).Wrapping(ErrInvalid)
	}
	defer m.stop(s)
	if value = strings.TrimSpace(value); value == "" {
		return m.config.Vault.Delete(ctx, s.secret("variable/"+name))
	}
	return m.config.Vault.Set(ctx, s.secret("variable/"+name), origin(s.Definition.URL), value)
}

// isSecret tells a key from a setting such as LOG_LEVEL=debug, whose value must not be masked wherever it occurs.
func isSecret(name, value string) bool {
	if _, err := os.Stat(value); err == nil {
		return false
	}
	if address, err := url.Parse(value); err == nil && address.Host != "" && address.User == nil && address.RawQuery == "" {
		return secretName.MatchString(name)
	}
	return secretName.MatchString(name) || len(value) >= 16 && strings.ContainsAny(value, "0123456789") && !strings.Contains(value, " ")
}

// hideSecrets hides what looks like a credential, unless it is a variable.
func hideSecrets(text string) string {
	if text == "" {
		return ""
	}
	for _, span := range slices.Backward(redact.New(nil).Find(text)) {
		if !strings.ContainsAny(text[span.Start:span.End], "${}") {
			text = text[:span.Start] + Redacted + text[span.End:]
		}
	}
	return text
}

// hideInAddress also hides a key among the parameters of a web address. Many services put one in the path of a server's, too.
func hideInAddress(address string, ofServer bool) string {
	address = hideSecrets(address)
	for _, at := range slices.Backward(addressKey.FindAllStringSubmatchIndex(address, -1)) {
		if !variable.MatchString(address[at[2]:at[3]]) {
			address = address[:at[2]] + Redacted + address[at[3]:]
		}
	}
	_, afterScheme, _ := strings.Cut(address, "://")
	end := strings.IndexAny(afterScheme, "/?")
	if end < 0 || !ofServer {
		return address
	}
	end += len(address) - len(afterScheme)
	return address[:end] + addressPart.ReplaceAllStringFunc(address[end:], func(part string) string {
		if digits := len(strings.FieldsFunc(part, func(r rune) bool { return !unicode.IsDigit(r) })); digits < 3 {
			return part // words, perhaps with a version
		}
		return part[:1] + Redacted
	})
}

// shown returns the definition without secrets. Of the values that have a name, hides says which those are.
func (d Definition) shown(hides func(name, value string) bool) Definition {
	before := ""
	return d.rewrite(func(place, text string) string {
		flag, value, joined := strings.Cut(text, "=")
		follows := before
		before = text
		switch {
		case text == "":
		case variable.MatchString(text):
			// The variables stay readable, since they are listed and set from what is shown.
			if hidden := hideInAddress(text, false); slices.Equal(variable.FindAllString(hidden, -1), variable.FindAllString(text, -1)) {
				return hidden
			}
			return text
		case place != inLine && hides(place, text):
			return Redacted
		case place == inLine && (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")):
			path, _, _ := strings.Cut(text, "?")
			return hideInAddress(text, text == d.URL || strings.HasSuffix(path, "/mcp") || strings.HasSuffix(path, "/sse"))
		case place == inLine && joined && secretFlag.MatchString(flag) && isSecret(flag, value):
			return flag + "=" + Redacted
		case place == inLine && secretFlag.MatchString(follows) && !strings.HasPrefix(text, "-") && isSecret(follows, text):
			return Redacted
		}
		return hideSecrets(text)
	})
}

// compare is rewrite that also gives each text as it is in shown, and the parts of it that are hidden there.
func (d Definition) compare(shown Definition, change func(text, shown string, hidden []string) string) Definition {
	var texts []string
	shown.rewrite(func(_, text string) string { texts = append(texts, text); return text })
	return d.rewrite(func(_, text string) string {
		var hidden []string
		masked := texts[0]
		if texts = texts[1:]; masked != text {
			visible := strings.Split(masked, Redacted)
			rest := strings.TrimSuffix(strings.TrimPrefix(text, visible[0]), visible[len(visible)-1])
			for _, between := range visible[1:max(1, len(visible)-1)] {
				var part string
				part, rest, _ = strings.Cut(rest, between)
				hidden = append(hidden, part)
			}
			hidden = append(hidden, rest)
		}
		return change(text, masked, hidden)
	})
}

// reviewed is shown for somebody else's definition. It hides only plain tokens, so that no code can pass for a secret.
func (d Definition) reviewed() Definition {
	return d.compare(d.shown(isSecret), func(text, shown string, hidden []string) string {
		if slices.ContainsFunc(hidden, func(part string) bool { return !plainToken.MatchString(part) }) {
			return text
		}
		return shown
	})
}

// withSavedSecrets puts back the secrets of old where d has them as they were shown. They do not go to another origin.
func (d Definition) withSavedSecrets(old, shown Definition) (Definition, error) {
	var texts []string
	old.rewrite(func(_, text string) string { texts = append(texts, text); return text })
	kept := map[string][]string{}
	shown.rewrite(func(place, text string) string {
		kept[place+text], texts = append(kept[place+text], texts[0]), texts[1:]
		return text
	})
	var err error
	return d.rewrite(func(place, text string) string {
		saved := kept[place+text]
		switch {
		case !strings.Contains(text, Redacted):
			return text
		case len(saved) == 0 || origin(d.URL) != origin(shown.URL):
			err = msg.New("mcp.hidden_value", "a hidden value is kept only in the same field and for the same host; type it again").Wrapping(ErrInvalid)
			return text
		}
		kept[place+text] = saved[1:]
		return saved[0]
	}), err
}

// unseal returns a server's definition with its secrets.
func (m *Manager) unseal(ctx context.Context, s Server) (whole Definition, _ error) {
	if !s.sealed {
		return s.whole, nil
	}
	text, err := m.config.Vault.Get(ctx, s.secret("definition"), "")
	if err != nil {
		return whole, msg.New("mcp.no_secrets", "its secrets cannot be read: {cause}", err)
	}
	return whole, json.Unmarshal([]byte(text), &whole)
}

// resolve returns the definition as it is used, with its variables filled in, and the secrets in it.
func (m *Manager) resolve(ctx context.Context, s Server) (d Definition, secrets []string, err error) {
	if d, err = m.unseal(ctx, s); err != nil {
		return d, nil, err
	}
	values := map[string]string{}
	for _, v := range d.uses() {
		value, err := m.config.Vault.Get(ctx, s.secret("variable/"+v.Name), origin(s.Definition.URL))
		saved := err == nil
		if errors.Is(err, vault.ErrNotFound) || errors.Is(err, vault.ErrOrigin) {
			value = m.getenv(s, v.Name)
		} else if err != nil {
			return d, nil, err
		}
		if value == "" && v.Source == "missing" {
			return d, nil, msg.New("mcp.variable_unset", "${{name}} is not set. Set it, or keep its value in the vault: ambit mcp secret {server} {name}", v.Name, s.Name, v.Name)
		}
		if values[v.Name] = value; saved || isSecret(v.Name, value) {
			secrets = append(secrets, value)
		}
	}
	d.compare(d.shown(isSecret), func(text, _ string, hidden []string) string {
		for _, part := range hidden {
			secrets = append(secrets, part, part[strings.LastIndex(part, " ")+1:]) // also without "Bearer"
		}
		return text
	})
	d = m.filled(d, func(name string) string { return values[name] })
	return d, secrets, d.check()
}

// filled replaces each variable by its value or, if that is empty, by its default. It also fills in a leading ~/, since no shell will.
func (m *Manager) filled(d Definition, value func(name string) string) Definition {
	home := proc.Getenv(m.config.Environ, "HOME")
	return d.rewrite(func(place, text string) string {
		text = variable.ReplaceAllStringFunc(text, func(use string) string {
			match := variable.FindStringSubmatch(use)
			return cmp.Or(value(match[1]), strings.TrimPrefix(match[2], ":-"))
		})
		if start := homePath.FindStringSubmatch(text); start != nil && home != "" && place == inLine {
			return start[1] + home + text[len(start[0])-1:]
		}
		return text
	})
}
