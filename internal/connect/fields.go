package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/msg"
	"ambit/internal/store"
)

// maxValueBytes bounds a field's value.
const maxValueBytes = 16 << 10

// Methods returns the ways in which a service can be signed in to now, the best first.
func (m *Manager) Methods(ctx context.Context, service Service) []Method {
	if service.OAuth == nil || m.config.Relay(ctx) == nil {
		return service.Methods
	}
	return slices.Concat([]Method{relayMethod()}, service.Methods)
}

func relayMethod() Method {
	return Method{Name: string(Relayed), Flow: Relayed, Title: Localized{"Sign in with your team's app", "팀의 앱으로 로그인"}}
}

// MethodOf returns the way in which a connection was made.
func (s Service) MethodOf(c store.Connection) Method {
	if i := slices.IndexFunc(s.Methods, func(method Method) bool { return method.Name == c.Method }); i >= 0 {
		return s.Methods[i]
	}
	return relayMethod()
}

// FieldsOf returns all that is asked for with a method.
func (s Service) FieldsOf(method Method) []Field { return slices.Concat(method.Fields, s.Fields) }

// Guide returns a method's set-up steps, fitted to the values given so far.
func (s Service) Guide(method Method, given Values, readOnly bool) []SetupStep {
	if method.Steps == nil {
		return nil
	}
	values := Values{}
	for _, field := range s.FieldsOf(method) {
		if !field.Secret {
			values[field.Name] = cmp.Or(tidy(given[field.Name]), field.Default)
		}
	}
	return method.Steps(values, readOnly)
}

// tidy drops what comes along when a value is copied from a page or a .env file.
func tidy(value string) string {
	value = strings.TrimFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], "\"'`") {
		return strings.TrimSpace(value[1 : len(value)-1])
	}
	return value
}

// mergeValues lays what the user gave over the values so far, and checks the outcome. An empty value clears an optional field.
func (s Service) mergeValues(method Method, values, given Values, fresh bool) error {
	fields := s.FieldsOf(method)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(fields, func(field Field) bool { return field.Name == name })
		switch value := tidy(given[name]); {
		case i < 0:
			return msg.New("connect.unknown_setting", "{service} has no setting {name:.40q} with the method {method}; it has {settings}", s.Title, name, method.Name, FieldNames(fields)).Wrapping(ErrInvalid)
		case !fresh && !fields[i].Adjustable:
			return msg.New("connect.setting_fixed", "to change {name}, connect {service} again", name, s.Title).Wrapping(ErrInvalid)
		case len(value) > maxValueBytes:
			return msg.New("connect.value_too_long", "{name} is over the limit of {limit} KB", name, maxValueBytes>>10).Wrapping(ErrInvalid)
		case value != "" || fields[i].Optional || fields[i].Default != "":
			values[name] = value
		}
	}
	for _, field := range fields {
		value := cmp.Or(values[field.Name], field.Default)
		if field.Choices != nil {
			value = strings.ToLower(value)
		}
		switch values[field.Name] = value; {
		case value == "" && !field.Optional && fresh:
			return msg.New("connect.value_missing", "{label} is missing ({name})", field.Label.En, field.Name).Wrapping(ErrInvalid)
		case value != "" && field.Choices != nil && !slices.Contains(field.Choices, value):
			return msg.New("connect.value_not_listed", "{name} must be {choices}", field.Name, strings.Join(field.Choices, " or ")).Wrapping(ErrInvalid)
		case field.Name == FieldToken && strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }):
			return msg.New("connect.token_characters", "the token holds a space or a character that no token has. Copy just the token again").Wrapping(ErrInvalid)
		}
	}
	if s.Check != nil {
		if err := s.Check(method.Name, values, fresh); err != nil {
			return msg.Mark(err, ErrInvalid)
		}
	}
	return nil
}

// FieldNames lists fields for a message.
func FieldNames(fields []Field) string {
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// split puts the plain values into c, with a new revision, and returns the secret ones. The token is the grant's.
func (s Service) split(method Method, values Values, c *store.Connection) (secrets Values) {
	fields := s.FieldsOf(method)
	secrets, c.Settings = Values{}, Values{}
	for name, value := range values {
		secret := name == method.GeneratedSecret || slices.ContainsFunc(fields, func(field Field) bool { return field.Name == name && field.Secret })
		switch {
		case value == "" || name == FieldToken:
		case secret:
			secrets[name] = value
		default:
			c.Settings[name] = value
		}
	}
	c.Secrets, c.Revision = slices.Sorted(maps.Keys(secrets)), store.NewID()
	return secrets
}
