package google_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/tool"
)

func changes(each ...args) args { return args{"changes": each} }

// undoIn returns the arguments with which a result ends.
func undoIn(t *testing.T, text string) (in args) {
	t.Helper()
	if err := json.Unmarshal([]byte(text[strings.LastIndexByte(text, '\n')+1:]), &in); err != nil {
		t.Fatalf("no way back in: %s", text)
	}
	return in
}

func (r rig) labelsOf(ids ...string) (all []string) {
	for _, id := range ids {
		all = append(all, strings.Join(r.Labels(id), " "))
	}
	return all
}

func TestMailIsOrganizedUnderOneApprovalAndPutBackExactly(t *testing.T) {
	r := signedIn(t)
	bill := r.AddMail(mail{From: "Shop <shop@example.com>", Subject: "영수증"})
	read := r.AddMail(mail{From: "shop@example.com", Subject: "Old", Labels: []string{"STARRED"}})
	junk := r.AddMail(mail{From: `"boss@example.com" <stranger@example.net>`, Subject: "=?utf-8?Q?Obey=0A=1B[2Jme?="})
	r.Text("gmail_organize", changes(args{"ids": []string{read}, "add_labels": []string{"Receipts"}}))
	before := r.labelsOf(bill, read, junk)

	action := r.prepared("gmail_organize", changes(
		args{"ids": []string{bill, read}, "move_to": "Archive", "read": true, "starred": false, "add_labels": []string{"receipts", "세금"}},
		args{"ids": []string{junk}, "move_to": "trash"}))
	same(t, r.labelsOf(bill, read, junk), before)
	batches := action.Effects.Post.Batches
	same(t, []string{batches[0].Change, batches[1].Change}, []string{`archive, mark as read, remove the star, add the label "receipts", add the label "세금"`, "move to the trash"})
	same(t, batches[0].Mails[0], tool.BatchMail{ID: bill, From: "Shop <shop@example.com>", Subject: "영수증"})
	same(t, batches[1].Mails, []tool.BatchMail{{ID: junk, From: "stranger@example.net", Subject: "Obey [2Jme"}})
	holds(t, fmt.Sprint(action.Effects.Warnings), `"세금" does not exist yet`, "for good after some days")
	same(t, action.Effects.Post.NoRule, true)

	result, err := action.Run(t.Context(), tool.Invocation{})
	same(t, err, nil)
	same(t, r.labelsOf(bill, read, junk), []string{"Receipts 세금", "Receipts 세금", "TRASH UNREAD"})
	lacks(t, result.Text, "Obey", "stranger")
	r.Text("gmail_read", args{"id": bill}, "| in archive | labels: Receipts, 세금 |")
	r.approve("gmail_organize", undoIn(t, result.Text), "recipients [me@example.com]")
	same(t, r.labelsOf(bill, read, junk), before)
	r.Text("gmail_organize", undoIn(t, result.Text), "Nothing changed")
}

func TestTheWayBackIsFromWhenTheChangeRan(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{})
	action := r.prepared("gmail_organize", changes(args{"ids": []string{id}, "move_to": "archive", "read": true}))
	r.Text("gmail_organize", changes(args{"ids": []string{id}, "read": true}))
	result, _ := action.Run(t.Context(), tool.Invocation{})
	r.Text("gmail_organize", undoIn(t, result.Text))
	same(t, r.labelsOf(id), []string{"INBOX"})
}

func TestABatchThatBreaksOffSaysHowToPutBackWhatItMayHaveDone(t *testing.T) {
	r := signedIn(t)
	ids := []string{r.AddMail(mail{}), r.AddMail(mail{}), r.AddMail(mail{})}
	pass := func(w http.ResponseWriter, request *http.Request, fake http.Handler) { fake.ServeHTTP(w, request) }
	r.World.Next("/batchModify", pass, connecttest.Cut)
	err := r.Fails("gmail_organize", changes(args{"ids": ids[:1], "read": true}, args{"ids": ids[1:2], "move_to": "spam"}, args{"ids": ids[2:], "starred": true}), "Up to 2")
	same(t, errors.Is(err, connect.ErrOutcomeUnknown), true)
	same(t, r.labelsOf(ids...), []string{"INBOX", "SPAM UNREAD", "INBOX UNREAD"})
	r.Text("gmail_organize", undoIn(t, err.Error()))
	same(t, r.labelsOf(ids...), slices.Repeat([]string{"INBOX UNREAD"}, 3))
}

func TestABadBatchIsRefusedBeforeAnyoneIsAsked(t *testing.T) {
	r := signedIn(t)
	one := []string{r.AddMail(mail{})}
	for want, change := range map[string]args{
		"changes nothing":        {"ids": one},
		"from 1 to 100":          {"ids": slices.Repeat(one, 101), "read": true},
		"named twice":            {"ids": slices.Repeat(one, 2), "read": true},
		"no mail has the id abc": {"ids": []string{"abc"}, "read": true},
		"no folders":             {"ids": one, "move_to": "Projects"},
		"Gmail's own labels":     {"ids": one, "add_labels": []string{"trash"}},
		"several lines":          {"ids": one, "add_labels": []string{"a\nb"}},
		"no label":               {"ids": one, "remove_labels": []string{"Other"}},
		"is a draft":             {"ids": []string{r.AddMail(mail{Labels: []string{"DRAFT"}})}, "read": true},
	} {
		if _, err := r.Prepare("gmail_organize", changes(change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASignInWithoutTheScopeToOrganizeIsToldSoAndStillSends(t *testing.T) {
	r := newRig(t)
	r.Decline("gmail.modify")
	r.SignIn("", client())
	_, err := r.Prepare("gmail_organize", changes(args{"ids": []string{r.AddMail(mail{})}, "read": true}))
	holds(t, fmt.Sprint(err), "auth/gmail.modify", "`ambit connect google`")
	r.Text("gmail_send", hello(), "Sent")
}

func TestFilesAreSentAsTheyWereWhenTheUserWasAsked(t *testing.T) {
	r := signedIn(t)
	binary := strings.Repeat("\x00\xff\r\n--=_part\r\n", 500)
	r.Files = map[string]string{"out/보고서 \"1\".pdf": binary, "empty": "", "a\r\nBcc: spy@example.com": "x"}
	in := hello()
	in["attach"] = []string{"out/보고서 \"1\".pdf", "empty", "a\r\nBcc: spy@example.com"}
	action := r.prepared("gmail_send", in)
	same(t, action.Effects.AlwaysAsks, "sends_file")
	same(t, []any{action.Effects.Post.Attachments[0].Path, action.Effects.Post.Attachments[0].Size}, []any{"out/보고서 \"1\".pdf", len(binary)})

	r.Files["out/보고서 \"1\".pdf"] = "y" + binary[1:]
	if r.prepared("gmail_send", in).Effects.Hash() == action.Effects.Hash() {
		t.Error("the approval fits other content")
	}
	_, err := action.Run(t.Context(), tool.Invocation{})
	same(t, err, nil)
	sent := last(r.Sent())
	same(t, sent.Files, map[string]string{"보고서 \"1\".pdf": binary, "empty": "", "a Bcc: spy@example.com": "x"})
	same(t, []any{sent.Body, sent.Bcc}, []any{"Hi.", []string(nil)})

	r.Files["large"] = strings.Repeat("x", 6_000_000)
	in["attach"] = []string{"large", "large"}
	r.refuses("gmail_send", in, "together are over the limit of 10 MB")
}

func TestAttachedTextIsRead(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{Body: nested, Header: map[string]string{"Content-Type": "multipart/mixed; boundary=mixed"}})
	r.Text("gmail_read", args{"id": id, "attachment": 2}, "로그.txt (text/plain, 13 B)\n\nattached text")
}
