package automation

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"ambit/internal/automation/notify"
	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
	"ambit/internal/vault"
)

const (
	// indexLag is how far each poll looks back past the one before, since a service's search learns of things late.
	indexLag = 15 * time.Minute
	// maxBackoff is the longest wait after a failure, unless a rate limit asks for more.
	maxBackoff = 15 * time.Minute
	// maxQuietFailures is how many polls in a row may fail, for a reason that can pass, until the user gets a notice.
	maxQuietFailures = 6
)

// Polling is how the asking of a connection stands.
type Polling struct {
	Checked time.Time    `json:"checked,omitzero" required:"false" doc:"When the service was last asked with success."`
	Trouble *PollTrouble `json:"trouble,omitempty" doc:"Why it could not be asked since. That is tried again, and pauses nothing."`
}

// PollTrouble is why polls fail.
type PollTrouble struct {
	Code      string       `json:"code" enum:"unreachable,rate_limit,vault_locked,signed_out,disconnected,error"`
	Reason    string       `json:"reason" doc:"In English."`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
	Count     int          `json:"count" doc:"How many polls in a row have failed."`
	Retry     time.Time    `json:"retry" doc:"When the next is due."`
}

// cursor is how far the polls have got. It changes in the same transaction as claims an item.
type cursor struct {
	Polling
	// Tried is when the latest poll began.
	Tried time.Time `json:"tried,omitzero"`
	// Seen holds the keys of the items that have been dealt with and may be listed again, with the Unix time of each.
	Seen map[string]int64 `json:"seen"`
}

func readCursor(a store.StoredAutomation) cursor {
	c := cursor{Seen: map[string]int64{}}
	_ = json.Unmarshal([]byte(a.Cursor), &c) // it is empty before the first poll
	return c
}

// moveCursor changes the cursor of an automation, if that is still armed as it was when a was read.
func (a record) moveCursor(now *store.StoredAutomation, move func(*cursor) error) error {
	if !now.ActiveSince.Equal(a.ActiveSince) || now.Paused != nil {
		return errAlreadyClaimed
	}
	c := readCursor(*now)
	if err := move(&c); err != nil {
		return err
	}
	encoded, err := json.Marshal(c)
	now.Cursor = string(encoded)
	return err
}

func (a record) pollInterval() time.Duration {
	return time.Duration(a.Trigger.Connection.Minutes) * time.Minute
}

// pollDue goes by the wall clock, so that a poll follows sleep at once. So does one when the clock is set back.
func (a record) pollDue(now time.Time) bool {
	c := readCursor(a.StoredAutomation)
	next := c.Tried.Add(a.pollInterval())
	if c.Trouble != nil {
		next = c.Trouble.Retry
	}
	return !now.Before(next) || now.Before(c.Tried)
}

// follow is the source for a connection. It polls as it starts, and then when that is due. No failure ends it.
func (s *Service) follow(ctx context.Context, a record) error {
	for first := true; ; first = false {
		wait := tickInterval
		if err := s.keepPolling(ctx, a.ID, first); err != nil { // the store's, so that no wait could be noted there
			report(ctx, err)
			wait = time.Minute
		}
		if !sleep(ctx, wait) {
			return nil
		}
	}
}

// keepPolling polls if that is due, or anyway, and notes how it went.
func (s *Service) keepPolling(ctx context.Context, id string, anyway bool) error {
	a, err := s.record(ctx, id)
	if now := s.Now(); err == nil && a.Trigger.Connection != nil && a.Paused == nil && (anyway || a.pollDue(now)) {
		if err = s.poll(ctx, a, now); err != nil && !errors.Is(err, errAlreadyClaimed) && ctx.Err() == nil {
			err = s.pollFailed(ctx, a, now, err)
		}
	}
	if errors.Is(err, errAlreadyClaimed) || errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// pollFailed leaves the cursor where it is, so that the next poll that works finds what came meanwhile.
func (s *Service) pollFailed(ctx context.Context, a record, began time.Time, cause error) error {
	var tell notify.Kind
	err := s.Store.UpdateAutomation(ctx, a.ID, func(now *store.StoredAutomation) error {
		return a.moveCursor(now, func(c *cursor) error {
			trouble := &PollTrouble{Reason: cause.Error(), ReasonMsg: msg.Of(cause), Count: 1}
			if c.Trouble != nil {
				trouble.Count += c.Trouble.Count
			}
			var wait time.Duration
			trouble.Code, wait, tell = diagnose(cause, trouble.Count)
			c.Tried, c.Trouble, trouble.Retry = began, trouble, s.Now().Add(wait)
			return nil
		})
	})
	if err != nil || tell == "" {
		return err
	}
	return s.notify(ctx, tell, a, "")
}

// diagnose names the cause of the latest of count failures, and says how long to wait and what to tell the user, if anything.
func diagnose(cause error, count int) (code string, wait time.Duration, tell notify.Kind) {
	if wait = min(time.Minute<<min(count-1, 10), maxBackoff); count >= maxQuietFailures {
		tell = notify.Unchecked
	}
	switch failure, answered := errors.AsType[*connect.Failure](cause); {
	case errors.Is(cause, vault.ErrLocked): // these two take no request to find out
		return codeVaultLocked, time.Minute, notify.VaultLocked
	case errors.Is(cause, connect.ErrNotConnected):
		return "disconnected", time.Minute, notify.Disconnected
	case errors.Is(cause, oauth.ErrSignIn):
		return "signed_out", wait, notify.SignedOut
	case !answered:
		return "error", wait, tell
	case failure.Wait > 0:
		return "rate_limit", max(wait, failure.Wait), tell
	case failure.Transient:
		return "unreachable", wait, tell
	}
	return "error", wait, notify.Unchecked
}
