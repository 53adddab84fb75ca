package redact

import "strings"

// maxName is how far before its operator a name is looked for.
const maxName = 128

// strength is how surely a name stands for a secret.
type strength int

const (
	ordinary strength = iota
	// vague names, such as STRIPE_KEY, stand for a secret only if the value is long and generated.
	vague
	// weak names are common in other senses, as a parser's token is.
	weak
	strong
)

// nameBefore returns the name that text ends in, past quotes and a string type.
func nameBefore(text string) string {
	end := backward(text, len(text), func(c byte) bool { return isBlank(c) || isQuote(c) || c == ']' || c == '\\' || c == '?' || c == '|' })
	start := backward(text, end, isWord)
	if end < len(text) && isQuote(text[end]) && (strings.HasSuffix(text[:start], "/") || strings.HasSuffix(text[:start], "::")) {
		return "" // a package, as in "@inquirer/password", a route or a type
	}
	if name := text[start:end]; name != "string" && name != "String" && name != "str" {
		return name
	}
	end = backward(text, start, func(c byte) bool { return isBlank(c) || c == ':' || c == '&' })
	if inner := text[backward(text, end, isWord):end]; inner != "" {
		return inner
	}
	return text[start:forward(text, start, isWord)]
}

// lastWord splits a name in any of the usual styles before its last word.
func lastWord(name string) (rest, word string) {
	end := backward(name, len(name), func(c byte) bool { return !isLetter(c) })
	start := backward(name, end, isLower)
	if start == end {
		start = backward(name, end, isUpper)
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return name[:start], name[start:end]
}

// lowerCased returns a word in lower case, in room, or nothing if it does not fit.
func lowerCased(word string, room *[24]byte) []byte {
	if len(word) > len(room) {
		return nil
	}
	for i := range len(word) {
		room[i] = word[i] | 0x20
	}
	return room[:len(word)]
}

func rankName(name string) strength {
	if len(name) < 3 {
		return ordinary
	}
	var room [24]byte
	rest, word := lastWord(name)
	switch string(lowerCased(word, &room)) {
	case "prod", "production", "staging", "stage", "dev", "live", "test", "old", "new", "base", "hex", "b", "primary", "secondary":
		return rankName(rest)
	case "pass", "pwd", "pw", "psk":
		return strong
	case "salt", "pepper", "pat", "sessionid", "cookie":
		return vague
	case "sig":
		if rest == "" {
			return vague
		}
	case "credential", "credentials":
		return weak
	case "auth":
		if len(rest) <= 1 {
			return weak
		}
		return vague
	case "data":
		if endsIn(name, "clientkeydata") {
			return weak
		}
	case "key":
		return rankKey(rest)
	}
	return rankCompound(name[:len(rest)+len(word)])
}

// rankCompound also knows names without a break between their words, such as PGPASSWORD.
func rankCompound(name string) strength {
	if name == "" {
		return ordinary
	}
	switch name[len(name)-1] | 0x20 {
	case 'd', 'e', 't':
		if endsIn(name, "password", "passwd", "passphrase", "secret") {
			return strong
		}
	case 'y':
		if endsIn(name, "key") {
			if rank := rankKey(name[:len(name)-len("key")]); rank > vague {
				return rank
			}
		}
	case 'n':
		if endsIn(name, "accesstoken", "authtoken", "apitoken", "refreshtoken", "bottoken") {
			return strong
		}
		if endsIn(name, "token") && !endsIn(name[:len(name)-len("token")], "next", "page", "pagination", "continuation", "starting", "forward", "backward",
			"sequence", "request", "client", "change", "update", "creation", "lock", "sync", "idempotency", "publickey") {
			return weak
		}
	}
	return ordinary
}

// rankKey ranks a name that ends in "key" by what comes before that.
func rankKey(kind string) strength {
	switch {
	case endsIn(kind, "api", "secret", "access", "account", "auth", "master"):
		return strong
	case endsIn(kind, "private", "signing", "encryption", "license", "app"):
		return weak
	case count(kind, isLetter) == 0:
		return ordinary
	case endsIn(kind, "public", "pub", "publishable", "site", "host", "gpg", "pgp", "verify", "verification", "cache", "sort", "partition", "row", "range", "hash", "foreign",
		"idempotency", "object", "s3", "index", "map", "unique", "registry", "websocket", "kms", "ssh", "translation", "component"):
		return ordinary
	}
	return vague
}

// endsIn compares without regard to case, _ or -.
func endsIn(name string, words ...string) bool {
	for _, word := range words {
		i, j := len(name)-1, len(word)-1
		for ; i >= 0 && j >= 0; i-- {
			if name[i]|0x20 == word[j] {
				j--
			} else if name[i] != '_' && name[i] != '-' {
				break
			}
		}
		if j < 0 {
			return true
		}
	}
	return false
}
