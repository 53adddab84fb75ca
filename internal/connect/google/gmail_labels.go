package google

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
)

// places lists the roles that are labels of Gmail's own. Of a mail's, the first counts, and a mail with none is archived.
func places() []mailbox.Role { return []mailbox.Role{mailbox.Trash, mailbox.Spam, mailbox.Inbox} }

func placeLabel(role mailbox.Role) string { return strings.ToUpper(string(role)) }

// isSystemLabel says whether Gmail keeps a name, or an id, for itself.
func isSystemLabel(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasPrefix(name, "CATEGORY_") || slices.Contains(strings.Fields("INBOX SPAM TRASH UNREAD STARRED IMPORTANT SENT DRAFT CHAT"), name)
}

func (g *gmail) readLabels(ctx context.Context, m *mailbox.Message, ids []gjson.Result) error {
	has := func(label string) bool {
		return slices.ContainsFunc(ids, func(id gjson.Result) bool { return id.Str == label })
	}
	m.Unread, m.Starred, m.Sent, m.Draft = has("UNREAD"), has("STARRED"), has("SENT"), has("DRAFT")
	m.Place = string(mailbox.Archive)
	if i := slices.IndexFunc(places(), func(role mailbox.Role) bool { return has(placeLabel(role)) }); i >= 0 {
		m.Place = string(places()[i])
	}
	for _, id := range ids {
		if isSystemLabel(id.Str) {
			continue
		}
		if err := g.listLabels(ctx); err != nil {
			return err
		} else if name := g.labels[id.Str]; name != "" {
			m.Labels = append(m.Labels, name)
		}
	}
	return nil
}

func (g *gmail) listLabels(ctx context.Context) error {
	if g.labels != nil {
		return nil
	}
	listed, err := get(ctx, g.client, gmailAPI+"labels", nil)
	if err != nil {
		return err
	}
	g.labels = map[string]string{}
	for _, label := range listed.Get(`labels.#(type=="user")#`).Array() {
		g.labels[label.Get("id").Str] = label.Get("name").Str
	}
	return nil
}

// labelID returns nothing if the user has no such label.
func (g *gmail) labelID(ctx context.Context, name string) (string, error) {
	err := g.listLabels(ctx)
	for id, other := range g.labels {
		if strings.EqualFold(other, name) {
			return id, nil
		}
	}
	return "", err
}

func (g *gmail) Resolve(ctx context.Context, change mailbox.Change, mails []mailbox.Message) (_ mailbox.Change, warnings []*msg.Message, _ error) {
	if granted := g.client.Account.Scopes; granted != nil && !slices.Contains(granted, scopeModify) {
		return change, nil, msg.New("google.cannot_organize", "the sign-in does not allow organizing mail: it lacks the scope {scope}, which was declined, or is newer than the sign-in. "+
			"The user can connect again and tick it: on the Connections page, or with `ambit connect {name}`", scopeModify, g.client.Name)
	}
	change.Place = strings.ToLower(change.Place)
	change.Role = mailbox.Role(change.Place)
	if change.Place != "" && change.Role != mailbox.Archive && !slices.Contains(places(), change.Role) {
		return change, nil, errors.New("there are no folders in Gmail, so move_to takes inbox, archive, trash or spam. To file a mail, archive it and add a label")
	}
	if i := slices.IndexFunc(mails, func(m mailbox.Message) bool { return m.Draft }); i >= 0 {
		return change, nil, fmt.Errorf("mail %s is a draft, which Gmail does not label or move. Leave it out", mails[i].ID)
	}
	for i, name := range slices.Concat(change.Add, change.Remove) {
		if isSystemLabel(name) {
			return change, nil, fmt.Errorf("%q is one of Gmail's own labels. Use move_to, read or starred, or another name", name)
		}
		switch id, err := g.labelID(ctx, name); {
		case err != nil:
			return change, nil, err
		case id == "" && i >= len(change.Add):
			return change, nil, fmt.Errorf("there is no label %q to remove. gmail_search shows each mail's labels", name)
		case id == "":
			warnings = append(warnings, msg.New("post.new_label", "The label {name:q} does not exist yet, and will be created.", name))
		}
	}
	return change, warnings, nil
}

// Apply only changes labels. The scope that it has does not allow deleting a mail for good.
func (g *gmail) Apply(ctx context.Context, change mailbox.Change, mails []mailbox.Message) (changed []mailbox.Changed, _ error) {
	body := map[string][]string{}
	set := func(label string, on bool) {
		list := "removeLabelIds"
		if on {
			list = "addLabelIds"
		}
		body[list] = append(body[list], label)
	}
	if change.Place != "" {
		for _, role := range places() {
			set(placeLabel(role), role == change.Role)
		}
	}
	if change.Read != nil {
		set("UNREAD", !*change.Read)
	}
	if change.Starred != nil {
		set("STARRED", *change.Starred)
	}
	for i, name := range slices.Concat(change.Add, change.Remove) {
		adds := i < len(change.Add)
		id, err := g.labelID(ctx, name)
		if err == nil && id == "" && adds {
			id, err = g.createLabel(ctx, name)
		}
		if err != nil {
			return nil, err
		} else if id != "" {
			set(id, adds)
		}
	}
	for _, m := range mails {
		body["ids"] = append(body["ids"], m.ID)
		changed = append(changed, mailbox.Changed{Before: m, ID: m.ID})
	}
	_, err := call(ctx, g.client, connect.Request{Method: http.MethodPost, URL: gmailAPI + "messages/batchModify", JSON: body})
	if err != nil && !errors.Is(err, connect.ErrOutcomeUnknown) {
		return nil, err
	}
	return changed, err
}

func (g *gmail) createLabel(ctx context.Context, name string) (string, error) {
	label, err := call(ctx, g.client, connect.Request{Method: http.MethodPost, URL: gmailAPI + "labels", JSON: map[string]string{"name": name}})
	if err != nil {
		return "", err
	}
	g.labels[label.Get("id").Str] = name
	return label.Get("id").Str, nil
}
