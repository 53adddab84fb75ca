package redact

import (
	"encoding/base64"
	"strings"
)

// token is a kind of credential that begins with a keyword.
type token struct {
	// prefixes lists the keywords, parted by |.
	prefixes string
	body     func(byte) bool
	minBody  int
	// plausible, if set, rejects a body that is ordinary text.
	plausible func(body string) bool
	// public says that the keyword is not part of the secret.
	public bool
	// find, if set, takes the place of all that. It is given where the keyword begins, which may be inside a word.
	find func(text string, start int) Span
}

// tokenIndex lists tokens, with one keyword each, by their first byte.
type tokenIndex [0x80][]token

func indexTokens() (index tokenIndex) {
	upperOrDigit := func(c byte) bool { return isUpper(c) || isDigit(c) }
	for _, kind := range []token{
		{prefixes: "sk-ant-|sk-proj-|sk-or-|sk-svcacct-|sk-admin-|glpat-|glrt-|gldt-|GOCSPX-|pypi-AgE|dckr_pat_|github_pat_|ambit_wh_", body: isWord, minBody: 16},
		{prefixes: "sk-", body: isWord, minBody: 20, plausible: looksGenerated},
		{prefixes: "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", body: isAlnum, minBody: 16},
		{prefixes: "ghp_|gho_|ghu_|ghs_|ghr_", body: isAlnum, minBody: 20},
		{prefixes: "hf_|gsk_|npm_|ntn_|secret_|xai-|pplx-|r8_|dop_v1_|shpat_|shpss_|lin_api_|sbp_|dapi", body: isAlnum, minBody: 30, plausible: looksGenerated},
		{prefixes: "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxe-|xapp-|tvly-|nvapi-|hvs.|ya29.", body: isWord, minBody: 16, plausible: looksGenerated},
		{prefixes: "AKIA|ASIA", body: upperOrDigit, minBody: 16, plausible: func(body string) bool { return len(body) == 16 }},
		{prefixes: "AIza", body: isWord, minBody: 30},
		{prefixes: "SG.", body: isDotted, minBody: 60, plausible: looksGenerated},
		{prefixes: "AGE-SECRET-KEY-1", body: upperOrDigit, minBody: 50},
		// The base64 of how Docker's file of logins begins.
		{prefixes: "eyJhdXRocyI6|ewoJImF1dGhz|ewogICJhdXRocyI6", body: isBase64, minBody: 30},
		{prefixes: "eyJ", body: isDotted, minBody: 30, plausible: func(body string) bool { return strings.Count(body, ".") >= 2 }},
		// The base64 of the usual BEGIN lines of private keys.
		{prefixes: "LS0tLS1CRUdJTiBQUklWQVRF|LS0tLS1CRUdJTiBSU0EgUFJJ|LS0tLS1CRUdJTiBFQyBQUklW|LS0tLS1CRUdJTiBPUEVOU1NI", body: isBase64, minBody: 40},
		{prefixes: "Bearer |BEARER |ApiKey |SSWS ", body: isOpaque, minBody: 16, plausible: generated, public: true},
		{prefixes: "Basic |basic |BASIC ", body: isBase64, minBody: 8, plausible: isLogin, public: true},
		{prefixes: "bearer |Authorization: token |Authorization: Token |Authorization: Bot |Authorization: ", body: isOpaque, minBody: 16, plausible: generated, public: true},
		{prefixes: "ssword |SSWORD |sswd |pass |-token |-secret |-key |_TOKEN |_SECRET |_KEY ", find: spacedSecret},
		{prefixes: "-u |--user ", find: func(text string, start int) Span {
			return loginSecret(text, start+strings.IndexByte(text[start:], ' ')+1)
		}},
		{prefixes: " -p ", find: optionPassword(len(" -p "), "sshpass", " login ", "mongosh", "mongodump")},
		{prefixes: " -p", find: optionPassword(len(" -p"), "mysql", "mariadb")},
		{prefixes: " -a ", find: optionPassword(len(" -a "), "redis-cli")},
		{prefixes: "IDENTIFIED BY |identified by ", find: func(text string, start int) Span {
			return valueAt(text, start+len("identified by "), "password", strong, spaced)
		}},
		{prefixes: "hooks.slack.com/services/|discord.com/api/webhooks/", body: isOpaque, minBody: 30, public: true},
	} {
		for prefix := range strings.SplitSeq(kind.prefixes, "|") {
			one := kind
			one.prefixes = prefix
			index[prefix[0]] = append(index[prefix[0]], one)
		}
	}
	return index
}

// looksGenerated rejects names such as sk-ssh-ed25519-cert-v01 and YOUR_TOKEN_GOES_HERE.
func looksGenerated(body string) bool {
	longest := 0
	for i := 0; i < len(body); i++ {
		end := forward(body, i, isAlnum)
		longest, i = max(longest, end-i), end
	}
	return longest >= 10 && count(body, isDigit) > 0 || longest >= 24 || looksRandom(body)
}

// isLogin reports whether text is the base64 of user:password, or a key that some services take instead.
func isLogin(text string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	printable := err == nil && all(string(decoded), func(c byte) bool { return ' ' <= c && c < 0x7f })
	return printable && strings.Contains(string(decoded), ":") || len(text) >= 24 && looksRandom(text)
}

func tokenAt(text string, start int, kinds []token) Span {
	for i := range kinds {
		kind := &kinds[i]
		if !strings.HasPrefix(text[start:], kind.prefixes) {
			continue
		}
		if kind.find != nil {
			return kind.find(text, start)
		}
		if !startsWord(text, start) {
			continue
		}
		from := start + len(kind.prefixes)
		// A look at the start is enough to refuse, which keeps the pass linear.
		body := text[from:forward(text[:min(len(text), from+maxValue)], from, kind.body)]
		if len(body) < kind.minBody || kind.plausible != nil && !kind.plausible(body) {
			continue
		}
		if kind.public {
			start = from
		}
		end := forward(text, from, kind.body)
		return Span{Start: start, End: backward(text, end, func(c byte) bool { return c == '.' })}
	}
	return Span{}
}

// urlPassword finds the password, or the token that stands for a user, of the URL whose authority begins at start.
func urlPassword(text string, start int) Span {
	authority := text[start:forward(text, start, func(c byte) bool {
		return c > ' ' && !isQuote(c) && !strings.ContainsRune(`/?#\<>,`, rune(c))
	})]
	colon, at := strings.IndexByte(authority, ':'), strings.LastIndexByte(authority, '@')
	if at < 0 {
		return Span{}
	}
	if colon < 0 || at < colon {
		colon = at
	}
	if user := authority[:colon]; len(user) >= 16 && !isReference(user) && generated(user) {
		return Span{Start: start, End: start + at}
	}
	password := authority[min(colon+1, at):at]
	if len(password) < 4 || isReference(password) || strings.EqualFold(password, "pass") {
		return Span{}
	}
	return Span{Start: start + colon + 1, End: start + at}
}
