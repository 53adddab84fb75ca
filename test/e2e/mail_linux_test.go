package e2e

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ambit/internal/connect/imapmail/mailtest"
	"ambit/internal/testenv"
)

func TestAFileIsMailedOnlyWithApprovalAndByTheFileToolsRules(t *testing.T) {
	u := newUser(t, files{"plans.txt": "the plans\n", ".env": "API_KEY=dummy-value-0123456789\n", "private/pay.csv": "1\n"})
	servers := mailtest.Start(t, "")
	outside := testenv.Dir(t, files{"ca.pem": string(servers.Certificate), "other.txt": "elsewhere\n"})
	if err := os.Symlink(filepath.Join(outside, "other.txt"), filepath.Join(u.dir, "link.txt")); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "SSL_CERT_FILE="+filepath.Join(outside, "ca.pem"))
	u.withVault("dummy phrase")
	u.pipe(mailtest.Password+"\n", "connect", "mail", "--method", "server", "--set", "address="+mailtest.Me, "--set", "imap="+servers.IMAP, "--set", "smtp="+servers.SMTP).
		want(0, "Mail: connected")
	attach := func(path string) args {
		return args{"to": []string{mailtest.Ana}, "subject": "File", "body": "Here.", "attach": []string{path}}
	}
	for _, path := range []string{filepath.Join(outside, "other.txt"), "link.txt", "private/pay.csv", "plans.txt"} {
		u.model.Add(calls(call("mail_send", attach(path))))
	}
	u.model.Add(say("Done."))
	u.run("--trust", "--approve", "auto", "--allow", "post:mail_send/"+mailtest.Ana, "--deny", "read:private/**", "send the files").want(4)
	u.results("outside", "outside", "private/", "Denied")

	u.model.Add(calls(call("mail_send", attach(".env"))), calls(call("mail_send", attach("plans.txt"))), say("Sent."))
	screen := u.terminal(u.runArgs("--trust", "send the files")...)
	screen.expect("sensitive file .env", "Attachment: .env", "seems to hold a secret").answer("y")
	screen.expect("Attachment: plans.txt (10 B)", "Sending a file asks every time", "Allow?")
	testenv.Write(t, u.dir, files{"plans.txt": "changed while the user was asked\n"})
	screen.keys("y\r").expect("Sent.").end(0, 2)
	got := servers.Delivered(mailtest.Ana, 2)
	if len(got) != 2 || !strings.Contains(got[0].Raw+got[1].Raw, base64.StdEncoding.EncodeToString([]byte("the plans\n"))) {
		t.Errorf("Ana got %+v", got)
	}
	u.storedNowhere(mailtest.Password)
	u.ambit("audit").want(0, servers.SMTP)
}
