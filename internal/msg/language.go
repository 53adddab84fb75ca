package msg

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// Language is one in which messages can be shown. The zero value is English.
type Language string

// The values of Language.
const (
	English Language = ""
	Korean  Language = "ko"
)

//go:embed messages.ko.json
var koreanJSON []byte

var korean = sync.OnceValue(func() (texts map[string]string) {
	_ = json.Unmarshal(koreanJSON, &texts) // a test reads the same file
	return texts
})

// LanguageOf returns the language that AMBIT_LANG, or else the locale, asks for.
func LanguageOf(getenv func(string) string) Language {
	if strings.HasPrefix(cmp.Or(getenv("AMBIT_LANG"), getenv("LC_ALL"), getenv("LC_MESSAGES"), getenv("LANG")), string(Korean)) {
		return Korean
	}
	return English
}

// Text returns a message in the language. Text without a code stays as it is.
func (l Language) Text(m *Message) string {
	if l == English || m == nil || m.Code == "" {
		return m.Error()
	}
	if m.Code == "joined" {
		return strings.Join(l.items(m.Params["items"]), fmt.Sprint(m.Params["separator"]))
	}
	text, found := korean()[m.Code]
	if !found {
		return m.Text
	}
	var filled strings.Builder
	end := 0
	for place := range Placeholders(text) {
		filled.WriteString(text[end:place.start])
		filled.WriteString(strings.Join(l.items(m.Params[place.Name]), ", "))
		end = place.end
	}
	return filled.String() + text[end:]
}

// items returns the texts of a parameter. It also takes the maps and lists that messages are once they have been read from JSON.
func (l Language) items(value any) (texts []string) {
	switch value := value.(type) {
	case nil:
	case *Message:
		texts = append(texts, l.Text(value))
	case map[string]any:
		var m Message
		m.Code, _ = value["code"].(string)
		m.Params, _ = value["params"].(map[string]any)
		m.Text, _ = value["text"].(string)
		texts = append(texts, l.Text(&m))
	case []*Message:
		for _, item := range value {
			texts = append(texts, l.Text(item))
		}
	case []any:
		for _, item := range value {
			texts = append(texts, l.items(item)...)
		}
	case float64:
		texts = append(texts, fmt.Sprintf("%.0f", value)) // only whole numbers are stored as numbers
	default:
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}
