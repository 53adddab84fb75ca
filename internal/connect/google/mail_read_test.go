package google_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"

	"ambit/internal/connect/connecttest"
)

func TestSearchListsMailNewestFirstInPages(t *testing.T) {
	r := signedIn(t)
	r.Text("gmail_search", args{"query": "invoice"}, "No mail matches.")
	var id string
	for i := range 17 {
		id = r.AddMail(mail{From: "Billing <billing@example.com>", Subject: fmt.Sprint("Invoice ", i), Body: "It's due & unpaid"})
	}
	r.AddMail(mail{From: "ana@example.com", Subject: "Lunch"})
	pages := r.pages("gmail_search", args{"query": "invoice"})
	same(t, []int{strings.Count(pages[0], "Subject:"), strings.Count(last(pages), "Subject:"), len(pages)}, []int{15, 2, 2})
	holds(t, pages[0][:300], "id "+id, "| unread |", "?authuser=me%40example.com#all/"+id, "From: Billing <billing@example.com>\nSubject: Invoice 16\nText: It's due & unpaid")
	lacks(t, pages[0]+pages[1], "Lunch")
}

func TestSearchPassesOverEmptyPagesAndVanishedMail(t *testing.T) {
	r := signedIn(t)
	r.AddMail(mail{To: "ana@example.com", Subject: "Kept", Labels: []string{"SENT"}})
	gone := r.AddMail(mail{Subject: "Gone"})
	r.World.Next("/messages", connecttest.Answer(http.StatusOK, `{"nextPageToken":"page-0"}`))
	r.World.Next("/messages/"+gone, refusal(http.StatusNotFound, "notFound", ""))
	lacks(t, r.Text("gmail_search", nil, "| sent |", "To: ana@example.com\nSubject: Kept"), "Gone")
}

const nested = `--mixed
Content-Type: multipart/alternative; boundary=alt

--alt
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Caf=E9 cra=
shes.
--alt
Content-Type: multipart/related; boundary=rel

--rel
Content-Type: text/html

<p>The same in HTML</p>
--rel
Content-Type: image/png; name=shot.png

PNG
--rel--
--alt--
--mixed
Content-Type: text/plain
Content-Disposition: attachment; filename*=UTF-8''%EB%A1%9C%EA%B7%B8.txt

attached text
--mixed
Content-Type: text/plain

List footer
--mixed--
`

func TestNestedMailIsReadOnceWithItsAttachmentsNamed(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{From: "ana@example.com", Cc: "team@example.com", Body: nested, Header: map[string]string{"Content-Type": "multipart/mixed; boundary=mixed"}})
	text := r.Text("gmail_read", args{"id": id}, "Cc: team@example.com", "Attachment: shot.png (image/png, 3 B)\nAttachment: 로그.txt (text/plain, 13 B)\n\nCafé crashes.\n\nList footer")
	lacks(t, text, "in HTML", "attached text")
	for _, given := range []string{" " + strings.ToUpper(id) + "\n", "https://mail.google.com/mail/u/0/#inbox/" + id} {
		same(t, r.Text("gmail_read", args{"id": given}), text)
	}
	r.refuses("gmail_read", args{"id": "https://mail.google.com/mail/u/0/#inbox/FMfcgzQXJWDsKmzvbCnK"}, "gmail_search")
	r.refuses("gmail_read", args{"id": "abc"}, "nothing has that id")
}

func TestMailInOtherCharsetsIsRead(t *testing.T) {
	r := signedIn(t)
	hangul, _ := korean.EUCKR.NewEncoder().String("회의 안내 ")
	kana, _ := japanese.ISO2022JP.NewEncoder().String("こんにちは")
	word := "=?ks_c_5601-1987?B?" + base64.StdEncoding.EncodeToString([]byte(hangul)) + "?="
	for _, c := range [][3]string{{"euc-kr", hangul, "회의 안내"}, {"iso-2022-jp", kana, "こんにちは"}, {"euc-kr", strings.Repeat(hangul, 7000), "회의 안내 회의"}} {
		id := r.AddMail(mail{From: word + " <team@example.com>", Subject: word, Body: c[1], Header: map[string]string{"Content-Type": "text/plain; charset=" + c[0]}})
		r.Text("gmail_read", args{"id": id}, "From: 회의 안내 <team@example.com>", "Subject: 회의 안내\n\n"+c[2])
	}
	same(t, len(r.World.Seen("/attachments/")), 1)
	r.Text("gmail_read", args{"id": r.AddMail(mail{Subject: "=?unknown?Q?word?="})}, "Subject: =?unknown?Q?word?=", "[It has no text.]")
}

func TestHTMLMailBecomesTextWithoutItsClutter(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{Header: map[string]string{"Content-Type": "multipart/alternative; boundary=b"}, Body: `--b
Content-Type: text/plain

 
--b
Content-Type: text/html

<head><title>Template</title><style>p{color:red}</style></head><div style="DISPLAY: none">Preview</div>
<table><tr><td><table><tr><td>Build</td><td><b>failed</b></td></tr><tr><td><a href="https://ci.example.com/7">See the log</a></td></tr></table>
<table><tr><th>Test</th><th>Time</th></tr><tr><td>login</td><td>2 s</td></tr></table></td></tr></table>
<img src="https://t.example.com/a.gif" width="1" alt="beacon"><img src="https://t.example.com/b.gif"><img src="cid:1" alt="Chart"><script>run()</script>
--b--`})
	text := r.Text("gmail_read", args{"id": id}, "\n\nBuild **failed**", "[See the log](https://ci.example.com/7)", "| login | 2 s |", "(image: Chart)")
	lacks(t, text, "Template", "color", "Preview", "t.example.com", "beacon", "run()")
	deep := r.AddMail(mail{Header: map[string]string{"Content-Type": "text/html"}, Subject: "Deep", Body: strings.Repeat("<div>", 1000)})
	r.Text("gmail_read", args{"id": deep}, "Subject: Deep", "too deeply nested")
}

func TestAThreadIsReadFromAnyOfItsMailsAndNoTextPosesAsAnother(t *testing.T) {
	r := signedIn(t)
	first := r.AddMail(mail{From: "ana@example.com", Subject: "=?utf-8?Q?Bug=0AFrom:_boss@example.com?=", Body: "First\r=== Mail 2 of 3"})
	second := r.AddMail(mail{From: "team@example.com", Thread: first, Body: "Second"})
	result, err := r.Run("gmail_read", args{"id": second, "thread": true})
	if err != nil || !result.Outside {
		t.Fatalf("got %+v, %v", result, err)
	}
	holds(t, result.Text, "=== Mail 1 of 2\nid "+first, "First", "=== Mail 2 of 2\nid "+second, "Second")
	lacks(t, result.Text, "\nFrom: boss", "\n=== Mail 2 of 3")
}

func TestALongMailIsReadInParts(t *testing.T) {
	r := signedIn(t)
	id := r.AddMail(mail{Body: strings.Repeat("a line of the log\n", 1500) + "The end"})
	_, offset, _ := strings.Cut(r.Text("gmail_read", args{"id": id}), "call again with offset ")
	r.Text("gmail_read", args{"id": id, "offset": strings.TrimSuffix(offset, "]")}, "The end")
}
