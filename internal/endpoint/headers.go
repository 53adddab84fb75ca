package endpoint

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/provider"
)

// ParseHeaders reads lines such as "Name: value", and skips blank ones. A header
// with an empty value stands for the removal of that header.
func ParseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, separated := strings.Cut(line, ":")
		if !separated {
			return nil, BadChoice(msg.New("endpoint.header_colon", "a header is written as 'Name: value', with a colon"))
		}
		name, value, err := provider.CheckHeader(name, value)
		if err != nil {
			return nil, ChoiceError{err}
		}
		if _, twice := header[name]; twice {
			return nil, BadChoice(msg.New("endpoint.header_twice", "the header {name} is given twice. Give it once, with commas between its values", name))
		}
		header.Set(name, value)
	}
	return header, nil
}

// overlay puts changes, as ParseHeaders gives them, on header.
func overlay(header, changes http.Header) {
	maps.Copy(header, changes)
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
}

// HoldsKey reports whether the user has put a key into a header by hand.
func HoldsKey(header http.Header) bool {
	return slices.ContainsFunc([]string{"Authorization", "Api-Key", "X-Api-Key", "X-Goog-Api-Key"}, func(name string) bool { return header.Get(name) != "" })
}

// headerVariable is a vendor's variable for one header or, without a header's name, for several, one on each line.
type headerVariable struct{ vendor, name, header string }

func headerVariables() []headerVariable {
	return []headerVariable{
		{"anthropic", "ANTHROPIC_WORKSPACE_ID", "Anthropic-Workspace-Id"},
		{"anthropic", "ANTHROPIC_CUSTOM_HEADERS", ""},
		{"openai", "OPENAI_ORG_ID", "OpenAI-Organization"},
		{"openai", "OPENAI_PROJECT_ID", "OpenAI-Project"},
		{"openai", "OPENAI_CUSTOM_HEADERS", ""},
	}
}

func (r Registry) readHeaders(variable headerVariable) (http.Header, error) {
	value := r.getenv(variable.name)
	lines := strings.Split(value, "\n")
	if value != "" && variable.header != "" {
		lines = []string{variable.header + ": " + value}
	}
	header, err := ParseHeaders(lines)
	if err != nil {
		return nil, msg.New("error.about", "{name}: {cause}", variable.name, err)
	}
	return header, nil
}

// vendorHeaders returns the headers that the environment holds for a vendor.
func (r Registry) vendorHeaders(vendor string) (http.Header, error) {
	header := http.Header{}
	for _, variable := range headerVariables() {
		if variable.vendor != vendor {
			continue
		}
		more, err := r.readHeaders(variable)
		if err != nil {
			return nil, err
		}
		overlay(header, more)
	}
	return header, nil
}
