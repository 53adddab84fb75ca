package dotenv

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/redact"
)

const (
	// publishedPrefixes begin the names that frameworks put into what they ship.
	publishedPrefixes = "VITE_ NEXT_PUBLIC_ NUXT_PUBLIC_ EXPO_PUBLIC_ PLASMO_PUBLIC_ PUBLIC_ REACT_APP_ VUE_APP_ GATSBY_ NG_APP_ STORYBOOK_ REDWOOD_ENV_"
	booleans          = "true false yes no on off null none"
	// settingWords are the usual names of environments, log levels, encodings and drivers.
	settingWords = "development dev local test testing staging production prod trace debug info warn warning error fatal silent " +
		"json text utf-8 utf8 utc en http https smtp sqlite mysql pgsql postgres postgresql redis file sync log stack database"
	secretWords = "password passwd passphrase passcode pass pwd pw pin secret key apikey token otp code salt seed cvv cvc credential credentials"
	// measureWords make a name such as TOKEN_TTL that of a setting.
	measureWords = "ttl length len min max size limit port rounds cost days hours minutes seconds ms timeout expiry expire expires expiration lifetime attempts driver"
	timeZone     = `[A-Z][a-z]+(/[A-Z][A-Za-z_]+){1,2}`
	locale       = `[a-z]{2}([-_][A-Z]{2})?(\.UTF-8)?`
	// maxDigits allows for any port, and maxMeasureDigits for a day in milliseconds.
	maxDigits, maxMeasureDigits = 5, 8
)

// Public reports whether an entry's name and value show that it is no secret.
func (e Entry) Public() bool {
	value, words := e.Value(), strings.FieldsFunc(strings.ToLower(e.Name), func(r rune) bool { return r < 'a' || r > 'z' })
	named := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
	}
	switch {
	case e.Name == "":
		return false
	case value == "" || among(strings.ToLower(value), booleans) || isVariable(value):
		return true
	case e.published():
		return true
	case (named(secretWords) || namesPassword(e.Name)) && !named(measureWords):
		return false
	}
	if named(measureWords) && isNumber(value, maxMeasureDigits) || len(words) > 0 && fitsName(words[len(words)-1], value) {
		return true
	}
	return isNumber(value, maxDigits) || among(strings.ToLower(value), settingWords) || isLoopback(value)
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func namesPassword(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"SECRET", "PASSW", "PRIVATE", "SERVICE_ROLE"}, func(word string) bool { return strings.Contains(name, word) })
}

// published leaves out what people put under such a prefix by mistake.
func (e Entry) published() bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(e.Name, prefix) }
	if !slices.ContainsFunc(strings.Fields(publishedPrefixes), hasPrefix) || namesPassword(e.Name) {
		return false
	}
	// A quote that is left open, or a second assignment, would bring other values along.
	value := e.Value()
	if strings.Contains(value, "\n") || value == e.Raw && strings.Contains(value, "=") && strings.ContainsAny(value, " \t;") {
		return false
	}
	// Supabase's and Firebase's keys for browsers look like credentials.
	return strings.HasPrefix(value, "eyJ") || strings.HasPrefix(value, "AIza") || len(redact.New(nil).Find(value)) == 0
}

// isVariable reports whether a value only repeats another variable.
func isVariable(value string) bool {
	name, opens := strings.CutPrefix(value, "${")
	name, closes := strings.CutSuffix(name, "}")
	return opens && closes && isName(name)
}

// fitsName reports whether a value has the form that the last word of its name calls for: a time zone,
// a locale, a cloud's region, or a host without a domain, such as a container's.
func fitsName(word, value string) bool {
	form, known := map[string]string{
		"tz": timeZone, "timezone": timeZone, "lang": locale, "locale": locale, "region": `[a-z]{2,9}(-[a-z]{4,9}){1,2}-?\d`, "host": `[a-z]{1,12}([-_][a-z]{1,12})?`,
	}[word]
	return known && regexp.MustCompile(`^(?:`+form+`)$`).MatchString(value)
}

// isNumber allows a fraction, and a unit as in 30s.
func isNumber(value string, maxDigits int) bool {
	value = strings.TrimPrefix(strings.ToLower(value), "-")
	unit := strings.TrimLeft(value, "0123456789.")
	digits := len(value) - len(unit)
	return digits > 0 && digits <= maxDigits && (unit == "" || among(unit, "ms s m h d k kb mb gb"))
}

// isLoopback reports whether a value is this machine's address, or a URL on it that has no room for a credential.
func isLoopback(value string) bool {
	if !strings.Contains(value, "://") {
		value = "//" + value
	}
	address, err := url.Parse(strings.TrimPrefix(value, "jdbc:"))
	if err != nil || address.User != nil || address.RawQuery != "" || address.Fragment != "" || len(address.Port()) > maxDigits {
		return false
	}
	for part := range strings.SplitSeq(address.Path, "/") {
		if word := strings.TrimRight(part, "0123456789"); len(part) > 24 || len(part) > len(word)+2 || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz_-.") != "" {
			return false
		}
	}
	ip, _ := netip.ParseAddr(address.Hostname()) // a name is neither of these
	return address.Hostname() == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}
