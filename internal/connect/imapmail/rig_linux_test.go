package imapmail_test

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/imapmail"
	"ambit/internal/connect/imapmail/mailtest"
	"ambit/internal/document"
	"ambit/internal/egress"
)

func TestMain(m *testing.M) {
	document.Main()
	os.Exit(m.Run())
}

type (
	args = connecttest.Args
	mail = mailtest.Mail
)

// specialUse gives the roles to folders whose names do not tell them.
const specialUse = `
namespace inbox {
  inbox = yes
  mailbox Ablage {
    special_use = \Archive
    auto = create
  }
  mailbox Papierkorb {
    special_use = \Trash
    auto = create
  }
  mailbox Gesendet {
    special_use = \Sent
    auto = create
  }
}
`

type rig struct {
	*connecttest.Rig
	*mailtest.Servers
	t testing.TB
}

// reach trusts the servers, and dials nothing but loopback.
func reach(servers *mailtest.Servers) egress.Config {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(servers.Certificate)
	return egress.Config{
		Roots: roots, Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, port, _ := net.SplitHostPort(address)
			if host != "127.0.0.1" && host != "localhost" {
				return nil, &net.OpError{Op: "dial", Err: os.ErrPermission}
			}
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
		},
	}
}

func newRig(t testing.TB, settings string) rig {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	servers := mailtest.Start(t, settings)
	return rig{connecttest.RigWith(t, imapmail.Service(), reach(servers)), servers, t}
}

func signedIn(t testing.TB, settings string) rig {
	t.Helper()
	r := newRig(t, settings)
	if err := r.Try(connect.Choice{Method: "server", Values: r.Values(mailtest.Me)}); err != nil {
		t.Fatalf("%v\n%s", err, r.Log())
	}
	return r
}

// plain returns a mail, whose id is made of its subject. more are further header lines.
func plain(from, subject, body string, more ...string) string {
	head := fmt.Sprintf("From: %s\nTo: %s\nSubject: %s\nMessage-ID: <%x@example.com>\n", from, mailtest.Me, subject, subject)
	return head + strings.Join(append(more, "\n"), "\n") + body + "\n"
}

func submatches(pattern, text string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

func (r rig) ids(query string) []string {
	r.t.Helper()
	return submatches(`(?m)^id (\S+)`, r.Text("mail_search", args{"query": query}))
}

func (r rig) subjects(query string) string {
	r.t.Helper()
	return strings.Join(submatches(`(?m)^Subject: (.*)`, r.Text("mail_search", args{"query": query})), ", ")
}

func (r rig) refuses(name string, in args, wanted ...string) {
	r.t.Helper()
	_ = r.Fails(name, in, wanted...)
}

func changes(each ...args) args { return args{"changes": each} }

// undoIn returns the arguments with which a result ends.
func undoIn(t testing.TB, text string) (in args) {
	t.Helper()
	if err := json.Unmarshal([]byte(text[strings.LastIndexByte(text, '\n')+1:]), &in); err != nil {
		t.Fatalf("no way back in: %s", text)
	}
	return in
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func holds(t testing.TB, value any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if text := fmt.Sprint(value); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, value any, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if text := fmt.Sprint(value); strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}
