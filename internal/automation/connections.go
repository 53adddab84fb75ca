package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

const (
	defaultMinutes = 5
	maxMinutes     = 24 * 60
	maxQuery       = 1000
)

// WatchedConnection is something at a connected service that an automation waits for.
type WatchedConnection struct {
	Trigger string `json:"trigger" doc:"The name of one of a connection's triggers, such as slack_mention, or slack_mention:work for a further account."`
	Query   string `json:"query,omitempty" doc:"Narrows it, as that trigger says."`
	Minutes int    `json:"minutes,omitempty" minimum:"0" maximum:"1440" doc:"How often the service is asked. Default: 5."`
}

func (w *WatchedConnection) check() error {
	w.Trigger, w.Query, w.Minutes = strings.ToLower(strings.TrimSpace(w.Trigger)), strings.Join(strings.Fields(w.Query), " "), cmp.Or(w.Minutes, defaultMinutes)
	if w.Minutes < 1 || w.Minutes > maxMinutes {
		return msg.New("automation.poll_interval", "a connection is checked at most once a minute, and at least once a day")
	} else if utf8.RuneCountInString(w.Query) > maxQuery {
		return msg.New("automation.query_too_long", "a trigger's query has at most {limit} characters", maxQuery)
	}
	return nil
}

func (w *WatchedConnection) String() string {
	query := ""
	if w.Query != "" {
		query = fmt.Sprintf(" %q", w.Query)
	}
	return fmt.Sprintf("%s%s, asked every %d min", w.Trigger, query, w.Minutes)
}

// sameItems reports whether both wait for the same things, however often they ask.
func (w *WatchedConnection) sameItems(other *WatchedConnection) bool {
	return w != nil && other != nil && w.Trigger == other.Trigger && w.Query == other.Query
}

// checkConnection refuses to arm a trigger that cannot be polled. Once it is armed, the polls tell of that.
func (s *Service) checkConnection(ctx context.Context, w *WatchedConnection) error {
	if w == nil {
		return nil
	}
	service, trigger, err := s.App.Connections().Trigger(w.Trigger)
	switch {
	case err != nil:
		return Invalid{err}
	case trigger.Query.Name == "" && w.Query != "":
		return invalid(msg.New("automation.query_unwanted", "the trigger {trigger} takes no query", w.Trigger))
	case trigger.Query.Name != "" && !trigger.Query.Optional && w.Query == "":
		return invalid(msg.New("automation.query_needed", "the trigger {trigger} needs a query ({label})", w.Trigger, trigger.Query.Label.En))
	}
	saved, err := s.App.Connections().Saved(ctx, service)
	if errors.Is(err, connect.ErrNotConnected) {
		return Invalid{err}
	} else if saved.Disabled {
		return invalid(msg.New("connect.switched_off", "the connection to {service} is switched off. The Connections page or `ambit connect on {name}` switches it on", service.Title, service.Name))
	}
	return err
}

// postedWith returns the tool that a rule for a post names, and its service for the account that it names.
func (s *Service) postedWith(rule policy.Rule) (_ connect.Service, _ connect.Tool, found bool) {
	if name, _, _ := strings.Cut(rule.Pattern, "/"); rule.Kind == policy.KindPost {
		name, account, _ := strings.Cut(name, ":")
		for _, service := range s.App.Connections().Services() {
			tools := service.Tools()
			if i := slices.IndexFunc(tools, func(t connect.Tool) bool { return t.Name == name && t.Writes() }); i >= 0 {
				service, err := s.App.Connections().Service(service.Name + ":" + account)
				return service, tools[i], err == nil
			}
		}
	}
	return connect.Service{}, connect.Tool{}, false
}

// checkPostGrant refuses a grant that would never allow anything.
func (s *Service) checkPostGrant(rule policy.Rule) error {
	switch _, named, found := s.postedWith(rule); {
	case rule.Kind != policy.KindPost:
	case !found:
		return invalid(msg.New("automation.grant_unknown_tool", "the grant {rule} names no tool with which a connection writes; `ambit connect show SERVICE` lists them", rule))
	case named.Consent == tool.AskInEveryMode:
		return invalid(msg.New("automation.grant_payment", "no grant can allow {name}: a payment waits in the inbox each time", named.Name))
	}
	return nil
}

// cannotPost reports whether a rule is for a tool that no run is offered, since its connection is gone, off or read-only.
func (s *Service) cannotPost(ctx context.Context, rule policy.Rule) bool {
	service, _, found := s.postedWith(rule)
	if !found {
		return false
	}
	saved, err := s.App.Connections().Saved(ctx, service)
	return errors.Is(err, connect.ErrNotConnected) || saved.Disabled || saved.ReadOnly
}
