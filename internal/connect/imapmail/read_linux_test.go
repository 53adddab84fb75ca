package imapmail_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/korean"

	"ambit/internal/connect/imapmail/mailtest"
	"ambit/internal/document/documenttest"
	"ambit/internal/tool"
)

func TestSearchSpeaksGmailsLanguageAcrossFolders(t *testing.T) {
	r := signedIn(t, specialUse)
	r.Add(mail{Raw: plain("Ana <ana@example.com>", "Lunch", "at the old-town café", "Content-Type: text/plain; charset=utf-8"), Flags: "FS", Time: time.Now().AddDate(0, 0, -30)})
	r.Add(mail{Raw: plain("shop@example.com", "Invoice", strings.Repeat("pay now ", 500))})
	r.Add(mail{Raw: plain("shop@example.com", "Marked", ""), Flags: "T"})
	r.Add(mail{Raw: plain("shop@example.com", "Filed", "pay"), Folder: "Ablage", Flags: "S"})
	r.Add(mail{Raw: plain("shop@example.com", "Binned", "pay"), Folder: "Papierkorb"})
	for query, want := range map[string]string{
		"":                                  "Invoice, Lunch, Filed",
		"from:shop":                         "Invoice, Filed",
		"in:anywhere pay":                   "Invoice, Filed, Binned",
		"in:trash":                          "Binned",
		"in:inbox -is:unread":               "Lunch",
		`"old-town café" is:starred`:        "Lunch",
		"subject:lunch OR (pay is:read)":    "Lunch, Filed",
		"older_than:7d":                     "Lunch",
		"newer_than:7d larger:2K":           "Invoice",
		"\"x\r\nA1 DELETE Ablage\" OR ana ": "Lunch",
	} {
		same(t, query+": "+r.subjects(query), query+": "+want)
	}
	r.Text("mail_search", args{"query": "invoice"}, "| unread | in INBOX\nFrom: shop@example.com\nSubject: Invoice\nText: pay now pay")
	for query, want := range map[string]string{
		"category:social": "cannot use", "(a": "unmatched", "a)": "unmatched", "a OR": "lacks a term", "-in:trash": "one in:",
		"in:Nowhere": "no folder", "label:a]b": "cannot use", "after:soon": "cannot use", strings.Repeat("(", 2000): "over the limit",
	} {
		r.refuses("mail_search", args{"query": query}, want)
	}
}

func TestPagesCoverEachMailOnce(t *testing.T) {
	r := signedIn(t, specialUse)
	var want, got []string
	for i := range 2030 { // more than one SEARCH covers
		subject := "Other"
		if i%100 == 0 || i > 2020 {
			subject = fmt.Sprint("Wanted ", i)
			want = append([]string{subject}, want...)
		}
		r.Add(mail{Raw: plain("ana@example.com", subject, "")})
	}
	r.Add(mail{Raw: plain("ana@example.com", "Wanted last", ""), Folder: "Ablage"})
	for in := (args{"query": "subject:wanted"}); ; {
		text := r.Text("mail_search", in)
		got = append(got, submatches(`Subject: (.*)`, text)...)
		next := submatches(`call again with page "(.*)"`, text)
		if next == nil {
			break
		}
		in["page"] = next[0]
	}
	same(t, got, append(want, "Wanted last"))
}

func TestReadingDecodesOldCharsetsAndAttachmentsAndMarksNothing(t *testing.T) {
	r := signedIn(t, "")
	old := func(text string) string {
		encoded, _ := korean.EUCKR.NewEncoder().String(text)
		return encoded
	}
	in64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	r.Add(mail{Raw: plain(old("김철수")+" <kim@example.com>", old("회의 안내"), old("내일 뵙겠습니다"), "Content-Type: text/plain; charset=euc-kr")})
	r.Add(mail{Raw: plain("kim@example.com", "=?ks_c_5601-1987?B?"+in64(old("견적서"))+"?=", `--b
Content-Type: text/html; charset=cp949
Content-Transfer-Encoding: base64

`+in64(old("<p>첨부 <b>확인</b></p>"))+`
--b
Content-Type: application/octet-stream
Content-Disposition: attachment; filename*0*=euc-kr''`+url.PathEscape(old("회의"))+`; filename*1*=`+url.PathEscape(old("록.docx"))+`
Content-Transfer-Encoding: base64

`+in64(documenttest.Word("<p><r><t>예산은 300만 원</t></r></p>"))+`
--b
Content-Type: text/csv; charset=euc-kr; name="=?euc-kr?B?`+in64(old("표.csv"))+`?="

`+old("품목,값")+`
--b
Content-Type: image/png; name=a.png

PNG
--b--`, "Content-Type: multipart/mixed; boundary=b")})
	ids := r.ids("")
	same(t, r.subjects(""), "견적서, 회의 안내")
	same(t, r.subjects("뵙겠습니다"), "회의 안내")
	r.Text("mail_read", args{"id": ids[1]}, "From: 김철수 <kim@example.com>", "Subject: 회의 안내\n\n내일 뵙겠습니다")
	r.Text("mail_read", args{"id": ids[0]}, "Attachment: 회의록.docx", "Attachment: 표.csv", "\n\n첨부 **확인**")
	r.Text("mail_read", args{"id": ids[0], "attachment": 1}, "예산은 300만 원")
	r.Text("mail_read", args{"id": ids[0], "attachment": 2}, "품목,값")
	r.refuses("mail_read", args{"id": ids[0], "attachment": 3}, "only an attached PDF")
	for _, stored := range r.Stored(mailtest.Me, "") {
		same(t, stored.Flags, "")
	}
}

func TestMalformedMailStopsNoSearch(t *testing.T) {
	r := signedIn(t, "")
	var deep strings.Builder
	for i := range 150 {
		fmt.Fprintf(&deep, "Content-Type: multipart/mixed; boundary=b%d-\n\n--b%d-\n", i, i)
	}
	for _, raw := range []string{
		"no header at all", "\n", "Subject: deep\n" + deep.String(), "Subject: " + strings.Repeat("long ", 30000) + "\n\nx",
		"Content-Type: multipart/mixed\n\nno boundary", "Content-Type: message/rfc822\n\nFrom: <<\nDate: x\n\nx",
		"Content-Type: text/plain; charset=unknown; \"\"=\"\"; name*=%\nContent-Transfer-Encoding: base64\n\n!!\x00\xff",
		"Content-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\ntext\n", 500),
		"Content-Type: text\nContent-Transfer-Encoding: \"odd one\"\nContent-Disposition: ;\n\nx",
	} {
		r.Add(mail{Raw: raw})
	}
	ids := r.ids("")
	same(t, len(ids), 9)
	for _, id := range ids {
		r.Text("mail_read", args{"id": id}, "id "+id)
	}
}

// renumber makes Dovecot give the inbox a new UIDVALIDITY, as after a restore from a backup.
func (r rig) renumber() {
	paths, _ := filepath.Glob(filepath.Join(r.Path(mailtest.Me, ""), "dovecot*"))
	for _, path := range paths {
		if !strings.Contains(path, "uidvalidity") {
			same(r.t, os.Remove(path), nil)
		}
	}
}

func TestAnIDFromBeforeARenumberingTouchesNoMail(t *testing.T) {
	r := signedIn(t, specialUse)
	r.Add(mail{Raw: plain("ana@example.com", "Keep", "")})
	in := changes(args{"ids": r.ids(""), "move_to": "trash"})
	action, err := r.Prepare("mail_organize", in)
	same(t, err, nil)
	r.renumber()
	_, err = action.Run(t.Context(), tool.Invocation{})
	holds(t, err, "nothing was changed", "renumbered")
	same(t, r.subjects("in:inbox"), "Keep")
	r.refuses("mail_read", args{"id": "INBOX 1:*"}, "not a mail's id")
}

func TestTheTriggerFiresOnceForEachNewMailOfOthers(t *testing.T) {
	r := signedIn(t, specialUse)
	since := time.Now().Add(-time.Minute)
	r.Add(mail{Raw: plain("ana@example.com", "Old bug", ""), Time: since.Add(-time.Hour)})
	r.Add(mail{Raw: plain("ana@example.com", "New bug", "It crashes.")})
	r.Add(mail{Raw: plain("ana@example.com", "Lunch", "")})
	r.Add(mail{Raw: plain("Me <ME@example.com>", "Re: New bug", "")})
	r.Add(mail{Raw: plain("ana@example.com", "Filed bug", ""), Folder: "Ablage"})
	items, err := r.Poll(t.Context(), "imap_mail", "subject:bug OR subject:old", since)
	if err != nil || len(items) != 1 {
		t.Fatalf("got %v, %v", items, err)
	}
	text, _ := items[0].Load(t.Context())
	holds(t, text, "| unread |", "Subject: New bug\n\nIt crashes.")
	r.renumber()
	again, _ := r.Poll(t.Context(), "imap_mail", "subject:bug", since)
	same(t, again[0].Key, items[0].Key)
}

// BenchmarkSearch reports what a search of 50,000 mails allocates, which bounds what it holds.
func BenchmarkSearch(b *testing.B) {
	r := signedIn(b, "")
	for i := range 50_000 {
		r.Add(mail{Raw: plain("ana@example.com", fmt.Sprintf("Report %d.", i), strings.Repeat("Some words of text. ", 50)), Flags: []string{"", "S"}[i%2]})
	}
	r.subjects("subject:none") // Dovecot indexes them
	for name, query := range map[string]string{"all": "", "half": "is:unread", "oldest": `subject:"Report 0."`, "text": `"Report 0."`} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				holds(b, r.Text("mail_search", args{"query": query}), "Subject: Report")
			}
		})
	}
}
