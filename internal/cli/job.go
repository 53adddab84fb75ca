package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/prompt"
	"ambit/internal/provider"
	"ambit/internal/session"
	"ambit/internal/terminal"
)

// job is a conversation open in this terminal.
type job struct {
	*equipment
	options      runOptions
	conversation *session.Conversation
	setup        session.Setup
}

// start asks what a plan leaves to the user, and opens its conversation.
func (a *app) start(ctx context.Context, p *plan) (*job, error) {
	endpoint, err := a.providers.Unlock(ctx, p.provider)
	if err != nil {
		return nil, err
	}
	trust, trusted, err := a.settleTrust(ctx, p)
	if err != nil {
		return nil, err
	}
	j := &job{options: p.runOptions, equipment: &equipment{app: a, level: cmp.Or(p.sandbox, trust.sandbox), secrets: a.providers.Secrets()}}
	if endpoint.Key != "" {
		j.secrets = append(j.secrets, endpoint.Key)
	}
	j.setup = session.Setup{
		Choice:   p.choice,
		Facts:    prompt.Facts{Workspace: p.workspace, Trusted: trusted, Mode: cmp.Or(p.mode, policy.ModeAct)},
		Approval: cmp.Or(p.approval, trust.approval, policy.ApproveAsk),
		Sandbox:  j.level, Allow: p.rules, Limits: p.limits, Secrets: j.secrets,
	}
	j.setup.NeedsTrust = !trusted && a.console == nil && (j.setup.Approval != policy.ApproveAsk || len(p.rules) > 0)
	if trusted {
		if j.folder, err = a.openFolder(ctx, p.workspace, p.added); err != nil {
			return nil, err
		}
		j.setup.Facts.Added = j.folder.Added()
		a.warnOfWeakSandbox(p.sandbox)
	}
	config := session.Config{Store: a.store, Record: p.record, Equip: j.equip, Publish: a.publisher(p.json)}
	if a.console != nil {
		config.Approver = a.console
	}
	if j.conversation, err = session.Open(ctx, config); err == nil {
		j.setup.Model, err = provider.Open(endpoint, provider.Options{HTTP: j.http.For("model"), Model: p.choice.Model, ContextWindow: p.choice.ContextWindow})
	}
	if err != nil {
		return nil, errors.Join(err, j.close())
	}
	return j, nil
}

func (j *job) close() error {
	var err error
	if j.conversation != nil {
		err = j.conversation.Close()
	}
	if j.folder != nil {
		err = errors.Join(err, j.folder.Close())
	}
	return err
}

// send makes one run.
func (j *job) send(ctx context.Context, message event.UserMessage) *event.RunFinished {
	j.setup.Facts.Now = time.Now()
	if j.folder != nil {
		var err error
		if j.setup.Facts.Instructions, err = prompt.Instructions(j.folder.Workspace); err != nil {
			j.conversation.Notify(err.Error())
		}
	}
	return j.conversation.Run(ctx, message, j.setup)
}

// publisher shows events. Where standard output is read apart from standard
// error, it gets the answer alone, and the model's words stream to standard error.
func (a *app) publisher(asJSON bool) func(event.Event) {
	switch {
	case asJSON:
		lines := json.NewEncoder(os.Stdout)
		lines.SetEscapeHTML(false)
		return func(e event.Event) { _ = lines.Encode(e) } // a closed pipe must not stop the work
	case terminal.IsTerminal(os.Stdout) || sameFile(os.Stdout, os.Stderr):
		return terminal.NewDisplay(a.out, a.err).Show
	}
	display := terminal.NewDisplay(a.err, a.err)
	return func(e event.Event) {
		display.Show(e)
		if end, ok := e.Data.(*event.RunFinished); ok && end.Answer != "" {
			fmt.Println(strings.TrimSuffix(end.Answer, "\n"))
		}
	}
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	second, _ := b.Stat()
	return err == nil && os.SameFile(first, second)
}
