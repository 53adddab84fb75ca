package googletest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type predicate func(*message) bool

// search reads Gmail's search language, as far as words, phrases, from, to, subject, in, is,
// after in seconds, -, OR and brackets. Like Gmail it refuses nothing, and OR binds its neighbours.
type search struct{ tokens []string }

func parseSearch(text string) predicate {
	s := search{regexp.MustCompile(`[(){}-]|(?:"[^"]*"?|[^\s(){}"])+`).FindAllString(text, -1)}
	return s.group("")
}

func (s *search) take(token string) bool {
	next := len(s.tokens) > 0 && s.tokens[0] == token
	if next {
		s.tokens = s.tokens[1:]
	}
	return next
}

// group reads up to end. In braces one term must match, and elsewhere all.
func (s *search) group(end string) predicate {
	var terms []predicate
	for len(s.tokens) > 0 && !s.take(end) {
		either := []predicate{s.term()}
		for s.take("OR") {
			either = append(either, s.term())
		}
		terms = append(terms, anyOf(either))
	}
	if end == "}" {
		return anyOf(terms)
	}
	return func(m *message) bool { return !slices.ContainsFunc(terms, func(p predicate) bool { return !p(m) }) }
}

func anyOf(terms []predicate) predicate {
	return func(m *message) bool { return slices.ContainsFunc(terms, func(p predicate) bool { return p(m) }) }
}

func (s *search) term() predicate {
	switch {
	case len(s.tokens) == 0, s.take(")"), s.take("}"), s.take("OR"):
		return func(*message) bool { return true }
	case s.take("("):
		return s.group(")")
	case s.take("{"):
		return s.group("}")
	case s.take("-"):
		negated := s.term()
		return func(m *message) bool { return !negated(m) }
	}
	word := strings.ToLower(strings.ReplaceAll(s.tokens[0], `"`, ""))
	s.tokens = s.tokens[1:]
	operator, value, _ := strings.Cut(word, ":")
	return func(m *message) bool {
		switch operator {
		case "from", "to", "cc", "subject":
			return strings.Contains(strings.ToLower(m.header.Get(operator)), value)
		case "in", "is", "label":
			return m.has(strings.ToUpper(strings.Replace(value, "drafts", "draft", 1)))
		case "after":
			seconds, err := strconv.ParseInt(value, 10, 64)
			return err == nil && m.time.Unix() > seconds
		}
		return strings.Contains(strings.ToLower(m.header.Get("From")+" "+m.header.Get("Subject")+" "+m.text), word)
	}
}
