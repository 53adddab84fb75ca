package extension

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"ambit/internal/msg"
	"ambit/internal/truncate"
)

const (
	maxName        = 64
	maxDescription = 1024
)

// document is a Markdown file with its front matter, if it has any.
type document struct {
	fields map[string]field
	body   string
}

// field is a value of the front matter. Items is set for a list.
type field struct {
	text  string
	items []string
}

// parseDocument reads each field as YAML by itself. One that is not YAML, as when
// a description has a colon in it, is taken as it was typed, since other agents take it so.
func parseDocument(text string) (document, error) {
	lines := strings.Split(text, "\n")
	if !isFence(lines[0]) {
		return document{body: text}, nil
	}
	end := 1 + slices.IndexFunc(lines[1:], func(line string) bool { return isFence(line) && indent(line) <= indent(lines[0]) })
	if end == 0 {
		return document{}, msg.New("extension.front_matter_open", "its front matter is not closed by a line of ---")
	}
	doc := document{fields: map[string]field{}, body: strings.Trim(strings.Join(lines[end+1:], "\n"), "\n")}
	margin := -1
	var keys, values []string
	for i, line := range lines[1:end] {
		bare := strings.TrimLeft(line, blanks)
		if bare == "" && len(keys) == 0 || strings.HasPrefix(bare, "#") && (margin < 0 || indent(line) <= margin) {
			continue
		}
		if margin < 0 {
			margin = indent(line)
		}
		switch key, value, ok := cutKey(bare); {
		case ok && indent(line) <= margin:
			keys, values = append(keys, key), append(values, value)
		case len(keys) == 0:
			return document{}, msg.New("extension.front_matter_line", "line {line} of its front matter is not of the form `key: value`", i+1)
		default:
			values[len(values)-1] += "\n" + strings.Repeat(" ", max(indent(line)-margin, 0)) + bare
		}
	}
	for i, key := range keys {
		value, err := parseField(key, values[i])
		if err != nil {
			return document{}, err
		}
		if _, repeated := doc.fields[key]; !repeated {
			doc.fields[key] = value
		}
	}
	return doc, nil
}

const blanks = " \t\u00a0\u3000"

func indent(line string) int {
	return len([]rune(line[:len(line)-len(strings.TrimLeft(line, blanks))]))
}

func isFence(line string) bool {
	line = strings.TrimLeft(line, blanks)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// cutKey splits a line that starts a field. A key is the same in any case, and with _ or - or neither.
func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	key = strings.Trim(key, blanks+`"'`)
	if key == "" || key[0] == '-' || strings.ContainsFunc(key, func(r rune) bool { return !isNameRune(r) }) {
		return "", "", false
	}
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(key)), strings.TrimLeft(value, blanks), ok
}

func parseField(key, value string) (field, error) {
	typed := field{text: strings.TrimSpace(value)}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte("field: "+value+"\n"), &root); err != nil {
		for _, pair := range []string{`""`, "''", "[]", "{}"} {
			if rest, opens := strings.CutPrefix(typed.text, pair[:1]); opens && !strings.Contains(rest, pair[1:]) {
				return typed, msg.New("extension.front_matter_unclosed", "in its front matter, {key} opens a {mark} and does not close it", key, pair[:1])
			}
		}
		return typed, nil
	}
	switch node := root.Content[0].Content[1]; {
	case node.Kind == yaml.SequenceNode:
		typed.items = []string{}
		for _, item := range node.Content {
			typed.items = append(typed.items, item.Value)
		}
	case node.Kind == yaml.MappingNode:
		// As in `tools: {read: true, bash: false}`.
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[1].Value == "true" {
				typed.items = append(typed.items, pair[0].Value)
			}
		}
	case node.Tag == "!!null":
		typed.text = ""
	case node.Kind == yaml.ScalarNode && (node.Style != 0 || node.LineComment == "" || strings.HasPrefix(node.LineComment, "# ")):
		typed.text = node.Value // the other case is text such as "fixes #12"
	}
	return typed, nil
}

// line returns a field on one line, without the quotes of a word processor.
func (d document) line(key string) string {
	text := strings.Join(strings.Fields(d.fields[key].text), " ")
	for _, pair := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		if inner, ok := strings.CutPrefix(text, pair[0]); ok && strings.HasSuffix(inner, pair[1]) && !strings.Contains(inner, pair[0]) {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return text
}

func (d document) description() string { return truncate.End(d.line("description"), maxDescription) }

// name returns the name field as a word that can follow a slash, or else fallback as one.
func (d document) name(fallback string) (string, error) {
	for _, given := range []string{d.line("name"), fallback} {
		if name := foldName(given); isName(name) {
			return name, nil
		}
	}
	return "", msg.New("extension.needs_name", "it needs a name of at most {limit} letters, digits and hyphens", maxName)
}

// flag reads a yes or a no.
func (d document) flag(key string, fallback bool) bool {
	switch strings.ToLower(d.line(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return fallback
}

// list reads a YAML list, or words parted by commas or spaces, without what follows them in brackets. It is nil if there is none.
func (d document) list(key string) []string {
	value := d.fields[key]
	if value.items == nil && value.text == "" {
		return nil
	}
	if value.items != nil {
		value.text = strings.Join(value.items, ",")
	}
	depth := 0
	return append([]string{}, strings.Fields(strings.Map(func(r rune) rune {
		depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
		if depth > 0 || !isNameRune(r) && r != '*' {
			return ' '
		}
		return r
	}, value.text))...)
}

func foldName(name string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(name), "-")))
}

func isNameRune(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("-_.:", r)
}

func isName(name string) bool {
	return name != "" && name[0] != '.' && len([]rune(name)) <= maxName && !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
}
