package redact

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isDotted(c byte) bool { return isWord(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isOpaque(c byte) bool { return isBase64(c) || isDotted(c) || c == '~' }

// forward returns where the run of accepted bytes that starts at i ends.
func forward(text string, i int, accept func(byte) bool) int {
	for i < len(text) && accept(text[i]) {
		i++
	}
	return i
}

// backward returns where the run of accepted bytes that ends at i starts.
func backward(text string, i int, accept func(byte) bool) int {
	for i > 0 && accept(text[i-1]) {
		i--
	}
	return i
}

func count(text string, accept func(byte) bool) (n int) {
	for i := range len(text) {
		if accept(text[i]) {
			n++
		}
	}
	return n
}

func all(text string, accept func(byte) bool) bool { return forward(text, 0, accept) == len(text) }

// startsWord also holds after an escape such as \n or %20, and after a colour code.
func startsWord(text string, i int) bool {
	switch {
	case i == 0 || !isAlnum(text[i-1]):
		return true
	case i < 3:
		return i == 2 && text[0] == '\\'
	}
	return text[i-2] == '\\' || text[i-3] == '%' || text[i-1] == 'm' && isDigit(text[i-2])
}

// looksRandom tells generated text from words and identifiers by how often the
// kind of character changes.
func looksRandom(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			changes++
		}
	}
	return changes*4 >= len(text)
}
