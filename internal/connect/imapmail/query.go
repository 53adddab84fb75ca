package imapmail

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/emersion/go-imap/v2"

	"ambit/internal/connect"
)

const (
	searchTerms = "It knows words, quotes, OR, -, brackets, from: to: cc: subject: in:FOLDER label: is:unread is:read is:starred has:attachment after:2026-01-31 before: newer_than:7d older_than: larger:1M smaller:"
	// maxQueryBytes also bounds how deep brackets go.
	maxQueryBytes = 1000
)

// query is a search in Gmail's language, as far as IMAP can do it.
type query struct {
	criteria imap.SearchCriteria
	// folder is what in: names.
	folder string

	tokens []string
	now    time.Time
}

func parseQuery(text string, now time.Time) (query, error) {
	if len(text) > maxQueryBytes {
		return query{}, fmt.Errorf("the search is over the limit of %d bytes", maxQueryBytes)
	}
	tokens := regexp.MustCompile(`[()-]|(?:"[^"]*"?|[^\s()"])+`).FindAllString(connect.OneLine(text), -1)
	q := query{tokens: tokens, now: now}
	criteria, err := q.group(true)
	if err == nil && len(q.tokens) > 0 {
		err = errors.New("the search has an unmatched bracket")
	}
	q.criteria = criteria
	return q, err
}

func (q *query) next(token string) bool { return len(q.tokens) > 0 && q.tokens[0] == token }

func (q *query) take(token string) bool {
	found := q.next(token)
	if found {
		q.tokens = q.tokens[1:]
	}
	return found
}

// group reads terms that must all match. OR binds its neighbours.
func (q *query) group(top bool) (all imap.SearchCriteria, _ error) {
	for len(q.tokens) > 0 && !q.next(")") {
		if q.take("AND") {
			continue
		}
		either, err := q.term(top && (len(q.tokens) < 2 || q.tokens[1] != "OR"))
		for err == nil && q.take("OR") {
			var other imap.SearchCriteria
			other, err = q.term(false)
			either = imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{either, other}}}
		}
		if err != nil {
			return all, err
		}
		all.And(&either)
	}
	return all, nil
}

// term may name the folder only if top says that all of the search depends on it.
func (q *query) term(top bool) (found imap.SearchCriteria, err error) {
	switch {
	case len(q.tokens) == 0, q.next(")"), q.next("OR"):
		return found, errors.New("the search lacks a term after OR, - or a bracket")
	case q.take("-"):
		found, err = q.term(false)
		return imap.SearchCriteria{Not: []imap.SearchCriteria{found}}, err
	case q.take("("):
		if found, err = q.group(false); err == nil && !q.take(")") {
			err = errors.New("the search has an unmatched bracket")
		}
		return found, err
	}
	word := q.tokens[0]
	q.tokens = q.tokens[1:]
	operator, value, isOperator := strings.Cut(word, ":")
	if !isOperator || strings.Contains(operator, `"`) {
		return imap.SearchCriteria{Text: []string{strings.ReplaceAll(word, `"`, "")}}, nil
	}
	operator, value = strings.ToLower(operator), strings.ReplaceAll(value, `"`, "")
	if operator == "in" && value != "" {
		if !top || q.folder != "" {
			return found, errors.New("a search takes one in:, outside brackets and without OR or -")
		}
		q.folder = value
		return found, nil
	}
	found, ok := q.operator(operator, value)
	if !ok || value == "" {
		return found, fmt.Errorf("the search cannot use %.60q. Put it in quotes to look for that text. %s", word, searchTerms)
	}
	return found, nil
}

func (q *query) operator(name, value string) (found imap.SearchCriteria, ok bool) {
	switch name + ":" + strings.ToLower(value) {
	case "is:unread":
		return imap.SearchCriteria{NotFlag: []imap.Flag{imap.FlagSeen}}, true
	case "is:read":
		return imap.SearchCriteria{Flag: []imap.Flag{imap.FlagSeen}}, true
	case "is:starred":
		return imap.SearchCriteria{Flag: []imap.Flag{imap.FlagFlagged}}, true
	case "has:attachment": // the nearest that IMAP has
		return hasHeader("Content-Type", "multipart/mixed"), true
	}
	switch name {
	case "from", "to", "cc", "bcc", "subject":
		return hasHeader(name, value), true
	case "label":
		return imap.SearchCriteria{Flag: []imap.Flag{imap.Flag(value)}}, isKeyword(value)
	case "after":
		found.Since, ok = parseDay(value)
	case "before":
		found.Before, ok = parseDay(value)
	case "newer_than":
		found.Since, ok = q.ago(value)
	case "older_than":
		found.Before, ok = q.ago(value)
	case "larger":
		found.Larger, ok = parseSize(value)
	case "smaller":
		found.Smaller, ok = parseSize(value)
	}
	return found, ok
}

func hasHeader(name, value string) imap.SearchCriteria {
	return imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: name, Value: value}}}
}

func parseDay(text string) (time.Time, bool) {
	day, err := time.Parse("2006-1-2", strings.ReplaceAll(text, "/", "-"))
	return day, err == nil
}

func parseSize(text string) (int64, bool) {
	size, err := humanize.ParseBytes(text)
	return int64(size), err == nil && size > 0 && size < 1<<32
}

// ago reads 12h, 7d, 2w, 3m or 1y. IMAP then goes by the whole day.
func (q *query) ago(text string) (time.Time, bool) {
	digits := strings.TrimRight(text, "hdwmy")
	number, err := strconv.ParseUint(digits, 10, 10)
	back := -int(number)
	when, known := map[string]time.Time{
		"h": q.now.Add(time.Duration(back) * time.Hour), "d": q.now.AddDate(0, 0, back), "w": q.now.AddDate(0, 0, 7*back),
		"m": q.now.AddDate(0, back, 0), "y": q.now.AddDate(back, 0, 0),
	}[text[len(digits):]]
	return when, known && err == nil
}

// isKeyword says whether IMAP can store a label. Those that start with \ or $ belong to the protocol.
func isKeyword(label string) bool { return connect.MadeOf(label, "_-./+") }
