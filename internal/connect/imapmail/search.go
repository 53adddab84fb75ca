package imapmail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
)

const (
	// window is how many mails one SEARCH covers. That bounds its answer, and a full page ends the search early.
	window    = 2000
	maxThread = 50
)

// matches yields the UIDs in an open folder that meet the criteria, highest first. If below is set, they are under it.
func (s *session) matches(f *selection, criteria imap.SearchCriteria, below imap.UID) iter.Seq2[imap.UID, error] {
	return func(yield func(imap.UID, error) bool) {
		for top := f.NumMessages; top > 0 && below != 1; top -= min(top, window) {
			bounded := imap.SearchCriteria{SeqNum: []imap.SeqSet{{{Start: top - min(top, window) + 1, Stop: top}}}, NotFlag: []imap.Flag{imap.FlagDeleted}}
			if below > 0 { // which also keeps a mail from coming twice when others are expunged meanwhile
				bounded.UID = []imap.UIDSet{{{Start: 1, Stop: below - 1}}}
			}
			bounded.And(&criteria)
			found, err := s.imap.UIDSearch(&bounded, nil).Wait()
			if err != nil {
				yield(0, s.failed(err))
				return
			}
			for _, uid := range slices.Backward(slices.Sorted(slices.Values(found.AllUIDs()))) {
				below = uid
				if !yield(uid, nil) {
					return
				}
			}
		}
	}
}

// newest returns up to limit of the matches.
func (s *session) newest(f *selection, criteria imap.SearchCriteria, below imap.UID, limit int) (uids []imap.UID, _ error) {
	for uid, err := range s.matches(f, criteria, below) {
		if err != nil {
			return nil, err
		}
		uids = append(uids, uid)
		if len(uids) == limit {
			break
		}
	}
	return uids, nil
}

// scope returns the folders that in: names. Without a name, those are all that hold mail which the user keeps.
func (s *session) scope(name string) ([]folder, error) {
	if name == "" || strings.EqualFold(name, "anywhere") {
		return slices.DeleteFunc(slices.Clone(s.folders), func(f folder) bool {
			return f.role == view || name == "" && (f.role == mailbox.Trash || f.role == mailbox.Spam || f.role == drafts)
		}), nil
	}
	found, ok := s.find(name)
	if !ok {
		return nil, fmt.Errorf("there is no folder %.60q. A search without a query lists the folders", name)
	}
	return []folder{found}, nil
}

// Search takes the id of the last mail that was shown as the name of the next page.
func (s *session) Search(ctx context.Context, text, after string) (page mailbox.Page, _ error) {
	q, err := parseQuery(text, s.client.Now())
	if err == nil {
		err = s.connect(ctx)
	}
	if err != nil {
		return page, err
	}
	folders, err := s.scope(q.folder)
	if err != nil {
		return page, err
	}
	var below imap.UID
	if after != "" {
		last, uid, err := s.locate(ctx, after, false)
		if err != nil {
			return page, err
		}
		below, folders = uid, folders[max(slices.Index(folders, last.folder), 0):]
	} else if text == "" || strings.EqualFold(text, "in:inbox") {
		page.Note = s.folderNames()
	}
	for _, f := range folders {
		opened, err := s.open(f, false)
		if err != nil {
			return page, err
		}
		room := mailbox.PageSize - len(page.Messages)
		uids, err := s.newest(opened, q.criteria, below, room)
		if err != nil {
			return page, err
		}
		found, err := s.fetch(opened, uids, snippetBytes)
		if err != nil {
			return page, err
		}
		for _, m := range found {
			m.Snippet, _ = m.Body.Text(ctx) // a mail is listed also without one
			page.Messages = append(page.Messages, m)
		}
		if len(uids) == room {
			page.Next = opened.id(uids[room-1]).String()
			break
		}
		below = 0
	}
	return page, nil
}

func (s *session) folderNames() string {
	var names []string
	for _, f := range s.folders {
		names = append(names, f.name)
	}
	return "Folders: " + strings.Join(names, ", ")
}

// Arrivals goes by the time at which the server received a mail, which stays when it is moved or renumbered.
func (s *session) Arrivals(ctx context.Context, text string, since time.Time) (arrivals []mailbox.Arrival, _ error) {
	q, err := parseQuery(text, s.client.Now())
	if err == nil {
		err = s.connect(ctx)
	}
	if err != nil {
		return nil, err
	}
	folders, err := s.scope(cmp.Or(q.folder, string(mailbox.Inbox)))
	if err != nil {
		return nil, err
	}
	// The server counts whole days, in a zone of its own.
	q.criteria.And(&imap.SearchCriteria{Since: since.UTC().AddDate(0, 0, -1)})
	for _, f := range folders {
		opened, err := s.open(f, false)
		if err != nil {
			return nil, err
		}
		found, err := s.arrivalsIn(opened, q.criteria, since.Truncate(time.Second))
		if err != nil {
			return nil, err
		}
		arrivals = append(arrivals, found...)
	}
	return arrivals, nil
}

func (s *session) arrivalsIn(f *selection, criteria imap.SearchCriteria, since time.Time) (arrivals []mailbox.Arrival, _ error) {
	for below := imap.UID(0); len(arrivals) < connect.MaxItems; {
		uids, err := s.newest(f, criteria, below, connect.MaxItems)
		if err != nil {
			return nil, err
		}
		found, err := s.fetch(f, uids, 0)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			if !m.Time.Before(since) && !s.isOwn(m) {
				sum := sha256.Sum256(fmt.Append(nil, m.Time.Unix(), m.Header))
				arrivals = append(arrivals, mailbox.Arrival{Key: fmt.Sprintf("%x", sum[:16]), ID: m.ID, Time: m.Time})
			}
		}
		if len(uids) < connect.MaxItems {
			break
		}
		below = uids[len(uids)-1]
	}
	return arrivals, nil
}

// isOwn keeps an automation that answers from starting itself. Whoever forges the address only keeps their mail from firing.
func (s *session) isOwn(m mailbox.Message) bool {
	from, _ := mailbox.ParsePeople("", m.Header.Values("From")) // one that cannot be read is not the user's
	return m.Sent || m.Draft || len(from) == 1 && strings.EqualFold(from[0].Address, s.client.Account.Name)
}

// thread finds the mails that share the first ancestor of one, in its folder, the inbox, the archive and Sent.
func (s *session) thread(home folder, m mailbox.Message) ([]mailbox.Message, error) {
	all := []mailbox.Message{m}
	ids := mailbox.MessageIDs(m.Header.Get("References") + m.Header.Get("In-Reply-To") + m.Header.Get("Message-ID"))
	if len(ids) == 0 {
		return all, nil
	}
	replies := imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{hasHeader("References", ids[0]), hasHeader("In-Reply-To", ids[0])}}}
	criteria := imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{hasHeader("Message-ID", ids[0]), replies}}}
	for _, f := range s.folders {
		if f != home && f.role != mailbox.Inbox && f.role != mailbox.Archive && f.role != sent || len(all) >= maxThread {
			continue
		}
		opened, err := s.open(f, false)
		if err != nil {
			return nil, err
		}
		uids, err := s.newest(opened, criteria, 0, maxThread-len(all))
		if err != nil {
			return nil, err
		}
		found, err := s.fetch(opened, uids, textBytes)
		if err != nil {
			return nil, err
		}
		for _, other := range found {
			// Gmail shows one mail in several folders.
			isSame := func(m mailbox.Message) bool {
				return m.Time.Equal(other.Time) && reflect.DeepEqual(m.Header, other.Header)
			}
			if !slices.ContainsFunc(all, isSame) {
				all = append(all, other)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b mailbox.Message) int { return a.Time.Compare(b.Time) })
	return all, nil
}
