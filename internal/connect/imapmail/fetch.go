package imapmail

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message"
	messagetext "github.com/emersion/go-message/textproto"

	"ambit/internal/connect/mailbox"
)

// How much is fetched of a mail's headers and of each of its parts, with the transfer encoding.
const (
	headerBytes     = 64 << 10
	snippetBytes    = 8 << 10
	textBytes       = 1 << 20
	attachmentBytes = 17 << 20
)

func (s *session) Headers(ctx context.Context, ids []string) (messages []mailbox.Message, _ error) {
	for _, id := range ids {
		_, m, err := s.fetchOne(ctx, id, 0)
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (s *session) Read(ctx context.Context, id string, thread bool) ([]mailbox.Message, error) {
	home, m, err := s.fetchOne(ctx, id, textBytes)
	if err != nil {
		return nil, err
	} else if thread {
		return s.thread(home, m)
	}
	return []mailbox.Message{m}, nil
}

func (s *session) fetchOne(ctx context.Context, id string, textLimit int64) (folder, mailbox.Message, error) {
	opened, uid, err := s.locate(ctx, id, false)
	if err != nil {
		return folder{}, mailbox.Message{}, err
	}
	found, err := s.fetch(opened, []imap.UID{uid}, textLimit)
	if len(found) == 0 {
		return folder{}, mailbox.Message{}, cmp.Or(err, gone(opened.id(uid)))
	}
	return opened.folder, found[0], nil
}

// fetch returns those of the mails that are still there, in order. With a textLimit they have a Body, whose texts are cut there.
func (s *session) fetch(f *selection, uids []imap.UID, textLimit int64) (messages []mailbox.Message, _ error) {
	if len(uids) == 0 {
		return nil, nil
	}
	options := &imap.FetchOptions{UID: true, Flags: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{{
		Specifier: imap.PartSpecifierHeader, HeaderFields: append(mailbox.HeaderNames(), "Content-Type"), Peek: true, Partial: &imap.SectionPartial{Size: headerBytes},
	}}}
	if textLimit > 0 {
		options.BodyStructure = &imap.FetchItemBodyStructure{Extended: true}
	}
	fetched, err := s.imap.Fetch(imap.UIDSetNum(uids...), options).Collect()
	if err != nil {
		return nil, s.failed(err)
	}
	for _, uid := range uids {
		data := answerFor(uid, fetched)
		if data == nil || slices.Contains(data.Flags, imap.FlagDeleted) {
			continue
		}
		m := mailbox.Message{
			ID: f.id(uid).String(), Time: data.InternalDate, Place: f.name, Sent: f.role == sent, Draft: f.role == drafts,
			Unread: !slices.Contains(data.Flags, imap.FlagSeen), Starred: slices.Contains(data.Flags, imap.FlagFlagged),
			Header: parseHeader(data.BodySection[0].Bytes, data.BodyStructure),
		}
		for _, flag := range data.Flags {
			if isKeyword(string(flag)) {
				m.Labels = append(m.Labels, string(flag))
			}
		}
		if data.BodyStructure != nil {
			m.Body = s.part(m.ID, nil, data.BodyStructure, textLimit)
		}
		messages = append(messages, m)
	}
	return messages, nil
}

// answerFor passes over the changes of flags that a server may report among its answers.
func answerFor(uid imap.UID, fetched []*imapclient.FetchMessageBuffer) *imapclient.FetchMessageBuffer {
	for _, data := range fetched {
		if data.UID == uid && len(data.BodySection) > 0 {
			return data
		}
	}
	return nil
}

// parseHeader keeps what it can read of a damaged header. Older programs write headers
// without encoding them, in the charset of the text.
func parseHeader(raw []byte, structure imap.BodyStructure) textproto.MIMEHeader {
	parsed, _ := messagetext.ReadHeader(bufio.NewReader(bytes.NewReader(raw)))
	_, parameters, _ := (&message.Header{Header: parsed}).ContentType()
	charset := parameters["charset"]
	if structure != nil {
		structure.Walk(func(_ []int, part imap.BodyStructure) bool {
			if single, ok := part.(*imap.BodyStructureSinglePart); ok {
				charset = cmp.Or(charset, single.Params["charset"])
			}
			return true
		})
	}
	header := textproto.MIMEHeader{}
	for _, name := range mailbox.HeaderNames() {
		if value := parsed.Get(name); !utf8.ValidString(value) {
			header.Set(name, mailbox.Decode([]byte(value), charset))
		} else if value != "" {
			header.Set(name, value)
		}
	}
	return header
}

// part describes the part of a mail at a path, which is empty for the whole.
func (s *session) part(id string, path []int, structure imap.BodyStructure, textLimit int64) mailbox.Part {
	part := mailbox.Part{Type: structure.MediaType()}
	single, ok := structure.(*imap.BodyStructureSinglePart)
	if !ok {
		for i, child := range structure.(*imap.BodyStructureMultiPart).Children {
			part.Parts = append(part.Parts, s.part(id, append(slices.Clone(path), i+1), child, textLimit))
		}
		return part
	}
	if path == nil {
		path = []int{1}
	}
	part.Filename, part.Charset, part.Size = filename(single), single.Params["charset"], uint64(single.Size)
	if strings.EqualFold(single.Encoding, "base64") { // 57 bytes to a line of 78
		part.Size = part.Size * 57 / 78
	}
	limit, isText := int64(attachmentBytes), part.Filename == "" && strings.HasPrefix(part.Type, "text/")
	if isText {
		limit = textLimit
	}
	part.Load = func(ctx context.Context) ([]byte, error) {
		cut := int64(single.Size) > limit
		if cut && !isText {
			return nil, errors.New("the file is too large to read. The user can download it into a workspace")
		}
		content, err := s.load(ctx, id, path, single.Encoding, limit)
		if cut {
			content = append(content, "\n[The rest of this text was left out.]"...)
		}
		return content, err
	}
	return part
}

func (s *session) load(ctx context.Context, id string, path []int, encoding string, limit int64) ([]byte, error) {
	opened, uid, err := s.locate(ctx, id, false)
	if err != nil {
		return nil, err
	}
	section := &imap.FetchItemBodySection{Part: path, Peek: true, Partial: &imap.SectionPartial{Size: limit}}
	fetched, err := s.imap.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{section}}).Collect()
	data := answerFor(uid, fetched)
	if err != nil || data == nil {
		return nil, cmp.Or(s.failed(err), gone(opened.id(uid)))
	}
	var header message.Header
	header.Set("Content-Transfer-Encoding", encoding)
	header.Set("Content-Type", "application/octet-stream")
	entity, _ := message.New(header, bytes.NewReader(data.BodySection[0].Bytes)) // an unknown encoding is left as it is
	content, _ := io.ReadAll(entity.Body)                                        // what comes before a cut or a fault is still worth reading
	return content, nil
}

func filename(part *imap.BodyStructureSinglePart) string {
	var name string
	if disposition := part.Disposition(); disposition != nil {
		name = parameter(disposition.Params, "filename")
	}
	name = cmp.Or(name, parameter(part.Params, "name"))
	if !utf8.ValidString(name) {
		return mailbox.Decode([]byte(name), part.Params["charset"])
	}
	return name
}

// parameter also reads the forms of RFC 2231, which a server passes on as they are: name*=charset'language'text, or that in numbered pieces.
func parameter(all map[string]string, name string) string {
	text := all[name+"*"]
	encoded := text != "" || all[name+"*0*"] != ""
	for i := range len(all) {
		text += cmp.Or(all[fmt.Sprint(name, "*", i, "*")], all[fmt.Sprint(name, "*", i)])
	}
	parts := strings.SplitN(text, "'", 3)
	if !encoded || len(parts) < 3 {
		return cmp.Or(text, all[name])
	}
	raw, _ := url.PathUnescape(parts[2]) // else it is shown as it is
	return mailbox.Decode([]byte(cmp.Or(raw, parts[2])), parts[0])
}
