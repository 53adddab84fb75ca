package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
)

// A service's first account has the service's name. Each further one has a label after that, as in
// google:work, and is a Service of its own to all that keeps connections, secrets and triggers.
const labelSeparator = ":"

var validLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_-]{0,29}$`) })

// Kind is the name of the service itself, whichever account this is.
func (s Service) Kind() string {
	kind, _, _ := strings.Cut(s.Name, labelSeparator)
	return kind
}

func (s Service) label() string {
	_, label, _ := strings.Cut(s.Name, labelSeparator)
	return label
}

// labelled returns the service for one of its accounts.
func (s Service) labelled(label string) (Service, error) {
	switch label = strings.ToLower(label); {
	case label == "" || label == tool.DefaultAccount:
		return s, nil
	case s.OneAccount:
		return s, msg.New("connect.one_account", "{service} can have only one account", s.Title).Wrapping(ErrInvalid)
	case !validLabel().MatchString(label):
		return s, msg.New("connect.bad_label", "an account's name has up to 30 letters, digits, - and _, as in {example}", s.Name+labelSeparator+"work").Wrapping(ErrInvalid)
	}
	note := " (" + label + ")"
	s.Name, s.Title, s.Triggers = s.Name+labelSeparator+label, s.Title+note, slices.Clone(s.Triggers)
	for i := range s.Triggers {
		t := &s.Triggers[i]
		t.Name, t.Title = t.Name+labelSeparator+label, Localized{t.Title.En + note, t.Title.Ko + note}
	}
	return s, nil
}

// Accounts lists each service, followed by its further accounts: those that are saved, and those being signed in to.
func (m *Manager) Accounts(ctx context.Context) (all []Service, _ error) {
	saved, err := m.config.Store.Connections(ctx)
	names := m.signingIn()
	for _, c := range saved {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, service := range m.config.Services {
		all = append(all, service)
		for _, name := range names {
			if label, is := strings.CutPrefix(name, service.Name+labelSeparator); is {
				if account, err := service.labelled(label); err == nil {
					all = append(all, account)
				}
			}
		}
	}
	return all, err
}

// connected returns the saved connections of all of a service's accounts, by name.
func (m *Manager) connected(ctx context.Context, service Service) ([]store.Connection, error) {
	all, err := m.config.Store.Connections(ctx)
	return slices.DeleteFunc(all, func(c store.Connection) bool { return !service.isKindOf(c) }), err
}

func (s Service) isKindOf(c store.Connection) bool { return Service{Name: c.Name}.Kind() == s.Kind() }

func labelOf(c store.Connection) string {
	return cmp.Or(Service{Name: c.Name}.label(), tool.DefaultAccount)
}

// accountTool is a tool as one account has it.
type accountTool struct {
	*tool.Tool
	connection store.Connection
}

// chooseAccount makes one tool of several accounts'. A call must say which it is for, so that nothing is sent from the wrong one by default.
func chooseAccount(tools []accountTool) *tool.Tool {
	var labels, described []string
	for _, t := range tools {
		labels = append(labels, labelOf(t.connection))
		described = append(described, labelOf(t.connection)+" is "+Line(t.connection.Account.Name, 80))
	}
	merged := *tools[0].Tool
	merged.Canonical = nil // it knows nothing of the account, and is applied below
	merged.Schema = withRequired(merged.Schema, "account", map[string]any{"type": "string", "enum": labels, "description": strings.Join(described, "; ")})
	merged.Prepare = func(ctx context.Context, arguments string) (*tool.Action, error) {
		var fields map[string]json.RawMessage
		var label string
		if err := json.Unmarshal([]byte(arguments), &fields); err != nil {
			return nil, fmt.Errorf("the arguments are not a JSON object: %w", err)
		}
		_ = json.Unmarshal(fields["account"], &label) // any other value names none
		i := slices.IndexFunc(tools, func(t accountTool) bool {
			return strings.EqualFold(label, labelOf(t.connection)) || strings.EqualFold(label, t.connection.Account.Name)
		})
		if i < 0 {
			return nil, fmt.Errorf("give account as one of %s (%s)", strings.Join(labels, ", "), strings.Join(described, "; "))
		}
		delete(fields, "account")
		action, err := tools[i].Prepare(ctx, tools[i].Canonical(encoded(fields)))
		if err == nil && action.Effects.Post == nil { // a post shows its account itself
			action.Title += " (" + labels[i] + ")"
		}
		return action, err
	}
	return &merged
}

// withRequired adds a property to the schema of an object, which Ambit made.
func withRequired(schema json.RawMessage, name string, property map[string]any) json.RawMessage {
	var parts struct {
		Properties map[string]any `json:"properties"`
		Required   []string       `json:"required"`
	}
	var whole map[string]any
	_, _ = json.Unmarshal(schema, &parts), json.Unmarshal(schema, &whole)
	properties := map[string]any{name: property}
	maps.Copy(properties, parts.Properties)
	whole["properties"], whole["required"] = properties, append(parts.Required, name)
	return json.RawMessage(encoded(whole))
}
