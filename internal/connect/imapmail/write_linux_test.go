package imapmail_test

import (
	"encoding/base64"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/connect/imapmail/mailtest"
)

// state describes all mail without its ids.
func (r rig) state() []string {
	text := regexp.MustCompile(`id \S+`).ReplaceAllString(r.Text("mail_search", args{"query": "in:anywhere"}), "")
	return slices.Sorted(strings.SplitSeq(text, "\n\n"))
}

func TestMailIsOrganizedAndPutBackOnAnyServer(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"modern":       specialUse,
		"without MOVE": specialUse + "imap_capability = IMAP4rev1 UIDPLUS\n",
		"bare":         "imap_capability = IMAP4rev1\n",
		"under INBOX":  "namespace inbox {\n inbox = yes\n prefix = INBOX.\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			r := signedIn(t, settings)
			r.Add(mail{Raw: plain("other@example.com", "Marked by another program", ""), Flags: "T"})
			r.Add(mail{Raw: plain("shop@example.com", "Bill", ""), Time: time.Now().AddDate(0, 0, -3)})
			r.Add(mail{Raw: plain("shop@example.com", "Seen", ""), Flags: "FS"})
			r.Add(mail{Raw: plain("spam@example.net", "Junk", "")})
			r.Add(mail{Raw: plain("ana@example.com", "Plan", "")})
			before, ids := r.state(), r.ids("")
			text := r.Text("mail_organize", changes(
				args{"ids": ids[2:], "move_to": "archive", "read": true, "starred": false, "add_labels": []string{"Receipts"}},
				args{"ids": ids[1:2], "move_to": "trash"}, args{"ids": ids[:1], "move_to": "업무"}), "Changed 4")
			same(t, []string{r.subjects("in:inbox"), r.subjects("in:archive label:receipts is:read -is:starred"), r.subjects("in:trash"), r.subjects("is:unread")},
				[]string{"", "Bill, Seen", "Junk", "Plan"})
			same(t, len(r.Stored(mailtest.Me, "Ablage")) == 2, strings.Contains(settings, "Ablage"))
			r.refuses("mail_read", args{"id": ids[0]}, "no longer there")

			r.Text("mail_organize", undoIn(t, text), "Changed 4")
			same(t, r.state(), before)
			holds(t, r.Stored(mailtest.Me, ""), "Marked by another program")
		})
	}
}

func TestACopyThatFailsLosesNoMail(t *testing.T) {
	r := signedIn(t, "imap_capability = IMAP4rev1 UIDPLUS\n")
	r.Add(mail{Raw: plain("ana@example.com", "Old", ""), Folder: "Archive"})
	r.Add(mail{Raw: plain("ana@example.com", "Only copy", "")})
	same(t, os.Chmod(r.Path(mailtest.Me, "Archive")+"/tmp", 0o500), nil)
	t.Cleanup(func() { _ = os.Chmod(r.Path(mailtest.Me, "Archive")+"/tmp", 0o700) })
	r.refuses("mail_organize", changes(args{"ids": r.ids("in:inbox"), "move_to": "archive"}), "the server refused")
	same(t, r.subjects("in:inbox"), "Only copy")
}

func TestTheTrashAsksUnderItsOwnNameTooAndNoLabelIsAFlag(t *testing.T) {
	r := signedIn(t, specialUse)
	r.Add(mail{Raw: plain("ana@example.com", "Keep", "")})
	ids := r.ids("")
	action, _ := r.Prepare("mail_organize", changes(args{"ids": ids, "move_to": "papierkorb"}))
	same(t, []any{action.Effects.Post.Batches[0].Change, action.Effects.Post.NoRule}, []any{"move to the trash", true})
	r.refuses("mail_organize", changes(args{"ids": ids, "add_labels": []string{`\Deleted`}}), "cannot store the label")
}

func TestAReplyWithAFileArrivesAndIsKeptInSent(t *testing.T) {
	r := signedIn(t, specialUse)
	r.Add(mail{Time: time.Now().Add(-time.Hour), Raw: "From: Ana <ana@example.com>\nSubject: =?utf-8?Q?Plan=0D=0AX-Injected:_yes?=\nMessage-ID: <first@example.com>\n\nSend it?\n"})
	id := r.ids("")[0]
	r.Files = map[string]string{"out/계획.bin": "\x00\xff\r\n.\r\n"}
	body := "Here.\n.\nRCPT TO:<spy@example.com>\n"
	r.Text("mail_send", args{"in_reply_to": id, "bcc": []string{mailtest.Bob}, "body": body, "attach": []string{"out/계획.bin"}}, "A copy is in Sent")
	for _, address := range []string{mailtest.Ana, mailtest.Bob} {
		got := r.Delivered(address, 1)[0].Raw
		holds(t, got, "In-Reply-To: <first@example.com>", "\n\n"+body, base64.StdEncoding.EncodeToString([]byte(r.Files["out/계획.bin"])))
		lacks(t, got, "Bcc:", "\nX-Injected", "out/")
	}
	kept := r.Stored(mailtest.Me, "Gesendet")
	same(t, []any{len(kept), kept[0].Flags}, []any{1, "S"})
	r.Text("mail_read", args{"id": id, "thread": true}, "=== Mail 1 of 2\nid "+id, "| sent | in Gesendet", "Bcc: <bob@example.com>", "Attachment: 계획.bin")
}

func TestADraftIsSavedAndARefusedRecipientStopsTheWholeMail(t *testing.T) {
	r := signedIn(t, "")
	in := args{"to": []string{mailtest.Ana, "nobody@example.com"}, "subject": "Hello", "body": "Hi."}
	r.Text("mail_draft", in, "not sent")
	same(t, r.Stored(mailtest.Me, "Drafts")[0].Flags, "DS")
	err := r.Fails("mail_send", in, "nothing was sent", "recipient 2 of 2", "550")
	same(t, errors.Is(err, connect.ErrOutcomeUnknown), false)
	lacks(t, r.Log(), " <= ") // how Exim logs a mail that it took
	same(t, r.subjects(""), "")
}

func TestASendWhoseAnswerIsLostIsNotRepeatedUnasked(t *testing.T) {
	r := signedIn(t, "")
	in := args{"to": []string{mailtest.Ana}, "subject": mailtest.CutSubject, "body": "Hi."}
	same(t, errors.Is(r.Fails("mail_send", in, "may have gone through", "only a recipient can tell"), connect.ErrOutcomeUnknown), true)
	action, _ := r.Prepare("mail_send", in)
	holds(t, action.Effects.Warnings, "may send it twice")
	same(t, action.Effects.Post.NoRule, true)
}

func TestAMailThatLeftIsNoFailureIfItsCopyCannotBeKept(t *testing.T) {
	r := signedIn(t, "")
	r.Add(mail{Raw: plain(mailtest.Me, "Old", ""), Folder: "Sent"})
	same(t, os.Chmod(r.Path(mailtest.Me, "Sent")+"/tmp", 0o500), nil)
	t.Cleanup(func() { _ = os.Chmod(r.Path(mailtest.Me, "Sent")+"/tmp", 0o700) })
	r.Text("mail_send", args{"to": []string{mailtest.Ana}, "body": "Hi."}, "Sent, so do not send it again")
	r.Delivered(mailtest.Ana, 1)
}
