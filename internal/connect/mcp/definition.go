package mcp

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
)

const (
	maxName        = 64
	defaultTimeout = 2 * time.Minute
	maxTimeoutS    = 3600
)

// Definition says how to reach a server. Its JSON form is that of an entry of .mcp.json.
type Definition struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
	// Grants open more to a sandboxed command, in the forms of sandbox.ParseGrant.
	Grants      []string `json:"grants,omitempty"`
	Unsandboxed bool     `json:"unsandboxed,omitempty"`

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   Client            `json:"oauth,omitzero"`

	// TimeoutSeconds bounds one call.
	TimeoutSeconds int  `json:"timeout_s,omitempty"`
	Disabled       bool `json:"disabled,omitempty"`
}

// Client is how Ambit is known to a server's sign-in service. Without an ID it registers itself.
type Client struct {
	// ID is one that was registered by hand, or the https URL of a client ID metadata document.
	ID           string `json:"clientId,omitempty"`
	Secret       string `json:"clientSecret,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
}

// nameParts finds what a name is made of. With no two underscores in a row, a tool's full name is unambiguous.
var nameParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pM\pN]+(?:[._-][\pL\pM\pN]+)*`) })

// usableName makes a name, such as "Brave Search", fit for rules and commands.
func usableName(name string) string { return strings.Join(nameParts().FindAllString(name, -1), "-") }

func checkName(name string) error {
	if name == "" || len(name) > maxName || name != usableName(name) {
		return msg.New("mcp.bad_name", "a server's name is 1 to {limit} bytes of letters and digits, with single '-', '_' or '.' between them", maxName)
	}
	return nil
}

func (d Definition) timeout() time.Duration {
	return cmp.Or(time.Duration(d.TimeoutSeconds)*time.Second, defaultTimeout)
}

// check leaves a value with variables for when they are filled in. It quotes no value, which may be a secret.
func (d Definition) check() error {
	switch {
	case (d.Command == "") == (d.URL == ""):
		return msg.New("mcp.command_or_url", "it needs either a command or a url")
	case d.URL != "" && (len(d.Args)+len(d.Grants) > 0 || d.Unsandboxed):
		return msg.New("mcp.command_options", "args, grants and unsandboxed go with a command, not with a url")
	case d.Command != "" && (len(d.Headers) > 0 || d.OAuth != Client{}):
		return msg.New("mcp.url_options", "headers and oauth go with a url, not with a command")
	case d.TimeoutSeconds < 0 || d.TimeoutSeconds > maxTimeoutS:
		return msg.New("mcp.timeout", "the timeout is 1 to {limit} seconds", maxTimeoutS)
	case d.OAuth.CallbackPort < 0 || d.OAuth.CallbackPort > 65535:
		return msg.New("mcp.callback_port", "the callback port is a number from 1 to 65535")
	case d.OAuth.Secret != "" && d.OAuth.ID == "":
		return msg.New("mcp.secret_without_id", "a client secret needs a client id")
	case d.URL != "" && !variable.MatchString(d.URL) && origin(d.URL) == "":
		return msg.New("mcp.url", "the url must start with https:// or http:// and name a host")
	}
	for name, value := range d.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return msg.New("mcp.header", "the header {name:.40q} has a character that a header cannot hold", name)
		}
	}
	for name := range d.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return msg.New("mcp.variable_name", "a variable's name cannot be empty or hold '='")
		}
	}
	for _, grant := range d.Grants {
		if _, err := sandbox.ParseGrant(grant); err != nil && !variable.MatchString(grant) {
			return err
		}
	}
	for _, use := range d.uses() {
		if strings.HasPrefix(strings.ToUpper(use.Name), "AMBIT_") {
			return msg.New("mcp.own_variable", "it uses ${{name}}, and Ambit's own variables never reach a server", use.Name)
		}
	}
	return nil
}

// origin is empty for what is not a web address.
func origin(address string) string {
	parsed, err := url.Parse(strings.ReplaceAll(address, Redacted, "hidden"))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

// The kinds of place at which a definition holds text, beside the names of variables and headers.
const (
	inLine   = "line:"
	inEnv    = "env:"
	inHeader = "header:"
	inClient = "client:secret"
)

// rewrite returns a copy in which change has been applied to each text, in a fixed order.
func (d Definition) rewrite(change func(place, text string) string) Definition {
	list := func(texts []string) (changed []string) {
		for _, text := range texts {
			changed = append(changed, change(inLine, text))
		}
		return changed
	}
	table := func(kind string, texts map[string]string) map[string]string {
		changed := maps.Clone(texts)
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			changed[name] = change(kind+name, texts[name])
		}
		return changed
	}
	d.Command, d.Args, d.Dir, d.Grants = change(inLine, d.Command), list(d.Args), change(inLine, d.Dir), list(d.Grants)
	d.URL, d.Env, d.Headers = change(inLine, d.URL), table(inEnv, d.Env), table(inHeader, d.Headers)
	d.OAuth.ID, d.OAuth.Secret = change(inLine, d.OAuth.ID), change(inClient, d.OAuth.Secret)
	return d
}

func pairs(table map[string]string, between string) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		all = append(all, name+between+table[name])
	}
	return all
}

// Runs says in one line what the definition would start or reach, and with what.
func (d Definition) Runs() string {
	var line string
	with := func(label string, words ...string) {
		if len(words) > 0 && words[0] != "" {
			line += "; " + label + " " + proc.Join(words)
		}
	}
	if d.URL != "" {
		line = d.URL
		with("headers", pairs(d.Headers, ": ")...)
		with("client", d.OAuth.ID)
		with("client secret", d.OAuth.Secret)
		return line
	}
	line = proc.Join(append([]string{d.Command}, d.Args...))
	with("in", d.Dir)
	with("variables", pairs(d.Env, "=")...)
	with("grants", d.Grants...)
	if d.Unsandboxed {
		line += "; outside the sandbox"
	}
	return line
}
