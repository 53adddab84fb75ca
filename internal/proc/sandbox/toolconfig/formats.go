package toolconfig

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/html/charset"
)

// Lines is the Format with one "name=value" or "name value" to a line, as npm, Yarn 1 and Go write it.
func Lines(content string, f *filter) (string, error) {
	return filterLines(content, f, "=", false), nil
}

// INI is the Format of pip, in which an indented line continues a value.
func INI(content string, f *filter) (string, error) {
	return filterLines(content, f, "=:", true), nil
}

// GradleProperties is the Format of gradle.properties. Projects give their passwords
// any name there, so only the settings of Gradle and its usual plug-ins pass.
func GradleProperties(content string, f *filter) (string, error) {
	joined := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(content)
	var known strings.Builder
	for line := range strings.Lines(joined) {
		line = strings.TrimSpace(line)
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
		if slices.ContainsFunc([]string{"org.gradle.", "kotlin.", "android.", "systemProp.http", "systemProp.java", "systemProp.file."}, hasPrefix) {
			known.WriteString(line + "\n")
		} else if !isComment(line) {
			f.withheld = true
		}
	}
	return filterLines(known.String(), f, "=:", false), nil
}

func isComment(line string) bool { return line == "" || strings.ContainsRune("#;!", rune(line[0])) }

func filterLines(content string, f *filter, separators string, continued bool) string {
	var out strings.Builder
	name, kept := "", false
	for raw := range strings.Lines(content) {
		line := strings.TrimSpace(raw)
		switch {
		case isComment(line):
		case line[0] == '[':
			section, _, _ := strings.Cut(line, "]")
			name = ""
			out.WriteString(section + "]\n")
		case continued && name != "" && raw[0] != line[0]:
			if public, ok := f.keep(name, line); ok && kept {
				out.WriteString("    " + public + "\n")
			}
		default:
			end := strings.IndexAny(line, separators+" \t")
			if end < 0 {
				end = len(line)
			}
			value := strings.TrimLeft(line[end:], separators+" \t")
			lead := line[:len(line)-len(value)]
			name = strings.Trim(line[:end], `"`)
			value, _, _ = strings.Cut(value, " #")
			value, _, _ = strings.Cut(value, " ;")
			if value, kept = f.keep(name, value); kept {
				out.WriteString(lead + value + "\n")
			}
		}
	}
	return out.String()
}

// TOML is the Format of Cargo, uv, Poetry, Bun and mise.
func TOML(content string, f *filter) (string, error) {
	return filterDocument(content, f, toml.Unmarshal, toml.Marshal)
}

// YAML is the Format of Yarn 2 and conda.
func YAML(content string, f *filter) (string, error) {
	return filterDocument(content, f, yaml.Unmarshal, yaml.Marshal)
}

func filterDocument(content string, f *filter, decode func([]byte, any) error, encode func(any) ([]byte, error)) (string, error) {
	document := map[string]any{}
	if err := decode([]byte(content), &document); err != nil {
		return "", err
	}
	f.keepTree("", document)
	text, err := encode(document)
	return string(text), err
}

// keepTree is keep for a decoded value of any kind. It changes tables in place.
func (f *filter) keepTree(name string, value any) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		had := len(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// An address can be a key, too.
			public, ok := f.keepTree(strings.TrimPrefix(name+"."+key, "."), value[key])
			if value[key] = public; !ok || patterns().login.MatchString(key) {
				f.withheld = true
				delete(value, key)
			}
		}
		return value, len(value) > 0 || had == 0
	case []any:
		var items []any
		for _, item := range value {
			if public, ok := f.keepTree(name, item); ok {
				items = append(items, public)
			}
		}
		return items, len(items) > 0 || len(value) == 0
	case string:
		return f.keep(name, value)
	case bool, nil:
		return value, true
	}
	_, ok := f.keep(name, fmt.Sprint(value))
	return value, ok
}

// MavenXML is the Format of Maven's settings and toolchains. Attributes are left out, as
// neither needs any. So are servers, which are logins.
func MavenXML(content string, f *filter) (string, error) {
	decoder := xml.NewDecoder(strings.NewReader(content))
	decoder.CharsetReader = charset.NewReaderLabel
	var root element
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	if root.XMLName.Local == "" || !f.keepElement("", &root) {
		return "", nil
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	return string(text) + "\n", err
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (f *filter) keepElement(parent string, e *element) bool {
	name := strings.TrimPrefix(parent+"."+e.XMLName.Local, ".")
	e.XMLName.Space, e.Text = "", strings.TrimSpace(e.Text)
	if name == "settings.servers.server" {
		f.withheld = true
		return false
	}
	if len(e.Children) == 0 {
		var ok bool
		e.Text, ok = f.keep(name, e.Text)
		return ok
	}
	children := e.Children
	e.Text, e.Children = "", nil
	for _, child := range children {
		if f.keepElement(name, &child) {
			e.Children = append(e.Children, child)
		}
	}
	return true
}
