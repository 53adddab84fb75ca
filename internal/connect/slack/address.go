package slack

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// address is a channel or a person as the model named them, and perhaps a message there.
type address struct{ place, ts string }

// isID reports whether text has the form of an id that starts with one of those letters.
func isID(text, letters string) bool {
	return len(text) >= 9 && len(text) <= 20 && strings.Contains(letters, text[:1]) && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// timestamp reads a message's ts, also in the form that a link has. It returns nothing for other text.
func timestamp(text string) string {
	seconds, micros, dotted := strings.Cut(strings.TrimPrefix(text, "p"), ".")
	if !dotted && len(seconds) == 16 {
		seconds, micros = seconds[:10], seconds[10:]
	}
	if len(seconds) != 10 || len(micros) != 6 || strings.Trim(seconds+micros, "0123456789") != "" {
		return ""
	}
	return seconds + "." + micros
}

// timeOf returns when the message with a ts was sent.
func timeOf(ts string) time.Time {
	micros, _ := strconv.ParseInt(strings.ReplaceAll(timestamp(ts), ".", ""), 10, 64) // what is no ts is from long ago
	return time.UnixMicro(micros)
}

// parseAddress reads a name, an id, Slack's markup for either, or a link to a channel or a message.
func parseAddress(text string) (address, error) {
	text = strings.Trim(text, " \t\r\n\"'`")
	if inner, bracketed := strings.CutPrefix(text, "<"); bracketed {
		text, _, _ = strings.Cut(strings.TrimSuffix(inner, ">"), "|")
	}
	if !strings.Contains(text, "/") {
		return address{place: text}, nil
	} else if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	link, err := url.Parse(strings.ReplaceAll(text, "&amp;", "&"))
	if err != nil || !strings.HasSuffix("."+strings.ToLower(link.Hostname()), "."+host) {
		return address{}, errors.New("that is not a link to Slack. Give #name, @handle, an id, or a link to a channel or a message")
	}
	found := address{ts: timestamp(link.Query().Get("thread_ts"))}
	for part := range strings.FieldsFuncSeq(link.Path, func(r rune) bool { return r == '/' || r == '-' }) {
		if found.ts = cmp.Or(found.ts, timestamp(part)); isID(part, "CGDUW") {
			found.place = cmp.Or(found.place, part)
		}
	}
	if found.place == "" {
		return address{}, errors.New("that link leads to no channel and no message. Use “Copy link” on one in Slack")
	}
	return found, nil
}

// parseMessage reads the two arguments that name a message. Either may be a link to it, or message its ts.
// If both name a place, other is the second, which must be the same.
func parseMessage(channel, message string) (found address, other string, err error) {
	if found, err = parseAddress(channel); err != nil {
		return found, "", err
	}
	named, err := parseAddress(message)
	switch ts := timestamp(named.place); {
	case err != nil:
		return found, "", err
	case ts != "":
		found.ts = ts
	case named.ts != "":
		found, other = named, found.place
	case named.place != "":
		return found, "", errors.New("a message is named by its link, or by its channel and its ts, such as 1700000000.000100")
	}
	if found.place == "" {
		return found, "", errors.New("the channel is missing. Give it, or a link to the message")
	}
	return found, other, nil
}
