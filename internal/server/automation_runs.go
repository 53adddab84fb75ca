package server

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"ambit/internal/app"
	"ambit/internal/automation"
	"ambit/internal/automation/webhook"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/server/guard"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/vault"
)

func (s *Server) listAutomationRuns(ctx context.Context, in *api.AutomationRuns) (none api.Page[store.AutomationRun], _ error) {
	before, err := in.Position()
	if err == nil {
		_, err = s.App.Store.Automation(ctx, in.ID)
	}
	if err != nil {
		return none, missing("automation", err)
	}
	runs, err := s.App.Store.AutomationRuns(ctx, store.RunFilter{Automation: in.ID, Before: before, Limit: in.Limit + 1})
	if len(runs) > in.Limit {
		return api.NewPage(runs[:in.Limit], runs[in.Limit-1].Seq), err
	}
	return api.NewPage(runs, 0), err
}

func (s *Server) runAutomation(ctx context.Context, in *api.AutomationBody[api.RunNow]) (store.AutomationRun, error) {
	var payload []app.Source
	if in.Body.Payload != "" {
		payload = []app.Source{{Name: "payload", Content: []byte(in.Body.Payload)}}
	}
	sample, err := s.App.Attach(ctx, store.Conversation{}, payload)
	if err != nil {
		return store.AutomationRun{}, err
	}
	run, err := s.automations.RunNow(ctx, in.ID, in.Body.Trial, sample)
	return run, automationError("automation", err)
}

func (s *Server) getAutomationRun(ctx context.Context, in *api.OneAutomation) (store.AutomationRun, error) {
	run, err := s.App.Store.AutomationRun(ctx, in.ID)
	return run, missing("run", err)
}

func (s *Server) stopAutomationRun(ctx context.Context, in *api.OneAutomation) (api.None, error) {
	return api.None{}, automationError("run", s.automations.Stop(ctx, in.ID))
}

func (s *Server) answerAutomationRun(ctx context.Context, in *api.AutomationBody[api.InboxAnswer]) (store.AutomationRun, error) {
	run, err := s.automations.Answer(ctx, in.ID, session.Answer{Hash: in.Body.Hash, Choice: session.Choice(in.Body.Choice), Reason: in.Body.Reason})
	return run, automationError("run", err)
}

func (s *Server) acceptGrants(ctx context.Context, in *api.AutomationBody[api.AcceptedGrants]) (api.Automation, error) {
	a, err := s.automations.Accept(ctx, in.ID, in.Body.Grants)
	return s.describeAutomation(a), automationError("run", err)
}

func (s *Server) listInbox(ctx context.Context, in *api.Paging) (none api.Page[automation.InboxItem], _ error) {
	items, err := s.automations.Inbox(ctx)
	if err != nil {
		return none, err
	}
	return api.Cut(items, *in)
}

// delivery is a request to a webhook, whose body is whatever the sender likes.
type delivery struct {
	api.OneAutomation
	header http.Header
	body   io.Reader
	// reply is the header of the response.
	reply http.Header
}

func anyBody(o *operation) {
	o.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {}}}
}

// Resolve implements huma.Resolver.
func (d *delivery) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	d.header, d.reply, d.body = r.Header, w.Header(), http.MaxBytesReader(w, r.Body, webhook.MaxBody)
	return nil
}

func (s *Server) deliverWebhook(ctx context.Context, in *delivery) (out api.Delivered, _ error) {
	body, err := io.ReadAll(in.body)
	if err != nil {
		return out, err
	}
	out.Run, out.Repeat, err = s.automations.Deliver(ctx, in.ID, webhook.Delivery{Header: in.header, Token: guard.Token(ctx), Body: body})
	switch {
	case errors.Is(err, vault.ErrLocked):
		err = api.Fail(api.Unavailable, msg.New("api.signature_unchecked", "the signature cannot be checked now; try again later"))
	case store.IsFull(err):
		err = api.Fail(api.Unavailable, err)
	case errors.Is(err, automation.ErrFull):
		err = automationError("automation", err)
	default:
		return out, automationError("automation", err)
	}
	in.reply.Set("Retry-After", "60")
	return out, err
}
