package mailbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

const (
	// maxBatch bounds the mails of one call, so that a person can still read the approval.
	maxBatch     = 100
	maxLabels    = 10
	maxNameBytes = 200
)

// Change is what happens to some mails. What is zero stays as it is.
type Change struct {
	IDs     []string `json:"ids"`
	Place   string   `json:"move_to,omitempty" jsonschema:"inbox, archive, trash, spam or a folder"`
	Read    *bool    `json:"read,omitempty"`
	Starred *bool    `json:"starred,omitempty"`
	Add     []string `json:"add_labels,omitempty"`
	Remove  []string `json:"remove_labels,omitempty"`
	// Role is that of Place.
	Role Role `json:"-"`
}

// Changed is a mail as it was before a change, and its id after it. That is empty if the server did not tell it.
type Changed struct {
	Before Message
	ID     string
}

type mailOrganizing struct {
	Changes []Change `json:"changes"`
}

func (p Provider) organize(ctx context.Context, c *connect.Client, in mailOrganizing) (connect.Plan, error) {
	if err := in.check(); err != nil {
		return connect.Plan{}, err
	}
	box := p.Open(c)
	defer box.Close()
	plan := connect.Plan{Post: tool.Post{
		Kind: tool.PostMail, ActionMsg: msg.New("post.organize_mail", "Organize mail"), Recipients: []string{c.Account.Name},
		Details: []tool.Detail{{LabelMsg: msg.New("detail.mailbox", "Mailbox"), Value: c.Account.Name}},
	}}
	var changes []Change
	seen := map[string]bool{}
	for _, given := range in.Changes {
		mails, err := box.Headers(ctx, given.IDs)
		if err != nil {
			return connect.Plan{}, err
		}
		change, warnings, err := box.Resolve(ctx, given, mails)
		if err != nil {
			return connect.Plan{}, err
		} else if slices.ContainsFunc(change.Add, func(label string) bool { return hasLabel(change.Remove, label) }) {
			return connect.Plan{}, errors.New("a change both adds and removes a label. Leave one out")
		}
		described := change.describe()
		batch := tool.Batch{Change: described.Error(), ChangeMsg: described}
		for _, m := range mails {
			if seen[m.ID] {
				return connect.Plan{}, fmt.Errorf("mail %s is named twice. Put all that happens to it in one change", m.ID)
			}
			seen[m.ID] = true
			batch.Mails = append(batch.Mails, tool.BatchMail{ID: m.ID, From: m.sender(), Subject: m.line("Subject", 120)})
		}
		if change.Role == Trash || change.Role == Spam {
			plan.NoRule = true
			warnings = append(warnings, msg.New("post.trash_expires", "Most providers delete mail in the trash and in spam for good after some days. Until then it can be put back."))
		}
		for _, warning := range warnings {
			if !slices.Contains(msg.Texts(plan.Warnings), warning.Error()) {
				plan.Warnings = append(plan.Warnings, warning)
			}
		}
		changes, plan.Post.Batches = append(changes, change), append(plan.Post.Batches, batch)
	}
	plan.Send = func(ctx context.Context) (string, error) { return p.apply(ctx, c, changes) }
	return plan, nil
}

// check also tidies the names.
func (in mailOrganizing) check() error {
	total := 0
	for i := range in.Changes {
		change := &in.Changes[i]
		total += len(change.IDs)
		change.Place = strings.TrimSpace(change.Place)
		switch {
		case len(change.IDs) == 0:
			return fmt.Errorf("change %d has no ids", i+1)
		case change.isEmpty():
			return fmt.Errorf("change %d changes nothing. Give move_to, read, starred, add_labels or remove_labels", i+1)
		case len(change.Add)+len(change.Remove) > maxLabels:
			return fmt.Errorf("change %d is over the limit of %d labels", i+1, maxLabels)
		}
		for _, name := range slices.Concat(change.Add, change.Remove, []string{cmp.Or(change.Place, string(Inbox))}) {
			if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
				return fmt.Errorf("change %d has a name that is empty, has several lines or is over %d bytes", i+1, maxNameBytes)
			}
		}
	}
	if total == 0 || total > maxBatch {
		return fmt.Errorf("a call takes from 1 to %d mails", maxBatch)
	}
	return nil
}

func (c Change) isEmpty() bool {
	return c.Place == "" && c.Read == nil && c.Starred == nil && len(c.Add)+len(c.Remove) == 0
}

// sender is for the user. A name that could pass for an address is left out, and so is an address that cannot be read.
func (m Message) sender() string {
	from, _ := peopleIn(m.Header.Get("From"))
	return cmp.Or(connect.Line(from.shown(), 400), "?")
}

func (c Change) describe() *msg.Message {
	var parts []*msg.Message
	switch {
	case c.Role == Inbox:
		parts = append(parts, msg.New("mail.to_inbox", "move to the inbox"))
	case c.Role == Archive:
		parts = append(parts, msg.New("mail.to_archive", "archive"))
	case c.Role == Trash:
		parts = append(parts, msg.New("mail.to_trash", "move to the trash"))
	case c.Role == Spam:
		parts = append(parts, msg.New("mail.to_spam", "move to spam"))
	case c.Place != "":
		parts = append(parts, msg.New("mail.to_folder", "move to the folder {name:q}", c.Place))
	}
	if c.Read != nil && *c.Read {
		parts = append(parts, msg.New("mail.mark_read", "mark as read"))
	} else if c.Read != nil {
		parts = append(parts, msg.New("mail.mark_unread", "mark as unread"))
	}
	if c.Starred != nil && *c.Starred {
		parts = append(parts, msg.New("mail.star", "add a star"))
	} else if c.Starred != nil {
		parts = append(parts, msg.New("mail.unstar", "remove the star"))
	}
	for _, label := range c.Add {
		parts = append(parts, msg.New("mail.add_label", "add the label {name:q}", label))
	}
	for _, label := range c.Remove {
		parts = append(parts, msg.New("mail.remove_label", "remove the label {name:q}", label))
	}
	return msg.Join(", ", parts...)
}

// apply looks at the mails again first, since the user may have read or moved them while the question waited.
func (p Provider) apply(ctx context.Context, c *connect.Client, changes []Change) (string, error) {
	box := p.Open(c)
	defer box.Close()
	mails := make([][]Message, len(changes))
	for i, change := range changes {
		var err error
		if mails[i], err = box.Headers(ctx, change.IDs); err != nil {
			return "", fmt.Errorf("nothing was changed: %w", err)
		}
	}
	var done undo
	for i, change := range changes {
		changed, err := box.Apply(ctx, change, mails[i])
		for _, mail := range changed {
			done.add(change, mail)
		}
		if err != nil && done.count == 0 {
			return "", err
		} else if err != nil {
			return "", fmt.Errorf("%w. Up to %d of the mails were changed before that.%s", err, done.count, done.instructions(p))
		}
	}
	if done.count == 0 {
		return "Nothing changed: the mails were that way already.", nil
	}
	return fmt.Sprintf("Changed %d of the mails.%s", done.count, done.instructions(p)), nil
}

// undo gathers the changes that put mails back.
type undo struct {
	count   int
	changes []Change
	// lost describes the mails whose new id is not known.
	lost []string
}

func (u *undo) add(change Change, mail Changed) {
	back := change.reverse(mail.Before)
	if back.isEmpty() {
		return
	}
	u.count++
	if mail.ID == "" {
		u.lost = append(u.lost, fmt.Sprintf("\nThe new id of mail %s is not known. Search for it in %q, and put it back with %s", mail.Before.ID, change.Place, encode(back)))
		return
	}
	i := slices.IndexFunc(u.changes, func(other Change) bool {
		other.IDs = nil
		return reflect.DeepEqual(other, back)
	})
	if i < 0 {
		i, u.changes = len(u.changes), append(u.changes, back)
	}
	u.changes[i].IDs = append(u.changes[i].IDs, mail.ID)
}

func (u *undo) instructions(p Provider) (text string) {
	if len(u.changes) > 0 {
		text = fmt.Sprintf(" To put them back, call %s_organize with these arguments, which have the ids that they have now:\n%s", p.Prefix, encode(mailOrganizing{u.changes}))
	}
	return text + strings.Join(u.lost, "")
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it holds only strings and booleans
	return string(text)
}

// reverse returns what takes back just as much as c changes about a mail.
func (c Change) reverse(before Message) (back Change) {
	if c.Place != "" && c.Place != before.Place {
		back.Place = before.Place
	}
	if c.Read != nil && *c.Read == before.Unread {
		back.Read = new(!before.Unread)
	}
	if c.Starred != nil && *c.Starred != before.Starred {
		back.Starred = new(before.Starred)
	}
	for _, label := range c.Add {
		if !hasLabel(before.Labels, label) {
			back.Remove = append(back.Remove, label)
		}
	}
	for _, label := range c.Remove {
		if hasLabel(before.Labels, label) {
			back.Add = append(back.Add, label)
		}
	}
	return back
}

func hasLabel(labels []string, label string) bool {
	return slices.ContainsFunc(labels, func(other string) bool { return strings.EqualFold(other, label) })
}
