package code

import (
	"context"
	"path/filepath"
	"strings"
)

// secret is a value that is masked in a source file.
type secret struct{ value, placeholder string }

func (m *Manager) secretsOf(text string) (found []secret) {
	for _, span := range m.Masker.Find(text) {
		found = append(found, secret{strings.Clone(text[span.Start:span.End]), span.Placeholder})
	}
	return found
}

// quoteMask returns a function that masks what the server says. That may quote
// a value from any of its files, without the name that shows the value to be a secret.
func (in *instance) quoteMask(ctx context.Context) (func(said string) string, error) {
	m := in.manager
	if err := in.updateIndex(ctx); err != nil {
		return nil, err
	}
	secrets := map[secret]bool{}
	for _, file := range in.index {
		for _, s := range file.secrets {
			secrets[s] = true
		}
	}
	return func(said string) string {
		said = m.Masker.Mask(strings.ReplaceAll(said, m.Workspace.Dir()+string(filepath.Separator), ""))
		for s := range secrets {
			said = s.replaceIn(said)
		}
		return said
	}, nil
}

// replaceIn also replaces a start of the value, since servers shorten long ones.
func (s secret) replaceIn(text string) string {
	const distinctive = 16
	start := s.value[:min(len(s.value), distinctive)]
	var out strings.Builder
	for {
		i := strings.Index(text, start)
		if i < 0 {
			return out.String() + text
		}
		length := len(start)
		for length < len(s.value) && i+length < len(text) && text[i+length] == s.value[length] {
			length++
		}
		out.WriteString(text[:i] + s.placeholder)
		text = text[i+length:]
	}
}
