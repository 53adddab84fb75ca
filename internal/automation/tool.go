package automation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/app"
	"ambit/internal/automation/schedule"
	"ambit/internal/goal"
	"ambit/internal/msg"
	"ambit/internal/store"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// shownTimes is how many due times an approval shows.
	shownTimes = 3
	// listedText is how many characters of each instruction the model's list holds.
	listedText = 200
)

// scheduleCues are the words of a request for which the tool is listed in a workspace.
const scheduleCues = "remind|schedul|automation|every day|every week|every month|every hour|every morning|every evening|every night|" +
	"every mon|every tue|every wed|every thu|every fri|every sat|every sun|each day|each morning|each week|daily|weekly|monthly|hourly|nightly|" +
	"tomorrow|tonight|ping me|notify me|wake me|리마인|알림|예약|자동화|매일|매주|매달|매월|평일|내일|시에|분 뒤|분 후|시간 뒤|시간 후"

type scheduleInput struct {
	Action    string   `json:"action" jsonschema:"remind, task, list or cancel"`
	Text      string   `json:"text,omitempty" alias:"instruction message prompt" jsonschema:"remind: what the user is shown. task: the whole instruction; its runs see nothing of this conversation"`
	Name      string   `json:"name,omitempty" alias:"id" jsonschema:"A short title; for cancel, the title or ID"`
	At        string   `json:"at,omitempty" jsonschema:"15:00 or 2027-03-01 15:00"`
	In        string   `json:"in,omitempty" jsonschema:"In place of at: 20m, 2h"`
	Every     string   `json:"every,omitempty" jsonschema:"To repeat: hour, day, weekday, or days such as mon,thu"`
	Cron      string   `json:"cron,omitempty" jsonschema:"For any other repeat"`
	Zone      string   `json:"zone,omitempty" jsonschema:"IANA name, if not the user's"`
	Workspace bool     `json:"workspace,omitempty" jsonschema:"The task works in this workspace"`
	Grants    []string `json:"grants,omitempty" jsonschema:"What a task may do unasked besides reading: fetch:HOST, post:TOOL/RECIPIENT, edit:PATH, run:COMMAND"`
	MaxTokens int      `json:"max_tokens,omitempty" jsonschema:"For each run"`
}

// Tool returns the tool schedule for a conversation. It is an app.Config.ScheduleTool.
func Tool(a *app.App, conversation string) *tool.Tool {
	spec := tool.Spec{
		Name: "schedule", Consent: tool.AlwaysAsk, Keywords: "remind reminder alarm automation recurring daily digest later 알림 예약",
		Description: "Set a reminder, have a task run later or regularly, list what is scheduled, or cancel. The user gets a notice each time.",
	}
	prepare := func(ctx context.Context, in scheduleInput) (*tool.Action, error) {
		return New(a, goal.New(a)).prepareCall(ctx, conversation, in)
	}
	t := tool.New(spec, prepare)
	t.Variant = func(arguments string) *tool.Tool {
		var in scheduleInput
		if json.Unmarshal([]byte(arguments), &in) != nil || in.Action != "list" {
			return nil
		}
		listing := *t
		listing.Consent, listing.Variant = tool.PreApproved, nil
		return &listing
	}
	t.Applies = func(cue tool.Cue) bool {
		request := strings.ToLower(cue.Request)
		return slices.ContainsFunc(strings.Split(scheduleCues, "|"), func(word string) bool { return strings.Contains(request, word) })
	}
	return t
}

func (s *Service) prepareCall(ctx context.Context, conversation string, in scheduleInput) (*tool.Action, error) {
	all, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	switch in.Action {
	case "list":
		title := msg.New("title.list_automations", "List what is scheduled")
		return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(context.Context, tool.Invocation) (tool.Result, error) {
			return tool.Result{Text: s.listing(all)}, nil
		}}, nil
	case "cancel":
		return s.prepareCancel(all, in.Name)
	case "remind", "task":
		draft, err := s.draftOf(ctx, conversation, in)
		if err != nil {
			return nil, err
		}
		draft.Name = unusedName(all, draft.Name)
		return s.prepareCreate(ctx, draft)
	}
	return nil, errors.New("action is remind, task, list or cancel")
}

// listing leaves out what runs have answered, which may be outside content.
func (s *Service) listing(all []Automation) string {
	if len(all) == 0 {
		return "Nothing is scheduled."
	}
	var lines []string
	for _, a := range all {
		facts := []string{"task", a.Trigger.String()}
		if a.Reminder {
			facts[0] = "reminder"
		}
		switch {
		case a.Paused != nil:
			facts = append(facts, "paused")
		case a.Next != nil:
			facts = append(facts, "next "+a.Next.At.Format(DueFormat))
		case a.once() && a.LastRun == nil:
			facts = append(facts, "overdue")
		}
		if a.LastRun != nil {
			facts = append(facts, "last run "+string(a.LastRun.State))
		}
		lines = append(lines, fmt.Sprintf("%s %q (%s): %q", a.ID, a.Name, strings.Join(facts, "; "), truncate.End(a.Instruction, listedText)))
	}
	if !Served(s.App.Home) {
		lines = append(lines, "Tell the user: "+NotServed.Text)
	}
	return s.App.Masker().Mask(strings.Join(lines, "\n"))
}

func (s *Service) prepareCancel(all []Automation, name string) (*tool.Action, error) {
	i := slices.IndexFunc(all, func(a Automation) bool { return a.ID == name || strings.EqualFold(a.Name, name) })
	if i < 0 {
		return nil, fmt.Errorf("there is no automation %.80q. Give one of these as name:\n%s", name, s.listing(all))
	}
	found := all[i]
	change := s.scheduleOf(found.Draft)
	change.Cancels, change.Text = found.ID, s.App.Masker().Mask(change.Text)
	title := msg.New("title.cancel_automation", "Cancel “{name}”", found.Name)
	return &tool.Action{Title: title.Text, TitleMsg: title, Effects: tool.Effects{Schedule: change}, Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		return tool.Result{Text: "Cancelled."}, s.Delete(ctx, found.ID)
	}}, nil
}

// draftOf gives a task the model of the conversation, so that its instruction goes to no other provider,
// and the deny and ask rules that the conversation's run was given.
func (s *Service) draftOf(ctx context.Context, conversation string, in scheduleInput) (d Draft, _ error) {
	in.Zone = cmp.Or(in.Zone, s.App.ZoneName()) // the process that fires it may have another TZ
	timetable, err := in.timetable(s.Now())
	if err != nil {
		return d, err
	}
	if strings.TrimSpace(in.Text) == "" {
		return d, errors.New("text is missing")
	}
	d.Name = truncate.End(strings.Join(strings.Fields(cmp.Or(strings.TrimSpace(in.Name), in.Text)), " "), maxName*3/4)
	d.Instruction, d.Trigger = in.Text, Trigger{Kind: Schedule, Schedule: &timetable}
	if d.Reminder = in.Action == "remind"; d.Reminder {
		return d, nil
	}
	d.Grants, d.PerRun.Tokens, d.NotifyFinished = in.Grants, in.MaxTokens, true
	run, _, err := s.App.LastRun(ctx, conversation)
	if err != nil {
		return d, err
	}
	d.Grants = slices.Concat(d.Grants, run.Restrictions)
	d.Model = ChosenModel{Provider: run.Provider, Model: run.Model, Effort: run.Effort}
	if named, err := s.App.Providers.Find(ctx, run.Provider, ""); err != nil || named.BaseURL != run.BaseURL {
		return d, errors.New("a task needs a saved provider, and this conversation's is not saved. Tell the user to save it with `ambit provider add`")
	}
	if !in.Workspace {
		return d, nil
	}
	record, err := s.Store.ConversationByID(ctx, conversation)
	if err != nil || record.Workspace == "" {
		return d, cmp.Or(err, errors.New("this conversation has no workspace, and a task cannot use its scratch folder"))
	}
	d.Workspace, err = s.Store.SourceWorkspace(ctx, record.Workspace)
	return d, err
}

func (in scheduleInput) timetable(now time.Time) (schedule.Timetable, error) {
	t := schedule.Timetable{Zone: in.Zone}
	every := strings.ToLower(strings.ReplaceAll(in.Every, " ", ""))
	if every != "" || in.Cron != "" {
		if in.In != "" {
			return t, errors.New("in is for a single time. Give a repeat its time as at")
		}
		t.Every, t.Cron, t.At = every, in.Cron, in.At
		if !slices.Contains([]string{"", "minute", "hour", "day", "weekday"}, every) {
			t.Every, t.Weekdays = "week", strings.Split(every, ",")
		}
		return t, checkWeekdays(t.Weekdays)
	}
	daily, err := schedule.Parse(schedule.Timetable{Every: "day", At: "00:00", Zone: in.Zone})
	if err != nil {
		return t, err
	}
	switch {
	case (in.At == "") == (in.In == ""):
		return t, errors.New("give either at or in, or every or cron to repeat")
	case in.In != "":
		wait, err := time.ParseDuration(strings.ReplaceAll(in.In, " ", ""))
		if err != nil || wait <= 0 {
			return t, errors.New("in takes minutes and hours, such as 20m or 1h30m. For another day, give at")
		}
		t.Once = now.Add(wait + time.Minute - time.Nanosecond).In(daily.Zone).Format(schedule.OnceFormat) // never early
	case strings.Contains(in.At, "-"):
		t.Once = in.At
	default:
		if daily, err = schedule.Parse(schedule.Timetable{Every: "day", At: in.At, Zone: in.Zone}); err != nil {
			return t, errors.New("at takes the 24-hour clock, such as 15:00 or 2027-03-01 15:00")
		}
		t.Once = daily.Next(now).At.Format(schedule.OnceFormat)
	}
	return t, nil
}

// checkWeekdays holds the model to the names that the workbench's editor knows.
func checkWeekdays(days []string) error {
	for _, day := range days {
		if !slices.Contains(strings.Fields("mon tue wed thu fri sat sun"), day) {
			return errors.New("every takes hour, day, weekday, or days such as mon,thu. For any other repeat, give cron")
		}
	}
	return nil
}

func unusedName(all []Automation, wanted string) string {
	name := wanted
	for n := 2; slices.ContainsFunc(all, func(a Automation) bool { return strings.EqualFold(a.Name, name) }); n++ {
		name = fmt.Sprintf("%s %d", wanted, n)
	}
	return name
}

func (s *Service) prepareCreate(ctx context.Context, d Draft) (*tool.Action, error) {
	if err := s.checkDraft(ctx, &d); err != nil {
		return nil, err
	}
	grants, err := s.parseGrants(d, record{})
	if err = cmp.Or(err, d.checkStillAhead(s.Now())); err != nil {
		return nil, err
	}
	effects := tool.Effects{Schedule: s.scheduleOf(d)}
	if !d.Reminder {
		effects.Schedule.Task = &tool.ScheduledTask{
			Model: d.Model.Provider + "/" + d.Model.Model, Workspace: d.Workspace, Grants: ruleTexts(allowing(grants)),
			RunTokens: d.PerRun.Tokens, Minutes: d.PerRun.Seconds / 60, DayTokens: d.PerDay.Tokens,
		}
		warnings, err := s.taskWarnings(ctx, d, grants)
		if err != nil {
			return nil, err
		}
		effects.Warn(warnings...)
	}
	effects.Warn(s.deliveryWarnings(ctx, d)...)
	title := msg.New("title.schedule", "Schedule “{name}”", d.Name)
	return &tool.Action{Title: title.Text, TitleMsg: title, Effects: effects, Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
		made, err := s.Create(ctx, d, false)
		if err != nil {
			return tool.Result{}, err
		}
		lines := []string{fmt.Sprintf("Scheduled as %s %q. Next: %s.", made.ID, made.Name, strings.Join(s.scheduleOf(d).Next, ", "))}
		if !d.Reminder {
			lines = append(lines, "A notice tells the user when a run has finished. Its answer is on the Automations page.")
		}
		for _, warning := range s.deliveryWarnings(ctx, d) {
			lines = append(lines, "Tell the user: "+warning.Text)
		}
		return tool.Result{Text: strings.Join(lines, "\n")}.WithSummary(d.Trigger.Schedule.Words()), nil
	}}, nil
}

func (s *Service) scheduleOf(d Draft) *tool.Schedule {
	change := &tool.Schedule{Name: d.Name, Text: d.Instruction, When: d.Trigger.String()}
	timetable := d.schedule()
	if timetable == nil {
		return change
	}
	change.WhenMsg = d.Trigger.Schedule.Words()
	if zone := d.Trigger.Schedule.Zone; zone != "" {
		change.WhenMsg = msg.Join(", ", change.WhenMsg, msg.Plain(zone))
	}
	change.When = change.WhenMsg.Text
	for _, due := range timetable.Preview(s.Now(), shownTimes) {
		change.Next = append(change.Next, due.At.Format(DueFormat))
	}
	return change
}

// deliveryWarnings say what would keep a notice from the user, and where a reminder's text goes beyond this machine.
func (s *Service) deliveryWarnings(ctx context.Context, d Draft) (warnings []*msg.Message) {
	if !Served(s.App.Home) {
		warnings = append(warnings, NotServed)
	}
	switch channels, err := s.Store.NoticeChannels(ctx); {
	case err != nil: // saving the automation reports a store that fails
	case channels == store.NoticeChannels{}:
		warnings = append(warnings, msg.New("automation.only_in_app", "Notices appear only in the workbench. `ambit automation notify --desktop`, or the Automations page, also sends them to your desktop or phone."))
	case d.Reminder && channels.WebhookHost != "":
		warnings = append(warnings, msg.New("automation.text_leaves", "The text is also sent to your webhook at {host}.", channels.WebhookHost))
	}
	return warnings
}
