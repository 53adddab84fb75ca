package mailbox

import (
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"ambit/internal/connect"
)

// maxRecipients bounds the addresses of one mail, and the guests that one call invites.
const maxRecipients = 100

// People are addresses that are safe to show and to put in a header.
type People []mail.Address

// ParsePeople reads one argument. Each entry may be a list itself.
func ParsePeople(argument string, entries []string) (all People, _ error) {
	for i, entry := range entries {
		found, ok := peopleIn(strings.TrimPrefix(strings.Trim(entry, " \t\r\n,;"), "mailto:"))
		if !ok {
			return nil, fmt.Errorf("entry %d of %s is not a mail address. Write each as ana@example.com or Ana <ana@example.com>", i+1, argument)
		}
		if all = append(all, found...); len(all) > maxRecipients {
			return nil, fmt.Errorf("%s is over the limit of %d addresses", argument, maxRecipients)
		}
	}
	return all.Without(nil), nil
}

// peopleIn reads a list as a header has it, which may be empty.
func peopleIn(list string) (all People, ok bool) {
	if strings.TrimSpace(list) == "" {
		return nil, true
	}
	parsed, err := (&mail.AddressParser{WordDecoder: wordDecoder()}).ParseList(list)
	if err != nil {
		return nil, false
	}
	for _, person := range parsed {
		local, domain, _ := strings.Cut(person.Address, "@")
		// In ASCII, a domain cannot pass for one that looks like it.
		domain, err := idna.Lookup.ToASCII(domain)
		address := local + "@" + domain
		if err != nil || !connect.MadeOf(local, ".!#$%&'*+-/=?^_`{|}~") || !connect.MadeOf(domain, ".-") || len(address) > 254 {
			return nil, false
		}
		all = append(all, mail.Address{Name: plainName(person.Name), Address: address})
	}
	return all, true
}

// plainName drops a name that could pass for an address, or that a mail program would decode into one.
func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, connect.OneLine(name))
	if strings.ContainsAny(name, `@＠<>"\`) || strings.Contains(name, "=?") {
		return ""
	}
	return connect.Line(name, 80)
}

// Without returns each person once, and none of the others.
func (p People) Without(others People) (rest People) {
	seen := map[string]bool{}
	for i, person := range slices.Concat(others, p) {
		key := strings.ToLower(person.Address)
		if !seen[key] && i >= len(others) {
			rest = append(rest, person)
		}
		seen[key] = true
	}
	return rest
}

// Addresses leaves out the names.
func (p People) Addresses() (addresses []string) {
	for _, person := range p {
		addresses = append(addresses, person.Address)
	}
	return addresses
}

// shown is for the user.
func (p People) shown() string {
	shown := p.Addresses()
	for i, person := range p {
		if strings.Contains(person.Name, ",") {
			person.Name = `"` + person.Name + `"`
		}
		if person.Name != "" {
			shown[i] = person.Name + " <" + person.Address + ">"
		}
	}
	return strings.Join(shown, ", ")
}

// encoded is for a header.
func (p People) encoded() string {
	var encoded []string
	for _, person := range p {
		encoded = append(encoded, person.String())
	}
	return strings.Join(encoded, ", ")
}
