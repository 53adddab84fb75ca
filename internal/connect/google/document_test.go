package google_test

import (
	"encoding/base64"
	"os"
	"testing"

	reader "ambit/internal/document"
	"ambit/internal/document/documenttest"
)

func TestMain(m *testing.M) {
	reader.Main()
	os.Exit(m.Run())
}

const wordType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

func TestDocumentsAreReadFromDriveAndMail(t *testing.T) {
	r := signedIn(t)
	memo := documenttest.Word("<p><r><t>회의록</t></r></p>")
	r.Text("drive_read", args{"id": r.AddFile(file{Name: "Memo", Type: wordType, Content: memo})}, "[Word document]\n회의록")
	r.refuses("drive_read", args{"id": r.AddFile(file{Name: "Memo", Type: wordType, Content: memo[:99]})}, "damaged")

	body := "--b\nContent-Type: image/png; name=a.png\n\nPNG\n--b\nContent-Type: " + wordType + "; name=memo.docx\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(memo)) + "\n--b--\n"
	id := r.AddMail(mail{Body: body, Header: map[string]string{"Content-Type": "multipart/mixed; boundary=b"}})
	r.Text("gmail_read", args{"id": id, "attachment": 2}, "memo.docx", "[Word document]\n회의록")
	r.refuses("gmail_read", args{"id": id, "attachment": 1}, "only an attached PDF")
	r.refuses("gmail_read", args{"id": id, "attachment": 3}, "It has 2")
}
