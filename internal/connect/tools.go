package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/tools/web"
	"ambit/internal/truncate"
)

const (
	// pageBytes is the most text that one result holds.
	pageBytes = 20 << 10
	// unconfirmedLifetime is how long a write of unknown outcome is remembered.
	unconfirmedLifetime = 7 * 24 * time.Hour
)

// Tool is one of a service's tools. Read, Write and Pay make one.
type Tool struct {
	tool.Spec
	// bind makes the tool of one conversation, given a way to get the connection as it is at each call.
	bind func(tool.Spec, func(context.Context) (*Client, error)) *tool.Tool
}

// Writes says whether the tool changes something.
func (t Tool) Writes() bool { return t.Consent != tool.PreApproved }

// ReadInput is the input of a Read.
type ReadInput interface {
	// Title is one line for the user, such as `Search mail for "invoice"`.
	Title() string
}

// Paging is embedded in a ReadInput whose text can be longer than a page.
type Paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"where to go on, as the last result says"`
}

func (l Paging) offset() int { return l.Offset }

// Read makes a tool that only reads. Its text repeats nothing of its input: links in it count as coming from outside.
func Read[In ReadInput](name, description string, read func(context.Context, *Client, In) (string, error)) Tool {
	bind := func(spec tool.Spec, open func(context.Context) (*Client, error)) *tool.Tool {
		return tool.New(spec, func(_ context.Context, in In) (*tool.Action, error) {
			return &tool.Action{Title: Line(in.Title(), 120), Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
				c, err := open(ctx)
				if err != nil {
					return tool.Result{}, err
				}
				c.notice = call.Notice
				text, err := read(ctx, c, in)
				if err != nil {
					return tool.Result{}, err
				}
				return page(c.masker.Mask(strings.ToValidUTF8(text, "\uFFFD")), in)
			}}, nil
		})
	}
	return Tool{tool.Spec{Name: name, Description: description, Consent: tool.PreApproved}, bind}
}

// page returns the part of masked text that the input asks for.
func page(text string, in any) (tool.Result, error) {
	long, paged := in.(interface{ offset() int })
	start := 0
	if paged {
		start = long.offset()
	}
	if start < 0 || start > 0 && start >= len(text) {
		return tool.Result{}, fmt.Errorf("the offset must be under %d, which is the length of the text", len(text))
	}
	start = truncate.Boundary(text, start)
	body, rest := web.SplitAtBreak(text[start:], pageBytes)
	result := tool.Result{Text: body, Outside: true, Links: outsideLinks(body, in), Summary: fmt.Sprintf("%.1f KB", float64(len(body))/1024)}
	if rest != "" && paged {
		result.Text += fmt.Sprintf("\n[%d more bytes: call again with offset %d]", len(rest), len(text)-len(rest))
	} else if rest != "" {
		result.Text += fmt.Sprintf("\n[%d more bytes were left out: ask for less]", len(rest))
	}
	return result, nil
}

// outsideLinks leaves out the links to hosts that the input names, which a service may have echoed.
func outsideLinks(text string, in any) []string {
	input := strings.ToLower(encoded(in))
	return slices.DeleteFunc(web.LinksIn(text), func(link string) bool {
		_, host, _ := egress.NormalURL(link) // it is in that form already
		return strings.Contains(input, host)
	})
}

func encoded(in any) string {
	text, _ := json.Marshal(in) // it came from JSON
	return string(text)
}

// Plan is a write that has not happened yet.
type Plan struct {
	// Post needs only its Kind, ActionMsg, Recipients, Details (less their Label), Title, Body and Batches. The same
	// call must give the same Post later, or an approval given meanwhile would not fit.
	Post     tool.Post
	Warnings []*msg.Message
	// NoRule says that it may reach others than its Recipients, so that no rule allows it. A warning says why.
	NoRule bool
	// Files are those that it sends, from LoadFile.
	Files []tool.File
	// Send does it, and returns a sentence with a link. That holds nothing that others wrote.
	Send func(context.Context) (string, error)
}

// Write makes a tool that changes something. Planning may read, and its errors hold nothing that others wrote.
func Write[In any](name, description string, plan func(context.Context, *Client, In) (Plan, error)) Tool {
	bind := func(spec tool.Spec, open func(context.Context) (*Client, error)) *tool.Tool {
		return tool.New(spec, func(ctx context.Context, in In) (*tool.Action, error) {
			if redact.HasPlaceholder(encoded(in)) {
				return nil, msg.New("connect.holds_placeholder", "the arguments hold the placeholder of a secret, which cannot be sent. Leave it out")
			}
			c, err := open(ctx)
			if err != nil {
				return nil, err
			} else if c.ReadOnly {
				return nil, msg.New("connect.read_only", "the connection to {service} is read-only. That can be changed on the Connections page", c.service.Title)
			}
			planned, err := plan(ctx, c, in)
			if err != nil {
				return nil, err
			}
			return c.action(ctx, name, planned)
		})
	}
	return Tool{tool.Spec{Name: name, Description: description, Consent: tool.AlwaysAsk}, bind}
}

// Pay is Write for money, which asks every time.
func Pay[In any](name, description string, plan func(context.Context, *Client, In) (Plan, error)) Tool {
	pay := Write(name, description, plan)
	pay.Consent = tool.AskInEveryMode
	return pay
}

func (c *Client) action(ctx context.Context, name string, plan Plan) (*tool.Action, error) {
	post := plan.Post
	post.Service, post.Tool, post.Account, post.Identity = c.service.Title, name, c.Account.Name, c.Account.ID
	post.AccountName = c.service.label()
	post.Action, post.Details = post.ActionMsg.Error(), slices.Clone(post.Details)
	for i, detail := range post.Details {
		post.Details[i].Label = detail.LabelMsg.Error()
	}
	post.Recipients = nil
	for _, recipient := range plan.Post.Recipients {
		if post.Kind != tool.PostPayment { // in lower case a wallet's address is another, and no rule names one
			recipient = strings.ToLower(recipient)
		}
		if !slices.Contains(post.Recipients, recipient) {
			post.Recipients = append(post.Recipients, recipient)
		}
	}
	title := Line(strings.TrimSuffix(post.Action+": "+strings.Join(plan.Post.Recipients, ", "), ": "), 120)
	effects, unconfirmed := tool.Effects{Post: &post}, false
	declareFiles(&effects, plan.Files)
	hash := effects.Hash()
	effects.Warn(slices.Concat(plan.Warnings, c.secretWarnings(plan.Files))...)
	if err := c.updateUnconfirmed(ctx, func(writes unconfirmedWrites) { _, unconfirmed = writes[hash] }); err != nil {
		return nil, err
	}
	if post.NoRule = unconfirmed || plan.NoRule; unconfirmed {
		effects.Warn(msg.New("post.tried_before", "The same was tried before, and may have gone through. Allowing this may send it twice."))
	}
	return &tool.Action{Title: title, Effects: effects, Run: func(ctx context.Context, call tool.Invocation) (tool.Result, error) {
		c.notice = call.Notice
		text, err := c.send(ctx, hash, unconfirmed, plan)
		return tool.Result{Text: c.masker.Mask(text)}.WithSummary(msg.New("summary.done", "done")), err
	}}, nil
}

// send records a write as unconfirmed before it leaves, and clears that once its outcome is known.
// After a crash it is therefore still unconfirmed.
func (c *Client) send(ctx context.Context, hash string, unconfirmed bool, plan Plan) (string, error) {
	if now, err := c.manager.config.Store.Connection(ctx, c.Name); err != nil || now.Revision != c.Revision {
		return "", msg.New("connect.changed_before_sending", "nothing was sent, since the connection to {service} was changed meanwhile. Call the tool again", c.service.Title)
	}
	overtaken := false
	if err := c.updateUnconfirmed(ctx, func(writes unconfirmedWrites) {
		_, tried := writes[hash]
		// A person allows each payment by itself, so two like ones are meant.
		if overtaken = tried && !unconfirmed && plan.Post.Kind != tool.PostPayment; !overtaken {
			writes[hash] = c.Now()
		}
	}); err != nil {
		return "", msg.New("connect.not_sent", "nothing was sent: {cause}", err)
	} else if overtaken {
		return "", msg.New("connect.tried_meanwhile", "nothing was sent, since another run has tried the same meanwhile, and that may have gone through. Look whether it did before you repeat it")
	}
	text, err := plan.Send(ctx)
	if err == nil || !unconfirmed && !errors.Is(err, ErrOutcomeUnknown) {
		_ = c.updateUnconfirmed(context.WithoutCancel(ctx), func(writes unconfirmedWrites) { delete(writes, hash) }) // a stale record only causes one more question
	}
	return text, err
}

// unconfirmedWrites holds the writes of unknown outcome: when each was tried, by the hash of its Post.
type unconfirmedWrites map[string]time.Time

func (c *Client) updateUnconfirmed(ctx context.Context, use func(unconfirmedWrites)) error {
	all := unconfirmedWrites{}
	return c.UpdateState(ctx, "doubts", &all, func() error {
		maps.DeleteFunc(all, func(_ string, tried time.Time) bool { return c.Now().Sub(tried) > unconfirmedLifetime })
		use(all)
		return nil
	})
}
