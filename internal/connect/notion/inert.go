package notion

import (
	"errors"
	"regexp"
	"strings"
)

// inert returns Markdown that Notion takes as formatted text and links, and as nothing else.
//
// In Notion's dialect an image is fetched from wherever it points, and tags embed files, mention
// people and move pages. So what could begin one is escaped. Code cannot be escaped, so it is
// written in the one form that every reader takes for code: a fence at the margin, or a plain span.
func inert(markdown string) (string, error) {
	var (
		out     []string
		inline  = newEscaper()
		opening = regexp.MustCompile("^([ \t]*)(?:(```+)([^`]*)|(~~~+)(.*))$")
		lines   = strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Trim(markdown, "\r\n")), "\n")
	)
	for i := 0; i < len(lines); i++ {
		fence := opening.FindStringSubmatch(lines[i])
		if fence == nil {
			out = append(out, inline.line(lines[i]))
			continue
		}
		var code []string
		for i++; i < len(lines) && !closes(lines[i], fence[2]+fence[4]); i++ {
			code = append(code, strings.TrimPrefix(lines[i], fence[1]))
		}
		block, err := fenced(inline.language.FindString(strings.TrimSpace(fence[3]+fence[5])), strings.Join(code, "\n"))
		if err != nil {
			return "", err
		}
		out = append(out, block)
	}
	return strings.Join(out, "\n"), nil
}

func closes(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

func fenced(language, code string) (string, error) {
	if strings.Contains(code, "```") {
		return "", errors.New("a code block holds ``` itself, at which Notion might end it and take the rest for tags and images. Write it without")
	}
	return "```" + language + "\n" + code + "\n```", nil
}

// escaper holds the patterns for text outside of code blocks.
type escaper struct{ language, marker, token, harmless *regexp.Regexp }

func newEscaper() escaper {
	return escaper{
		language: regexp.MustCompile(`^[\w+#.-]+`),
		marker:   regexp.MustCompile(`^[ \t>]*(?:[-*+] \[[ xX]\] )?`),
		// In turn: an escape, a code span, a link or image (labelled with text, or with a name as code), and what has a meaning by itself.
		token: regexp.MustCompile("\\\\[[:punct:]]|`[^`]+`|!?\\[(?:[^][`\\\\]*|`[\\w ./()-]+`)\\]\\((?:https?://|mailto:)[^][\\s()<>{}`$\\\\]+\\)|~~~+|[][<>{}$`\\\\]"),
		// Types such as List<T>, and comparisons. A tag that points somewhere has an attribute.
		harmless: regexp.MustCompile(`<[\w ,.*?\[\]]*>|<[\s=\d-]`),
	}
}

func (e escaper) line(line string) string {
	marker := e.marker.FindString(line)
	text, end := line[len(marker):], 0
	var out strings.Builder
	for _, at := range e.token.FindAllStringIndex(text, -1) {
		out.WriteString(text[end:at[0]])
		token, before := text[at[0]:at[1]], out.String()
		switch end = at[1]; {
		case len(token) == 2 && token[0] == '\\':
		case len(token) > 1 && token[0] == '`' && !strings.HasSuffix(before, "`") && e.plain(token):
		case len(token) > 1 && token[0] == '[' && !strings.HasSuffix(before, "!"):
			label, target, _ := strings.Cut(token[1:], "]")
			if !strings.HasPrefix(label, "`") {
				token = "[" + escape(label) + "]" + target
			}
		default:
			token = escape(token)
		}
		out.WriteString(token)
	}
	return marker + out.String() + text[end:]
}

// plain says whether a code span would do nothing even where it is not taken for one.
func (e escaper) plain(span string) bool {
	return !strings.Contains(span, "![") && !strings.Contains(span, "$$") && !strings.HasSuffix(span, "\\`") &&
		!strings.Contains(e.harmless.ReplaceAllString(span, ""), "<")
}

func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`~$[]<>{}", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
