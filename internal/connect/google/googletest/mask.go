package googletest

import "strings"

// Mask is the fields parameter: the names to keep, each with the Mask of what is in it, or nil for all.
type Mask map[string]Mask

// ParseMask reads a text such as "nextPageToken,files(id,name)".
func ParseMask(text string) Mask {
	mask, _ := parseMask(text)
	return mask
}

func parseMask(text string) (mask Mask, rest string) {
	mask = Mask{}
	for text != "" && text[0] != ')' {
		end := strings.IndexAny(text+",", ",()")
		name := text[:end]
		if mask[name], text = nil, text[end:]; strings.HasPrefix(text, "(") {
			mask[name], text = parseMask(text[1:])
		}
		text = strings.TrimPrefix(text, ",")
	}
	return mask, strings.TrimPrefix(text, ")")
}

// keep removes from a decoded value what the mask does not name.
func (m Mask) keep(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.keep(item)
		}
	case object:
		for name, member := range value {
			if inner, kept := m[name]; kept {
				inner.keep(member)
			} else if m != nil {
				delete(value, name)
			}
		}
	}
	return value
}
