package google

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
)

func newMail() connect.Trigger {
	return connect.Trigger{
		Name: "gmail_mail", Title: connect.Localized{En: "New mail in Gmail", Ko: "Gmail에 새 메일이 올 때"},
		Query: connect.Field{
			Name: "query", Optional: true, Label: connect.Localized{En: "Search", Ko: "검색어"},
			Hint: connect.Localized{
				En: "As in Gmail's search box, such as from:example.com subject:bug. Empty means the whole inbox.",
				Ko: "Gmail 검색창과 같이 입력합니다. 예: from:example.com subject:bug. 비워 두면 받은편지함 전체가 대상입니다.",
			},
		},
		Poll: mailProvider().Poll,
	}
}

func (g *gmail) Arrivals(ctx context.Context, search string, since time.Time) (items []mailbox.Arrival, _ error) {
	search = cmp.Or(search, "in:inbox")
	if !enclosable(search) {
		return nil, msg.New("google.search_unbalanced", "the search has an unmatched bracket or quotation mark. Close it, or leave it out")
	}
	// The brackets keep an OR from reaching the bounds. The user's own mail is left
	// out, or an automation that answers would start itself. after: counts whole seconds.
	bounded := fmt.Sprintf("after:%d -in:sent -in:drafts (%s)", max(since.Unix()-1, 0), search)
	query := url.Values{"q": {bounded}, "maxResults": {strconv.Itoa(connect.MaxItems)}}
	for token := ""; len(items) < connect.MaxItems; {
		page, err := list(ctx, g.client, gmailAPI+"messages", query, "messages", token)
		if err != nil {
			return nil, err
		}
		ids := page.Get("messages.#.id").Array()
		for _, id := range ids {
			items = append(items, mailbox.Arrival{Key: id.String(), ID: id.String()})
		}
		if token = nextPage(page); token == "" {
			break
		} else if len(ids) == 0 {
			return nil, msg.New("google.search_unfinished", "Gmail did not finish the search. Make it narrower")
		}
	}
	return items, nil
}

// enclosable says whether a search stays inside brackets put around it. Gmail publishes
// no grammar, so its brackets must pair up both inside each quotation and outside them all.
func enclosable(search string) bool {
	pieces := strings.Split(search, `"`)
	var outside strings.Builder
	for i, piece := range pieces {
		if i%2 == 0 {
			outside.WriteString(piece)
		} else if !paired(piece) {
			return false
		}
	}
	return len(pieces)%2 == 1 && paired(outside.String())
}

func paired(text string) bool {
	var awaited []rune
	for _, r := range text {
		switch r {
		case '(':
			awaited = append(awaited, ')')
		case '{':
			awaited = append(awaited, '}')
		case ')', '}':
			if len(awaited) == 0 || awaited[len(awaited)-1] != r {
				return false
			}
			awaited = awaited[:len(awaited)-1]
		}
	}
	return len(awaited) == 0
}
