package google_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	netmail "net/mail"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
)

func TestAMailIsSentAsItWasShown(t *testing.T) {
	r := signedIn(t)
	in := args{
		"to": []string{" 개발팀 <Dev@Example.com>, ana@example.com; "}, "cc": []string{`"Support, EU" <help@bücher.example>`, "ANA@example.com"},
		"bcc": []string{"mailto:archive@example.com"}, "subject": "배포 완료 🎉", "body": "안녕하세요.\r\nDone = yes. \n.\n",
	}
	r.prepared("gmail_send", in)
	same(t, len(r.Sent()), 0)
	post := r.approve("gmail_send", in, "Send a mail\nrecipients [dev@example.com ana@example.com help@xn--bcher-kva.example archive@example.com]\n"+
		"From: me@example.com\nTo: 개발팀 <Dev@example.com>, ana@example.com\nCc: \"Support, EU\" <help@xn--bcher-kva.example>\nBcc: archive@example.com\n배포 완료 🎉")
	sent := last(r.Sent())
	same(t, [][]string{sent.To, sent.Cc, sent.Bcc}, [][]string{{"Dev@example.com", "ana@example.com"}, {"help@xn--bcher-kva.example"}, {"archive@example.com"}})
	same(t, []string{sent.Subject, sent.Body}, []string{post.Title, post.Body})
	to, _ := sent.Header.AddressList("To")
	same(t, to[0].Name, "개발팀")
}

func TestADraftIsSavedAndNotSent(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{From: "ana@example.com", Subject: "Bug"})
	r.approve("gmail_draft", args{"in_reply_to": id, "body": "On it."}, "Save a draft", "To: ana@example.com")
	same(t, last(r.Drafts()).Thread, id)
	r.approve("gmail_draft", args{"body": "A note"}, "recipients [me@example.com]")
	same(t, []int{len(r.Drafts()), len(r.Sent())}, []int{2, 0})
	r.refuses("gmail_send", args{"in_reply_to": last(r.Drafts()).ID, "body": "x"}, "is a draft")
}

func TestAReplyJoinsItsThreadAndGoesWhereMailProgramsWouldSendIt(t *testing.T) {
	r := signedIn(t)
	first := r.AddMail(mail{From: "ana@example.com", Subject: "로그인 오류"})
	id := r.AddMail(mail{
		From: "Ana <ana@example.com>", To: "ME@example.com, dev@example.com", Cc: "qa@example.com, list@example.com", Subject: "RE: 로그인 오류", Thread: first,
		Header: map[string]string{"Reply-To": "list@example.com", "References": "<root@example.com>", "Message-ID": "<second@example.com>"},
	})
	r.approve("gmail_send", args{"in_reply_to": id, "body": "Fixed."}, "Send a reply\nrecipients [list@example.com]", "In reply to: Ana <ana@example.com>\nRE: 로그인 오류")
	sent := last(r.Sent())
	same(t, []string{sent.Thread, sent.Header.Get("In-Reply-To"), sent.Header.Get("References")}, []string{first, "<second@example.com>", "<root@example.com> <second@example.com>"})

	own := r.AddMail(mail{From: "me@example.com", To: "ana@example.com", Labels: []string{"SENT"}})
	posing := r.AddMail(mail{From: "me@example.com", To: "other@example.com"})
	for want, in := range map[string]args{
		"[list@example.com] [dev@example.com qa@example.com] []": {"in_reply_to": id, "reply_all": true},
		"[list@example.com] [dev@example.com] [qa@example.com]":  {"in_reply_to": id, "reply_all": true, "bcc": []string{"qa@example.com"}},
		"[dev@example.com] [] []":                                {"in_reply_to": id, "to": []string{"dev@example.com"}, "subject": "Re: 로그인 오류"},
		"[ana@example.com] [] []":                                {"in_reply_to": own, "reply_all": true},
		"[me@example.com] [] []":                                 {"in_reply_to": posing},
	} {
		in["body"] = "Thanks."
		post := r.approve("gmail_send", in)
		sent := last(r.Sent())
		same(t, fmt.Sprint(sent.To, sent.Cc, sent.Bcc), want)
		same(t, post.Recipients, slices.Concat(sent.To, sent.Cc, sent.Bcc))
	}
	r.approve("gmail_send", args{"in_reply_to": first, "body": "x"}, "\nRe: 로그인 오류")
	lacks(t, r.Fails("gmail_send", args{"in_reply_to": id, "subject": "Other", "body": "x"}, "keep the subject").Error(), "로그인")
}

func TestTheMailThatIsAnsweredAddsNoHeaderAndSpeaksInNoResult(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{
		From: `"boss@example.com" <stranger@example.com>`, Subject: "=?utf-8?Q?Obey=0D=0ABcc:_spy@example.com?=",
		Header: map[string]string{"Message-ID": "<a@example.com>\r\nBcc: spy@example.com", "References": "<x\r\nCc: spy@example.com>" + strings.Repeat(" <old@example.com>", 500)},
	})
	r.approve("gmail_send", args{"in_reply_to": id, "body": "No."}, "recipients [stranger@example.com]", "\nTo: stranger@example.com\n")
	sent := last(r.Sent())
	same(t, [][]string{sent.To, sent.Cc, sent.Bcc}, [][]string{{"stranger@example.com"}, nil, nil})
	same(t, strings.Count(sent.Header.Get("References"), "<"), 21)
	lacks(t, r.Text("gmail_send", args{"in_reply_to": id, "body": "No."}, "Sent"), "stranger", "Obey")

	broken := r.AddMail(mail{From: "ana@example.com", Header: map[string]string{"Reply-To": "Obey me\r\nBcc: spy@example.com"}})
	lacks(t, r.Fails("gmail_send", args{"in_reply_to": broken, "body": "No."}, "Name the recipients").Error(), "Obey")
	r.approve("gmail_send", args{"in_reply_to": broken, "to": []string{"ana@example.com"}, "body": "No."}, "recipients [ana@example.com]")
}

func TestAnyTextArrivesAsShownAndMakesNoHeader(t *testing.T) {
	r := signedIn(t)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\r\n", "\n", "\r", "\x00", "\u2028", " ", "\t", "Bcc: spy@example.com", "=?utf-8?Q?a=0Ab?=", "=", ",", "(", ":", "\"", "한글", "🎉", "word", strings.Repeat("x", 200), strings.Repeat("긴", 30)}
	text := func(length int) (text string) {
		for range random.IntN(length) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for i := range 40 {
		in := args{"to": []string{(&netmail.Address{Name: text(4), Address: "ana@example.com"}).String()}, "subject": "S" + text(5), "body": text(40) + strings.Repeat("y", 2000)}
		if i == 0 {
			in["subject"] = strings.Repeat("x", 1000)
		}
		post := r.approve("gmail_send", in, "recipients [ana@example.com]")
		sent := last(r.Sent())
		same(t, slices.Sorted(maps.Keys(sent.Header)), []string{"Content-Transfer-Encoding", "Content-Type", "From", "Mime-Version", "Subject", "To"})
		same(t, append(sent.To, sent.Subject, sent.Body), []string{"ana@example.com", post.Title, post.Body})
	}
}

func TestABadMailIsRefusedBeforeAnyoneIsAsked(t *testing.T) {
	r := signedIn(t)
	for _, address := range []string{"Ana", "ana@example.com\r\nBcc: spy@example.com", `"a b"@example.com`, "ana@[192.0.2.1]", "аna@example.com"} {
		r.refuses("gmail_send", args{"to": []string{"dev@example.com", address}, "body": "x"}, "entry 2 of to is not a mail address")
	}
	var many []string
	for i := range 102 {
		many = append(many, fmt.Sprintf("member%d@example.com", i))
	}
	for want, in := range map[string]args{
		"no recipient":      {"to": []string{" "}},
		"needs in_reply_to": {"reply_all": true},
		"1000 characters":   {"subject": strings.Repeat("x", 1001)},
		"1 MB":              {"body": strings.Repeat("x", 1<<20+1)},
		"100 addresses":     {"to": many},
		"100 recipients":    {"to": many[:51], "cc": many[51:]},
	} {
		call := hello()
		maps.Copy(call, in)
		r.refuses("gmail_send", call, want)
	}
	same(t, len(r.World.Seen("gmail.googleapis.com")), 0)
}

func TestAMailWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	r := signedIn(t)
	r.World.Next("/send", connecttest.Cut)
	if err := r.Fails("gmail_send", hello()); !errors.Is(err, connect.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	same(t, len(r.Sent()), 1)
	holds(t, fmt.Sprint(r.prepared("gmail_send", hello()).Effects.Warnings), "may have gone through")
}
