package server

import (
	"context"
	"errors"

	"ambit/internal/automation"
	"ambit/internal/automation/notify"
	"ambit/internal/automation/schedule"
	"ambit/internal/automation/webhook"
	"ambit/internal/event"
	"ambit/internal/server/api"
	"ambit/internal/store"
)

const previewedTimes = 5

func (s *Server) addAutomationRoutes(r *router) {
	r.tag = "automations"
	changed := changes(event.TopicAutomations)
	route(r, "GET /automations", "listAutomations", s.listAutomations, "List the automations by name")
	route(r, "POST /automations", "createAutomation", s.createAutomation, "Create an automation", changed)
	route(r, "GET /automations/{id}", "getAutomation", s.onAutomation((*automation.Service).Get), "Get an automation")
	route(r, "PUT /automations/{id}", "updateAutomation", s.updateAutomation, "Replace an automation's settings and grants", changed)
	routeAction(r, "DELETE /automations/{id}", "deleteAutomation", s.deleteAutomation, "Delete an automation and its history, but not its transcripts", changed)
	route(r, "POST /automations/{id}/pause", "pauseAutomation", s.onAutomation((*automation.Service).Pause), "Pause an automation's trigger", changed)
	route(r, "POST /automations/{id}/resume", "resumeAutomation", s.onAutomation((*automation.Service).Resume), "Resume its trigger, and the runs that wait", changed)
	route(r, "POST /automations/{id}/secret", "renewWebhookSecret", s.onAutomation((*automation.Service).RenewSecret), "Replace a webhook's secret", changed)
	route(r, "GET /automation-templates", "listAutomationTemplates", listAutomationTemplates, "List drafts to start from")
	route(r, "POST /schedules/preview", "previewSchedule", s.previewSchedule, "Check a schedule, and say when it is next due")

	route(r, "GET /automations/{id}/runs", "listAutomationRuns", s.listAutomationRuns, "List an automation's runs, newest first")
	route(r, "POST /automations/{id}/runs", "runAutomation", s.runAutomation, "Queue a run or a trial", changed)
	route(r, "GET /automation-runs/{id}", "getAutomationRun", s.getAutomationRun, "Get a run")
	routeAction(r, "POST /automation-runs/{id}/stop", "stopAutomationRun", s.stopAutomationRun, "Stop a run that is queued, running or parked", changed)
	route(r, "POST /automation-runs/{id}/answers", "answerAutomationRun", s.answerAutomationRun, "Answer a parked run's question", changed)
	route(r, "POST /automation-runs/{id}/grants", "acceptGrants", s.acceptGrants, "Grant what a trial proposed", changed)
	route(r, "GET /inbox", "listInbox", s.listInbox, "List the parked runs, oldest first")
	route(r, "POST /webhooks/{id}", "deliverWebhook", s.deliverWebhook, "Trigger an automation, with its own secret as the bearer token or as the key of X-Hub-Signature-256", public, anyBody)

	route(r, "GET /notices", "listNotices", s.listNotices, "List the notices about automations, newest first")
	routeAction(r, "POST /notices/read", "readNotices", s.readNotices, "Mark notices as read", changed)
	route(r, "GET /notices/channels", "getNoticeChannels", s.getNoticeChannels, "Say where notices go besides the app")
	route(r, "PATCH /notices/channels", "updateNoticeChannels", s.updateNoticeChannels, "Choose where notices go", changed)
	routeAction(r, "POST /notices/test", "testNotices", s.testNotices, "Send a test to each chosen place")
}

// automationError gives the automation package's errors their codes. what names the thing asked for.
func automationError(what string, err error) error {
	for _, known := range []struct {
		cause error
		code  api.Code
	}{
		{schedule.ErrInvalid, api.InvalidSchedule},
		{store.ErrNameTaken, api.Exists},
		{automation.ErrBusy, api.Running},
		{automation.ErrPaused, api.WrongState},
		{automation.ErrEnded, api.WrongState},
		{automation.ErrFull, api.TooFrequent},
		{automation.ErrSecret, api.Unauthorized},
		{webhook.ErrPayload, api.InvalidAttachment},
		{notify.ErrAddress, api.InvalidRequest},
	} {
		if errors.Is(err, known.cause) {
			return api.Fail(known.code, err)
		}
	}
	if errors.As(err, new(automation.Invalid)) {
		return api.Fail(api.InvalidAutomation, err)
	}
	return missing(what, badChoice(api.NoModel, err))
}

func (s *Server) describeAutomation(a automation.Automation) api.Automation {
	described := api.Automation{Automation: a}
	if a.Trigger.Kind == automation.Webhook {
		described.WebhookURL = s.Site.URL + api.WebhookPath + a.ID
	}
	return described
}

func (s *Server) answerWith(a automation.Automation, err error) (api.Automation, error) {
	return s.describeAutomation(a), automationError("automation", err)
}

// onAutomation makes a handler of a method that needs only an id.
func (s *Server) onAutomation(do func(*automation.Service, context.Context, string) (automation.Automation, error)) func(context.Context, *api.OneAutomation) (api.Automation, error) {
	return func(ctx context.Context, in *api.OneAutomation) (api.Automation, error) {
		return s.answerWith(do(s.automations, ctx, in.ID))
	}
}

func (s *Server) listAutomations(ctx context.Context, in *api.Paging) (api.Page[api.Automation], error) {
	all, err := s.automations.List(ctx)
	return paged(all, err, *in, s.describeAutomation)
}

func (s *Server) createAutomation(ctx context.Context, in *api.NewAutomation) (api.Automation, error) {
	return s.answerWith(s.automations.Create(ctx, in.Body.Draft, in.Paused))
}

func (s *Server) updateAutomation(ctx context.Context, in *api.AutomationBody[api.AutomationDraft]) (api.Automation, error) {
	return s.answerWith(s.automations.Update(ctx, in.ID, in.Body.Draft))
}

func (s *Server) deleteAutomation(ctx context.Context, in *api.OneAutomation) (api.None, error) {
	return api.None{}, automationError("automation", s.automations.Delete(ctx, in.ID))
}

func listAutomationTemplates(_ context.Context, in *api.Paging) (api.Page[api.AutomationTemplate], error) {
	return paged(automation.Templates(), nil, *in, func(t automation.Template) api.AutomationTemplate { return api.AutomationTemplate{Template: t} })
}

func (s *Server) previewSchedule(_ context.Context, in *api.Body[schedule.Timetable]) (api.SchedulePreview, error) {
	parsed, err := schedule.Parse(in.Body)
	if err != nil {
		return api.SchedulePreview{}, automationError("", err)
	}
	return api.SchedulePreview{Cron: parsed.Line, Zone: parsed.Zone.String(), Next: api.List(parsed.Preview(s.automations.Now(), previewedTimes))}, nil
}
