package redact

import "strings"

// outline describes a value by its runs of letters and of digits.
type outline struct {
	// words counts the runs of letters that could be words, and odd the letters in the other runs.
	words, odd, letters int
	// numbers counts the runs of digits, and longest is the length of the longest.
	numbers, longest int
}

func outlineOf(value string) (o outline) {
	for i := 0; i < len(value); {
		end := i + 1
		switch c := value[i]; {
		case isDigit(c):
			end = forward(value, i, isDigit)
			o.numbers, o.longest = o.numbers+1, max(o.longest, end-i)
		case isLetter(c):
			if end = forward(value, i+1, isLower); isUpper(c) && end == i+1 {
				end = forward(value, i, isUpper)
				if end-i > 1 && end < len(value) && isLower(value[end]) {
					end-- // that capital begins the next word
				}
			}
			whole := (i == 0 || !isAlnum(value[i-1])) && (end == len(value) || !isAlnum(value[end]))
			if o.letters += end - i; couldBeWord(value[i:end]) || whole && end-i <= 4 {
				o.words++
			} else {
				o.odd += end - i
			}
		}
		i = end
	}
	return o
}

// couldBeWord asks for some vowels, and no long run without one.
func couldBeWord(letters string) bool {
	vowels, run := 0, 0
	for i := range len(letters) {
		if run++; strings.IndexByte("aeiouy", letters[i]|0x20) >= 0 {
			vowels, run = vowels+1, 0
		}
		if run > 5 {
			return false
		}
	}
	return len(letters) >= 3 && vowels*6 >= len(letters)
}

// generated tells text that a program drew at random from words and identifiers.
func generated(value string) bool {
	o := outlineOf(value)
	if o.letters < 2 {
		return false
	}
	// The more often the kind of character changes, the fewer odd letters it takes.
	switch {
	case o.numbers >= 4:
		return o.odd*8 >= o.letters
	case looksRandom(value):
		return o.odd >= 4 && (o.odd*5 >= o.letters || o.numbers >= 2)
	}
	return o.odd >= 4 && o.odd*5 >= o.letters*2
}

// isSecret judges a value that is given to a name of the given rank.
func isSecret(value, name string, rank strength) bool {
	if len(value) < 6 || isReference(value) || isVersion(value) || !all(value, func(c byte) bool { return ' ' < c && c < 0x7f }) {
		return false
	}
	switch rank {
	case vague:
		return len(value) >= 20 && all(strings.TrimPrefix(value, "base64:"), isOpaque) && generated(value) && !strings.HasSuffix(value, "Key")
	case weak:
		return len(value) >= 12 && !strings.ContainsAny(value, `\#`) && !isPath(value) && (generated(value) || all(value, isAlnum) && count(value, isDigit) >= 6)
	}
	encoded := len(value) >= 32 && all(value, isBase64) && count(value, isDigit) > 0 && count(value, isUpper) >= 8
	return encoded || len(value) >= 8 && generated(value) || thoughtUp(value, name)
}

// thoughtUp tells the passwords that people think up from labels, and from the names of fields, messages and resources.
func thoughtUp(value, name string) bool {
	o := outlineOf(value)
	hasSymbol := strings.ContainsAny(strings.TrimRight(value, "!*?:"), "!@#$%^&*")
	switch {
	case strings.ContainsAny(value, `/\`) || o.numbers == 0 && strings.ContainsAny(value, ".:()[]{}<>|+`"):
		return false // a path, a qualified name or code
	case o.longest < 3 && strings.Contains(value, ".") && all(value, isDotted):
		return false
	case o.words > 1 && mentionsSecret(value) && !hasSymbol && o.longest < 3:
		return false
	case o.words > 1 && endsIn(name, "secret") && all(value, isWord) && o.longest < 3:
		return false // Kubernetes and its like name their secrets so
	case o.numbers > 0 || hasSymbol:
		return true
	}
	passphrase := all(value, func(c byte) bool { return isLower(c) || c == '-' }) && !endsIn(name, "secretkey")
	return passphrase && (o.words >= 3 && len(value) >= 16 || len(value) >= 20)
}

func mentionsSecret(value string) bool {
	return containsAny(strings.ToLower(value), "passw", "secret", "token", "-key", "_key", "apikey", "cred", "auth", "hash") || strings.Contains(value, "Key")
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func isPath(value string) bool {
	return strings.Contains(value, "/") && strings.Contains(value, ".") && !looksRandom(value)
}

// isVersion also holds for a range, such as ^4.0.10 or >=1.2.
func isVersion(value string) bool {
	value = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(value, "npm:"), "workspace:"), "^~<>=v")
	dot := forward(value, 0, isDigit)
	return dot > 0 && dot <= 4 && dot+1 < len(value) && value[dot] == '.' && (isDigit(value[dot+1]) || value[dot+1] == 'x') && !generated(value)
}

// isReference reports whether a value refers to a secret, or marks where one goes.
func isReference(value string) bool {
	if strings.ContainsRune("<[{(", rune(value[0])) || strings.Count(value, value[:1]) == len(value) {
		return true
	}
	if strings.ContainsRune("$%/~.", rune(value[0])) && !generated(value) {
		return true
	}
	lower := strings.ToLower(value)
	return lower == "password" || lower == "secret" || containsAny(lower,
		"${", "$(", "&lt;", "{{", "#{", "://", "arn:", "urn:", "...", "***", "xxxxx", "redacted", "changeme", "change-me", "change_me", "changethis", "replace-me", "replace_me", "placeholder", "your-", "your_")
}
