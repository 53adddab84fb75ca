package store

import (
	"context"
	"encoding/json"
	"time"

	"ambit/internal/msg"
)

// keptNotices is how many notices are held.
const keptNotices = 500

// AutomationNotice is something that the user was told of an automation. It holds nothing of a run's content.
type AutomationNotice struct {
	ID         int64        `json:"id"`
	Time       time.Time    `json:"time"`
	Kind       string       `json:"kind" enum:"parked,failed,paused,day_budget,vault_locked,signed_out,review,finished,disconnected,unchecked,passed_over,full,reminder"`
	Automation string       `json:"automation"`
	Name       string       `json:"name" doc:"The automation's name at the time."`
	Run        string       `json:"run,omitempty"`
	Text       string       `json:"text" doc:"In English, or a reminder's own text."`
	Problem    string       `json:"problem,omitempty" doc:"Why it did not reach the desktop or the webhook."`
	ProblemMsg *msg.Message `json:"problem_msg,omitempty"`
	Read       bool         `json:"read"`
}

// AddNotice saves a notice, and returns its id.
func (s *Store) AddNotice(ctx context.Context, n AutomationNotice) (id int64, err error) {
	data, err := json.Marshal(n)
	if err != nil {
		return 0, err
	}
	if err := s.writer.QueryRowContext(ctx, "INSERT INTO automation_notices (automation, data) VALUES (?, ?) RETURNING id", n.Automation, string(data)).Scan(&id); s.notifyUnless(err) != nil {
		return 0, explainFull(err)
	}
	return id, s.exec(ctx, "DELETE FROM automation_notices WHERE id <= ?", id-keptNotices)
}

// NoticeFailed records why a notice did not get further than the app.
func (s *Store) NoticeFailed(ctx context.Context, id int64, problem *msg.Message) error {
	coded, _ := json.Marshal(problem) // it holds only strings and numbers
	const update = "UPDATE automation_notices SET data = json_set(data, '$.problem', ?, '$.problem_msg', json(?)) WHERE id = ?"
	return s.exec(ctx, update, problem.Text, string(coded), id)
}

// Notices lists the notices, newest first.
func (s *Store) Notices(ctx context.Context, onlyUnread bool) ([]AutomationNotice, error) {
	return query(ctx, s, scanJSON[AutomationNotice],
		"SELECT json_set(data, '$.id', id, '$.read', json(iif(read, 'true', 'false'))) FROM automation_notices WHERE NOT (? AND read) ORDER BY id DESC", onlyUnread)
}

// ReadNotices marks the notices up to an id as read.
func (s *Store) ReadNotices(ctx context.Context, through int64) error {
	return s.exec(ctx, "UPDATE automation_notices SET read = 1 WHERE id <= ?", through)
}

// NoticeChannels says where notices go besides the app.
type NoticeChannels struct {
	Desktop     bool   `json:"desktop"`
	WebhookHost string `json:"webhook_host,omitempty" doc:"The host of the webhook URL, if one is set. The URL itself is in the vault."`
}

// NoticeChannels returns the user's choice.
func (s *Store) NoticeChannels(ctx context.Context) (NoticeChannels, error) {
	return firstOrZero(query(ctx, s, scanJSON[NoticeChannels], "SELECT value FROM settings WHERE name = 'notices'"))
}

// SetNoticeChannels saves the user's choice, and notes it in the audit trail.
func (s *Store) SetNoticeChannels(ctx context.Context, channels NoticeChannels) error {
	value, _ := json.Marshal(channels) // a string and a boolean always encode
	return s.auditChange(ctx, s.exec(ctx, "REPLACE INTO settings VALUES ('notices', ?)", string(value)), "", "notifications set to "+string(value))
}
