package api

import (
	"ambit/internal/automation"
	"ambit/internal/automation/schedule"
)

// WebhookPath and an automation's id make the path of its webhook.
const WebhookPath = Base + "/webhooks/"

// Automation is the current state of an automation.
type Automation struct {
	automation.Automation
	WebhookURL string `json:"webhook_url,omitempty" doc:"Where its deliveries are posted."`
}

// AutomationDraft is all that the user says of an automation.
type AutomationDraft struct{ automation.Draft }

// AutomationTemplate is a draft to start from.
type AutomationTemplate struct{ automation.Template }

// NewAutomation asks for an automation.
type NewAutomation struct {
	Paused bool `query:"paused" doc:"Create it paused, so that a trial can come first."`
	Body   AutomationDraft
}

// OneAutomation names an automation, or one of its runs.
type OneAutomation struct {
	ID string `path:"id" maxLength:"64"`
}

// AutomationBody is a body addressed to an automation, or to one of its runs.
type AutomationBody[T any] struct {
	OneAutomation
	Body T
}

// AutomationRuns asks for a page of an automation's history.
type AutomationRuns struct {
	OneAutomation
	Paging
}

// RunNow asks for a run.
type RunNow struct {
	Trial   string `json:"trial,omitempty" enum:"ask,refuse" doc:"Make it a trial, which is a real run that proposes grants. With ask, an action without a grant parks it, and is proposed if allowed. With refuse, each is refused and proposed."`
	Payload string `json:"payload,omitempty" doc:"A sample of what the trigger would bring. It is outside content."`
}

// InboxAnswer answers a parked run's question.
type InboxAnswer struct {
	Hash   string `json:"hash" doc:"That of the question which the user saw."`
	Choice string `json:"choice" enum:"yes,no,always" doc:"Always also adds the question's rules to the automation's grants."`
	Reason string `json:"reason,omitempty" maxLength:"10000" doc:"Passed on to the model with a no."`
}

// AcceptedGrants chooses among the grants that a trial proposed.
type AcceptedGrants struct {
	Grants []string `json:"grants" minItems:"1"`
}

// SchedulePreview is a schedule as Ambit understands it.
type SchedulePreview struct {
	Cron string             `json:"cron"`
	Zone string             `json:"zone" doc:"Local stands for the machine's."`
	Next []schedule.DueTime `json:"next" doc:"The next five."`
}

// Delivered is the answer to a webhook's delivery.
type Delivered struct {
	Run    string `json:"run,omitempty" doc:"Absent for GitHub's ping, which starts none."`
	Repeat bool   `json:"repeat,omitempty" doc:"The same was delivered before, and run is that delivery's."`
}

// NoticeFilter asks for a page of notices.
type NoticeFilter struct {
	Paging
	Unread bool `query:"unread"`
}

// ReadNotices marks notices as read.
type ReadNotices struct {
	Through int64 `json:"through" doc:"The id of the newest that was seen."`
}

// NoticeChoice changes where notices go. A field that is absent changes nothing.
type NoticeChoice struct {
	Desktop    *bool   `json:"desktop,omitempty"`
	WebhookURL *string `json:"webhook_url,omitempty" maxLength:"2000" doc:"Such as Slack's or ntfy's. It is kept in the vault. Empty removes it."`
}
