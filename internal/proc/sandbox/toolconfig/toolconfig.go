// Package toolconfig takes the credentials out of a build tool's settings.
//
// Each Format splits a file into settings, and one rule judges them all, by name and by
// value. Comments never pass, since people keep old tokens in them.
package toolconfig

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// Public is what a command may know of a settings file.
type Public struct {
	// Text is the file without its credentials and comments.
	Text string
	// Withheld says that a setting was left out or shortened.
	Withheld bool
	// Verbatim says that the original holds no more than Text does, as far as can be told.
	Verbatim bool
	// Settings lists what was kept.
	Settings []Setting
}

// Setting is one value. Its Name includes those of the tables or elements around it, joined by dots.
type Setting struct{ Name, Value string }

// Format rewrites a file, with each of its settings passed through the filter.
type Format func(content string, f *filter) (string, error)

// Read returns the public part of a file. Nothing is public in one that cannot be parsed.
func Read(format Format, content string) Public {
	content = strings.TrimPrefix(content, "\ufeff")
	var f filter
	text, err := format(content, &f)
	if err != nil {
		return Public{Withheld: true}
	}
	p := patterns()
	suspect := p.secretValue.MatchString(content) || p.secretName.MatchString(content) || p.login.MatchString(content) || looksRandom(content)
	return Public{Text: text, Withheld: f.withheld, Verbatim: !f.withheld && !suspect, Settings: f.kept}
}

// Mirrors returns the addresses from which the settings say to download packages.
func (p Public) Mirrors() []*url.URL {
	var mirrors []*url.URL
	for _, s := range p.Settings {
		if !patterns().source.MatchString(s.Name) || patterns().notSource.MatchString(s.Name) {
			continue
		}
		for _, text := range patterns().address.FindAllString(s.Value, -1) {
			if address, err := url.Parse(text); err == nil && address.Hostname() != "" {
				mirrors = append(mirrors, address)
			}
		}
	}
	return mirrors
}

// Certificates returns the files of trusted certificates that the settings name.
func (p Public) Certificates() []string {
	var files []string
	for _, s := range p.Settings {
		if patterns().certificates.MatchString(s.Name) {
			files = append(files, s.Value)
		}
	}
	return files
}

// Value returns that of the setting with a name, or "".
func (p Public) Value(name string) string {
	for _, s := range p.Settings {
		if s.Name == name {
			return s.Value
		}
	}
	return ""
}

type patternSet struct {
	credential, secretName, secretValue, login, query, word *regexp.Regexp
	freelyNamed, compiler, plain                            *regexp.Regexp
	address, source, notSource, certificates                *regexp.Regexp
}

var patterns = sync.OnceValue(func() patternSet {
	const secret = `token|passw|passphrase|secret|credential|authoriz|bearer|api[-_.]?key|access[-_.]?key|private[-_.]?key`
	return patternSet{
		credential: regexp.MustCompile(`(?i)` + secret + `|_auth|_key|\bkey\s*=|://[^/\s]*@`),
		secretName: regexp.MustCompile(`(?i:` + secret + `|http-basic|client-cert|npmAuth|(?:^|[^a-z])(?:_?auth|otp|pat|user(?:name)?|login)$|` +
			`(?:key|keyfile|pass|pwd)$)|^GOAUTH$`),
		secretValue:  regexp.MustCompile(`(?i)(?:` + secret + `|pass|pwd|key)[\w.-]*\s*[=: ]\s*[^/\s]|-----BEGIN|^basic\s`),
		login:        regexp.MustCompile(`://[^/\s]*@`),
		query:        regexp.MustCompile(`(://[^?\s]*)\?[^\s"',|]*`),
		word:         regexp.MustCompile(`[A-Za-z0-9]{16,}|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`),
		freelyNamed:  regexp.MustCompile(`^(?:env|vars)\.|\.properties\.`),
		compiler:     regexp.MustCompile(`^env\.(?:CC|CXX|AR|[A-Z]*FLAGS|RUST_[A-Z_]+)$`),
		plain:        regexp.MustCompile(`^(?:true|false|[\d.]{0,8}|UTF-8|(?:https?://|/|\$\{)\S*)$`),
		address:      regexp.MustCompile(`https?://[^\s"',|]+`),
		source:       regexp.MustCompile(`(?i)registr|index|mirror|repositor|source|channel|find-links|goproxy|gosumdb`),
		notSource:    regexp.MustCompile(`(?i)(?:^|[^o])proxy$|publish`),
		certificates: regexp.MustCompile(`(?i)(?:^|\.)(?:cafile|cainfo|cert|httpsCaFilePath|ssl_verify|ssl_ca_cert)$`),
	}
})

type filter struct {
	withheld bool
	kept     []Setting
}

// keep returns a value as a command may see it, and false if it may not.
func (f *filter) keep(name, value string) (string, bool) {
	p := patterns()
	public := p.query.ReplaceAllString(p.login.ReplaceAllString(value, "://"), "$1")
	withoutAddresses := p.address.ReplaceAllString(public, "")
	secret := p.secretName.MatchString(name) || p.secretValue.MatchString(withoutAddresses) || p.hasBrokenLogin(public) || looksRandom(public)
	// Where people choose the names, a name tells nothing.
	unknown := p.freelyNamed.MatchString(name) && !p.compiler.MatchString(name) && !p.plain.MatchString(public)
	if secret || unknown {
		f.withheld = true
		return "", false
	}
	f.withheld = f.withheld || public != value
	f.kept = append(f.kept, Setting{name, public})
	return public, true
}

// hasBrokenLogin finds a password with a slash in it, which ends an address's login early and leaves the @ behind.
func (p patternSet) hasBrokenLogin(value string) bool {
	for _, address := range p.address.FindAllString(value, -1) {
		if strings.Contains(strings.ReplaceAll(address, "/@", "/"), "@") {
			return true
		}
	}
	return false
}

// looksRandom reports whether text has a long word of letters and digits, or a UUID, as tokens do.
func looksRandom(text string) bool {
	for _, word := range patterns().word.FindAllString(text, -1) {
		digits := len(word) - len(strings.Map(withoutDigit, word))
		if digits >= 2 && digits < len(word) {
			return true
		}
	}
	return false
}

func withoutDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// NamesCredential is the rule for text that is often a script, such as a Git alias,
// where the one for plain values would take too much.
func NamesCredential(text string) bool { return patterns().credential.MatchString(text) }
