package slack

import (
	"time"

	"ambit/internal/connect"
	"ambit/internal/msg"
)

// checkReply reads the body too, since Slack says no with HTTP 200.
func checkReply(reply *connect.Reply) *connect.Failure {
	body := reply.JSON()
	code := body.Get("error").Str
	if failure := reply.Failure(code); failure != nil {
		return failure
	} else if body.Get("ok").Bool() {
		return nil
	}
	failure := &connect.Failure{Reason: msg.New("slack.answered", "it answered {said}", connect.Quote(code)), Status: reply.Status, Code: code}
	switch code {
	case "":
		failure.Reason, failure.Transient = msg.New("slack.not_slack", "its reply is not Slack's; a proxy or a captive portal may be in the way"), true
	case "invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive":
		failure.Refused = true
	case "ratelimited", "rate_limited":
		failure.Wait = reply.RetryAfter(5 * time.Second)
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout":
		failure.Transient = true
	case "missing_scope":
		failure.Reason = msg.New("slack.missing_scope", "the token lacks the scope {scope}. The user can add it to the app's user token scopes, and connect Slack again", connect.Quote(body.Get("needed").Str))
	default:
		if cure := advice(code); cure != nil {
			failure.Reason = msg.New("slack.refused", "{cause} ({code})", cure, code)
		}
	}
	return failure
}

func advice(code string) *msg.Message {
	switch code {
	case "channel_not_found":
		return msg.New("slack.no_channel", "there is no such channel, or it is private and the user is not in it. slack_channels lists them")
	case "thread_not_found", "message_not_found":
		return msg.New("slack.no_message", "that channel has no such message. It may have been deleted")
	case "user_not_found", "user_not_visible":
		return msg.New("slack.no_person", "there is no such person, or the user may not see them")
	case "not_in_channel":
		return msg.New("slack.not_member", "the user is not in that channel, and must join it in Slack first")
	case "is_archived":
		return msg.New("slack.archived", "that channel is archived")
	case "invalid_cursor":
		return msg.New("slack.cursor", "the cursor is not valid, or has expired. Begin again without one")
	case "not_allowed_token_type":
		return msg.New("slack.needs_user_token", "this needs a user token (xoxp-). Connect Slack again with one")
	case "restricted_action_thread_only_channel":
		return msg.New("slack.threads_only", "that channel takes only replies in threads")
	case "restricted_action_non_threadable_channel", "restricted_action_thread_locked", "cannot_reply_to_message":
		return msg.New("slack.no_replies", "that message takes no replies")
	case "restricted_action", "restricted_action_read_only_channel", "ekm_access_denied", "access_denied", "no_permission", "team_access_not_granted", "accesslimited":
		return msg.New("slack.restricted", "the workspace's settings do not let the user do that. Its administrators can change them")
	}
	return nil
}
