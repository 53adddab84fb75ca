package imapmail_test

import (
	"bufio"
	"context"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/imapmail"
	"ambit/internal/connect/imapmail/mailtest"
	"ambit/internal/egress"
)

func (r rig) tryWith(other connect.Values) error {
	values := r.Values(mailtest.Me)
	maps.Copy(values, other)
	return r.Try(connect.Choice{Method: "server", Values: values})
}

func TestSigningInNeedsAVerifiedServerAndTheRightPassword(t *testing.T) {
	r := newRig(t, "")
	misnamed := func(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }
	for _, wrong := range []connect.Values{{"imap": misnamed(r.IMAP)}, {"imap": "starttls://" + misnamed(r.IMAPStart)}} {
		holds(t, r.tryWith(wrong), "the password was not sent", "certificate is not trusted")
	}
	holds(t, r.tryWith(connect.Values{"imap": r.IMAPStart}), "the password was not sent")
	lacks(t, r.Log(), "Login:")
	for _, wrong := range []connect.Values{{"smtp": misnamed(r.SMTP)}, {"smtp": "starttls://" + misnamed(r.SMTPStart)}} {
		holds(t, r.tryWith(wrong), "the password was not sent", "certificate is not trusted")
	}
	distrusting := reach(r.Servers)
	distrusting.Roots = x509.NewCertPool()
	holds(t, connecttest.RigWith(t, imapmail.Service(), distrusting).Try(connect.Choice{Method: "server", Values: r.Values(mailtest.Me)}), "certificate is not trusted")
	holds(t, r.tryWith(connect.Values{"password": "another-password"}), "does not accept the user name and password", "app password")

	same(t, r.tryWith(connect.Values{"imap": "starttls://" + r.IMAPStart, "smtp": r.SMTP}), nil)
	r.Text("mail_search", nil, "No mail matches.", "Folders: INBOX")
	saved, _ := r.Saved(t.Context(), r.Service)
	lacks(t, saved, mailtest.Password)
	same(t, r.Try(connect.Choice{Method: "server"}), nil)
	holds(t, r.Try(connect.Choice{Method: "server", Values: connect.Values{"imap": "other.example.com"}}), "saved password is for another server")
}

// clearServer offers no TLS, and returns all that its one client said.
func clearServer(t *testing.T, greeting string, answer func(line string) string) (address string, heard func() string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	said := make(chan string, 1)
	go func() {
		var all strings.Builder
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, greeting)
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				fmt.Fprintln(&all, lines.Text())
				fmt.Fprint(conn, answer(lines.Text()))
			}
		}
		said <- all.String()
	}()
	return "starttls://" + listener.Addr().String(), func() string { return <-said }
}

func TestAServerWithoutTLSGetsNoPassword(t *testing.T) {
	r := newRig(t, "")
	address, heard := clearServer(t, "* OK [CAPABILITY IMAP4rev1 AUTH=PLAIN] ready\r\n", func(line string) string { return strings.Fields(line)[0] + " BAD no\r\n" })
	holds(t, r.tryWith(connect.Values{"imap": address}), "the password was not sent")
	lacks(t, heard(), "LOGIN", "AUTH")
	address, heard = clearServer(t, "220 ready\r\n", func(string) string { return "250-hello\r\n250 AUTH PLAIN\r\n" })
	holds(t, r.tryWith(connect.Values{"smtp": address}), "the password was not sent")
	lacks(t, heard(), "AUTH")
}

func TestKnownProvidersNeedOnlyAnAddressAndAPassword(t *testing.T) {
	t.Parallel()
	service := imapmail.Service()
	same(t, service.Hosts(connect.Values{"address": "ana@iCloud.com"}), []string{"imap.mail.me.com:993", "smtp.mail.me.com:587"})
	same(t, service.Hosts(nil), nil)
	r := connecttest.RigWith(t, service, reach(&mailtest.Servers{}))
	for address, want := range map[string]string{"ana@example.com": "--method server", "ana@outlook.com": "Microsoft", "ana": "not a mail address"} {
		holds(t, r.Try(connect.Choice{Values: connect.Values{"address": address, "password": "dummy"}}), want)
	}
	for _, server := range []string{"imap://example.com", "example.com/x", "me:secret@example.com", "example.com:99999"} {
		holds(t, r.Try(connect.Choice{Method: "server", Values: connect.Values{"address": mailtest.Me, "password": "dummy", "imap": server, "smtp": "example.com"}}), "HOST:PORT")
	}
}

func TestConnectionsAreAuditedAndDoNotGoRoundARelay(t *testing.T) {
	r := newRig(t, "")
	var (
		mu      sync.Mutex
		records = map[string]egress.Record{}
	)
	config := reach(r.Servers)
	config.Relay = func(context.Context) (*egress.Relay, error) { return &egress.Relay{}, nil }
	config.Resolve = func(context.Context, string) ([]netip.Addr, error) { return nil, nil }
	config.Audit = func(_ context.Context, record egress.Record) {
		mu.Lock()
		defer mu.Unlock()
		records[record.Host] = record
	}
	r.Rig = connecttest.RigWith(t, imapmail.Service(), config)
	holds(t, r.tryWith(connect.Values{"imap": "imap.example.com"}), "ambit relay off")
	same(t, r.tryWith(nil), nil)
	mu.Lock()
	defer mu.Unlock()
	for _, host := range []string{r.IMAP, r.SMTPStart} {
		if record := records[host]; record.Purpose != "Mail" || record.Sent == 0 || record.Received == 0 {
			t.Errorf("%s is audited as %+v", host, record)
		}
	}
}
