package imapmail

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
)

// The roles that only this package acts on.
const (
	sent   mailbox.Role = "sent"
	drafts mailbox.Role = "drafts"
	// view is a folder that only shows mail that is also in others.
	view mailbox.Role = "view"
)

type folder struct {
	name string
	role mailbox.Role
	// declared says that the server gave the role, which was not just guessed from the name.
	declared bool
}

// key stands for the folder in an id.
func (f folder) key() string {
	sum := sha256.Sum256([]byte(f.name))
	return fmt.Sprintf("%x", sum[:4])
}

func (s *session) listFolders() error {
	var options *imap.ListOptions
	if caps := s.imap.Caps(); caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended) {
		options = &imap.ListOptions{ReturnSpecialUse: true}
	}
	listed, err := s.imap.List("", "*", options).Collect()
	s.folders = nil
	for _, entry := range listed {
		if slices.Contains(entry.Attrs, imap.MailboxAttrNoSelect) || slices.Contains(entry.Attrs, imap.MailboxAttrNonExistent) {
			continue
		}
		found := folder{name: entry.Mailbox, role: s.declaredRole(entry), declared: true}
		if found.role == "" {
			found.role, found.declared = usualRole(entry), false
		}
		s.folders = append(s.folders, found)
	}
	// In the order of a search.
	rank := func(f folder) int {
		return -slices.Index([]mailbox.Role{sent, mailbox.Archive, mailbox.Inbox}, f.role)
	}
	slices.SortFunc(s.folders, func(a, b folder) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.name, b.name)) })
	return s.failed(err)
}

func (s *session) declaredRole(entry *imap.ListData) mailbox.Role {
	if entry.Mailbox == "INBOX" {
		return mailbox.Inbox
	}
	roles := map[imap.MailboxAttr]mailbox.Role{
		imap.MailboxAttrArchive: mailbox.Archive, imap.MailboxAttrTrash: mailbox.Trash, imap.MailboxAttrJunk: mailbox.Spam,
		imap.MailboxAttrSent: sent, imap.MailboxAttrDrafts: drafts,
		imap.MailboxAttrAll: view, imap.MailboxAttrFlagged: view, imap.MailboxAttrImportant: view,
	}
	if s.imap.Caps().Has(capGmail) { // where to archive is to move to All Mail
		roles[imap.MailboxAttrAll] = mailbox.Archive
	}
	for _, attribute := range entry.Attrs {
		if role := roles[attribute]; role != "" {
			return role
		}
	}
	return ""
}

// usualRole knows the names that folders have on servers that declare no roles.
func usualRole(entry *imap.ListData) mailbox.Role {
	switch strings.ToLower(strings.TrimPrefix(entry.Mailbox, "INBOX"+string(entry.Delim))) {
	case "archive", "archives":
		return mailbox.Archive
	case "trash", "deleted items", "deleted messages", "휴지통", "지운편지함":
		return mailbox.Trash
	case "junk", "spam", "junk e-mail", "junk email", "bulk mail", "스팸메일함", "스팸편지함":
		return mailbox.Spam
	case "sent", "sent items", "sent messages", "sent mail", "보낸메일함", "보낸편지함":
		return sent
	case "drafts", "draft", "임시보관함":
		return drafts
	}
	return ""
}

// find takes a folder's exact name, a role, or a name in another case, in that order.
func (s *session) find(name string) (folder, bool) {
	role := mailbox.Role(strings.ToLower(name))
	for _, matches := range []func(folder) bool{
		func(f folder) bool { return f.name == name },
		func(f folder) bool { return f.role == role && f.declared },
		func(f folder) bool { return f.role == role },
		func(f folder) bool { return strings.EqualFold(f.name, name) },
	} {
		if i := slices.IndexFunc(s.folders, matches); i >= 0 {
			return s.folders[i], true
		}
	}
	return folder{}, false
}

// destination is find for a place to put mail. If there is none, it returns the folder to create.
func (s *session) destination(name string) (_ folder, exists bool, _ error) {
	if found, ok := s.find(name); ok {
		return found, true, nil
	}
	usual := map[string]string{"archive": "Archive", "trash": "Trash", "spam": "Junk", "sent": "Sent", "drafts": "Drafts"}
	entry := &imap.ListData{Mailbox: cmp.Or(usual[strings.ToLower(name)], name)}
	role := usualRole(entry)
	if s.imap.Caps().Has(imap.CapNamespace) { // some servers keep all folders under INBOX
		spaces, err := s.imap.Namespace().Wait()
		if err != nil {
			return folder{}, false, s.failed(err)
		} else if len(spaces.Personal) > 0 {
			prefix := spaces.Personal[0].Prefix
			entry.Mailbox = prefix + strings.TrimPrefix(entry.Mailbox, prefix)
		}
	}
	if found, ok := s.find(entry.Mailbox); ok {
		return found, true, nil
	}
	return folder{name: entry.Mailbox, role: role}, false, nil
}

// ensure is destination that creates what is missing.
func (s *session) ensure(name string) (folder, error) {
	found, exists, err := s.destination(name)
	if err != nil || exists {
		return found, err
	}
	if err := s.imap.Create(found.name, nil).Wait(); err != nil {
		return found, s.failed(err)
	}
	_ = s.imap.Subscribe(found.name).Wait() // only so that other mail programs show it
	s.folders = append(s.folders, found)
	return found, nil
}

// selection is an open folder.
type selection struct {
	folder
	*imap.SelectData
	writable bool
}

func (s *session) open(f folder, writable bool) (*selection, error) {
	if now := s.selected; now != nil && now.name == f.name && (now.writable || !writable) {
		return now, nil
	}
	s.selected = nil
	data, err := s.imap.Select(f.name, &imap.SelectOptions{ReadOnly: !writable}).Wait()
	if err != nil {
		return nil, s.failed(err)
	}
	s.selected = &selection{f, data, writable}
	return s.selected, nil
}

// mailID names one mail for as long as it stays in its folder, and the folder keeps its numbering.
type mailID struct {
	folder   string
	validity uint32
	uid      imap.UID
}

func (f *selection) id(uid imap.UID) mailID { return mailID{f.key(), f.UIDValidity, uid} }

func (id mailID) String() string {
	return fmt.Sprintf("%s-%s-%d", id.folder, strconv.FormatUint(uint64(id.validity), 36), id.uid)
}

func parseID(given string) (mailID, error) {
	parts := strings.Split(strings.ToLower(strings.TrimSpace(given)), "-")
	if len(parts) == 3 && len(parts[0]) == 8 && connect.MadeOf(parts[0], "") {
		validity, validityErr := strconv.ParseUint(parts[1], 36, 32)
		uid, uidErr := strconv.ParseUint(parts[2], 10, 32)
		if validityErr == nil && uidErr == nil && uid > 0 {
			return mailID{parts[0], uint32(validity), imap.UID(uid)}, nil
		}
	}
	return mailID{}, errors.New("that is not a mail's id or a page. Take it from mail_search")
}

// locate opens the folder of a mail. It fails if the id could now mean another mail.
func (s *session) locate(ctx context.Context, given string, writable bool) (*selection, imap.UID, error) {
	id, err := parseID(given)
	if err == nil {
		err = s.connect(ctx)
	}
	if err != nil {
		return nil, 0, err
	}
	matching := slices.DeleteFunc(slices.Clone(s.folders), func(f folder) bool { return f.key() != id.folder })
	if len(matching) != 1 {
		return nil, 0, gone(id)
	}
	opened, err := s.open(matching[0], writable)
	if err == nil && opened.UIDValidity != id.validity {
		err = fmt.Errorf("the server has renumbered the folder of mail %s, so its ids are no longer valid. Search again", id)
	}
	return opened, id.uid, err
}

func gone(id mailID) error {
	return fmt.Errorf("mail %s is no longer there. A mail gets a new id when it is moved, so search again", id)
}
