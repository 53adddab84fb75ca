package connect

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/truncate"
)

// ErrOutcomeUnknown is wrapped by the error of a write whose outcome is not known.
var ErrOutcomeUnknown = msg.New("connect.unsure", "It may have gone through all the same, and was not sent again. Look whether it did before you repeat it")

// Failure is why a request did not succeed.
type Failure struct {
	// Reason names the cause and what to do. It quotes the service only through Quote, and never what others wrote.
	Reason *msg.Message
	// Status is the HTTP status, and Code the service's own word for the cause.
	Status int
	Code   string
	// Wait is set if a rate limit turned the request away, undone.
	Wait time.Duration
	// Refused says that the token was.
	Refused bool
	// Transient says that the service is in trouble, so that nobody knows whether it did what was asked.
	Transient bool
	// unsent says that the request never left.
	unsent bool
}

func (f *Failure) Error() string { return f.Reason.Error() }

func (f *Failure) Unwrap() error { return f.Reason }

// Advise adds what to do about it, unless that is nil.
func (f *Failure) Advise(advice *msg.Message) { f.Reason = msg.Join(". ", f.Reason, advice) }

// HasStatus says whether a service answered with one of these statuses.
func HasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && slices.Contains(statuses, failure.Status)
}

// HasCode says whether it gave one of these codes.
func HasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && slices.Contains(codes, failure.Code)
}

// Failure judges a reply by its status alone, and returns nil for a success.
// A service's CheckReply adds what it knows. message is the service's own.
func (r *Reply) Failure(message string) *Failure {
	if r.Status/100 == 2 {
		return nil
	}
	said := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	if message != "" {
		said += ": " + Quote(message)
	}
	failure := &Failure{
		Reason: msg.Plain(said), Status: r.Status,
		Refused: r.Status == http.StatusUnauthorized, Transient: r.Status >= http.StatusInternalServerError || r.Status == http.StatusRequestTimeout,
	}
	if r.Status == http.StatusTooManyRequests {
		failure.Wait = r.RetryAfter(5 * time.Second)
	}
	return failure
}

// RetryAfter returns the wait that the reply asks for, of at least a second, or else usual.
func (r *Reply) RetryAfter(usual time.Duration) time.Duration {
	header := r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second)
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(at.Sub(r.Received), time.Second)
	}
	return usual
}

// Quote makes a service's message fit for an error.
func Quote(message string) string { return strconv.Quote(Line(message, 300)) }

// Line makes one line of text, of at most limit characters. Each field from outside that
// shares a line with others goes through it, so that it cannot pose as further lines.
func Line(text string, limit int) string {
	return truncate.End(strings.Join(strings.Fields(text), " "), limit)
}
