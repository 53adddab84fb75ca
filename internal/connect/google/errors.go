package google

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// product is one of the APIs, each of which is enabled and rate-limited by itself.
type product struct {
	base, title, service  string
	readScope, writeScope string
}

func productAt(address string) product {
	for _, p := range []product{
		{gmailAPI + "messages/batchModify", "Gmail API", "gmail.googleapis.com", scopeMail, scopeModify},
		{gmailAPI + "labels", "Gmail API", "gmail.googleapis.com", scopeMail, scopeModify},
		{gmailAPI, "Gmail API", "gmail.googleapis.com", scopeMail, scopeCompose},
		{calendarAPI, "Google Calendar API", "calendar-json.googleapis.com", scopeCalendar, scopeEvents},
		{driveAPI, "Google Drive API", "drive.googleapis.com", scopeDrive, scopeDrive},
	} {
		if strings.HasPrefix(address, p.base) {
			return p
		}
	}
	return product{title: "API", readScope: scopeEmail}
}

func writes(request connect.Request) bool { return request.Method != "" && !request.Reads }

// limited names a request's rate limit. Writes have their own: a spent quota for sending lasts for hours, and stops no read.
func limited(request connect.Request) connect.Request {
	api := productAt(request.URL)
	if request.Limit = api.service; writes(request) {
		request.Limit += " " + api.writeScope
	}
	return request
}

func checkReply(reply *connect.Reply) *connect.Failure {
	if reply.Status/100 == 2 {
		return nil
	}
	refusal := reply.JSON().Get("error")
	message := refusal.Get("message").String()
	failure := reply.Failure(message)
	// The cause is in the older list, the newer one or both. OAuth's endpoints give a bare word.
	failure.Code = cmp.Or(refusal.Get("errors.0.reason").String(), refusal.Get("details.#.reason|0").String(), refusal.Str)
	is := func(codes ...string) bool { return slices.Contains(codes, failure.Code) }
	api := productAt(reply.Request.URL)
	switch {
	case failure.Transient:
	case is("insufficientPermissions", "ACCESS_TOKEN_SCOPE_INSUFFICIENT"):
		scope := api.readScope
		if writes(reply.Request) {
			scope = api.writeScope
		}
		failure.Reason = msg.New("google.missing_scope", "the sign-in lacks the scope {scope}, which was declined or not asked for. The user can connect again and tick it: on the Connections page, or with `ambit connect google`", scope)
	case is("accessNotConfigured", "SERVICE_DISABLED"):
		failure.Reason = msg.New("google.api_disabled", "the {api} is not enabled in the client's Google Cloud project. The user can enable it at {url} and try again a minute later", api.title, console+"apis/library/"+api.service)
	case is("dailyLimitExceeded", "quotaExceeded"):
		failure.Reason, failure.Wait = msg.New("google.quota", "a usage limit of the {api} is reached, so nothing was done. Try again in some hours", api.title), 0
	case failure.Wait > 0, is("rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"):
		failure.Wait = reply.RetryAfter(waitIn(message, reply.Received))
	case is("domainPolicy"):
		failure.Reason = msg.New("google.blocked", "the account's Google Workspace administrator has blocked the {api} for this app. Ask them to allow it", api.title)
	case is("failedPrecondition") && api.base == gmailAPI:
		failure.Advise(msg.New("google.no_gmail", "Check that the account has Gmail"))
	case is("requiredAccessLevel", "forbiddenForNonOrganizer"):
		failure.Reason = msg.New("google.no_write_access", "the account may not change that calendar or event. Ask its owner for access")
	case is("exportSizeLimitExceeded"):
		failure.Reason = msg.New("google.export_too_large", "the document is over Drive's limit of 10 MB for exports. Copy the part that is needed into a smaller one")
	case is("cannotExportFile", "cannotDownloadFile"):
		failure.Reason = msg.New("google.no_download", "the file's owner does not allow it to be downloaded. Ask them to")
	case reply.Status == http.StatusPreconditionFailed:
		failure.Reason = msg.New("google.event_changed", "nothing was done, since the event was changed meanwhile. Read it again first")
	case reply.Status == http.StatusGone:
		failure.Reason = msg.New("google.event_deleted", "the event has been deleted")
	case reply.Status == http.StatusNotFound:
		failure.Reason = msg.New("google.not_found", "nothing has that id, or it is not shared with this account. Take the id from a search or a listing")
	}
	return failure
}

// waitIn returns the wait that Gmail gives at the end of a message, or else a usual one.
func waitIn(message string, now time.Time) time.Duration {
	_, rest, _ := strings.Cut(message, "Retry after ")
	stamp, _, _ := strings.Cut(rest, " ")
	if at, err := time.Parse(time.RFC3339, stamp); err == nil {
		return max(at.Sub(now), time.Second)
	}
	// The quotas are per minute, and a request's attempts should span one.
	return 20 * time.Second
}
