package redact

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

const minExact = 6

// Add makes values secret wherever they appear, also URL-escaped or in base64.
// Each line of a value counts by itself. A value of fewer than 8 bytes (6 if it
// is not a plain word) is skipped: masking it would wreck ordinary text.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) < minExact || len(line) < 8 && all(line, isLetter) || strings.HasPrefix(line, "-----") {
				continue
			}
			for _, form := range []string{line, url.QueryEscape(line), base64.RawStdEncoding.EncodeToString([]byte(line))} {
				if form = strings.Clone(form); !slices.Contains(m.exact[form[:minExact]], form) {
					m.exact[form[:minExact]] = append(m.exact[form[:minExact]], form)
					m.exactStarts.add(quadKey(form))
				}
			}
		}
	}
}

// AddFile adds the secret-looking values of a sensitive file, such as a .env,
// JSON, YAML, INI, netrc or key file. Settings such as ports, hosts and flags stay visible.
func (m *Masker) AddFile(content []byte) {
	text := strings.TrimPrefix(string(content), "\uFEFF")
	var values []string
	for _, span := range merge(m.findPatterns(text, "", new(keyState).scan(text))) {
		// A plain word or a short line may well mean something else in other text.
		if value := text[span.Start:span.End]; len(value) >= 12 || !all(value, isLower) {
			values = append(values, value)
		}
	}
	for line := range strings.Lines(text) {
		values = append(values, settingSecrets(strings.TrimSpace(line))...)
	}
	m.Add(values...)
}

// settingSecrets is more suspicious than findPatterns, since it reads a line of a sensitive file.
func settingSecrets(line string) (values []string) {
	if i := strings.IndexAny(line, "=:"); i > 0 {
		value := strings.TrimSpace(line[i+1:])
		if span, quoted := quotedValue(value, 0); quoted {
			value = value[span.Start:span.End]
		} else {
			value, _, _ = strings.Cut(value, " #")
		}
		named := hintsAtSecret(nameBefore(line[:i])) && (len(value) >= 12 || !all(value, isLower) && !all(value, isDigit))
		if value != "" && !isReference(value) && (named || looksLikePassword(value)) {
			values = append(values, value)
		}
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`=:,;", r) })
	for i, word := range words {
		if len(word) >= 16 && looksRandom(word) || i > 0 && words[i-1] == "password" && !all(word, isLower) && !isReference(word) {
			values = append(values, word)
		}
	}
	return values
}

func hintsAtSecret(name string) bool {
	lower := strings.ToLower(name)
	return rankName(name) != ordinary || strings.Contains(lower, "secret") || strings.Contains(lower, "passw") ||
		endsIn(name, "key", "pass", "pwd", "salt", "pepper", "seed", "mnemonic", "cookie")
}

// looksLikePassword judges a value whose name tells nothing. It skips
// hosts, paths, versions and names such as us-east-1 or Llama-3-8B.
func looksLikePassword(value string) bool {
	if len(value) < 8 || count(value, isDigit) == 0 || strings.ContainsAny(value, " \t./:,") {
		return false
	}
	mixedCase := count(value, isUpper) > 0 && count(value, isLower) > 0
	return looksRandom(value) || mixedCase && !strings.ContainsAny(value, "-_")
}

// findExact takes about as long for thousands of values as for one.
func (m *Masker) findExact(text string, spans []Span) []Span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.exact) == 0 {
		return spans
	}
	for i := 0; i+minExact <= len(text); i++ {
		if start := text[i : i+minExact]; m.exactStarts.has(quadKey(start)) {
			for _, value := range m.exact[start] {
				if strings.HasPrefix(text[i:], value) {
					spans = append(spans, Span{Start: i, End: i + len(value)})
				}
			}
		}
	}
	return spans
}

// HoldsAdded reports whether text holds a value that was added.
func (m *Masker) HoldsAdded(text string) bool { return len(m.findExact(text, nil)) > 0 }

// MaskAdded hides only the values that were added.
func (m *Masker) MaskAdded(text string) string {
	spans := merge(m.findExact(text, nil))
	for i, span := range spans {
		spans[i].Placeholder = m.placeholder(text[span.Start:span.End])
	}
	return Replace(text, spans)
}

// MaskOnly hides only the given secrets, which must have been added, and leaves the rest of the text as it is.
func (m *Masker) MaskOnly(text string, secrets []string) string {
	for _, secret := range secrets {
		if secret != "" && strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, m.Mask(secret))
		}
	}
	return text
}
