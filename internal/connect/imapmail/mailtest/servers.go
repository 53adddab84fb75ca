//go:build linux

// Package mailtest runs a real Dovecot and a real Exim on loopback, each with ports and files of its own.
// Exim delivers to the mailboxes that Dovecot serves, and to nothing else.
package mailtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ambit/internal/connect"
	"ambit/internal/testenv"
)

// The mailboxes, which all have one password.
const (
	Me       = "me@example.com"
	Ana      = "ana@example.com"
	Bob      = "bob@example.com"
	Password = "dummy-app-password"
)

// CutSubject makes Exim die when it has received a mail, before it answers.
const CutSubject = "Cut the connection"

// Servers are stopped when the test ends.
type Servers struct {
	// IMAP and SMTP start with TLS, and the other two with STARTTLS. Each is host:port.
	IMAP, IMAPStart, SMTP, SMTPStart string
	// Certificate is in PEM, and is its own authority.
	Certificate []byte

	t        testing.TB
	dir      string
	owner    *user.User
	uid, gid int
	serial   atomic.Int64
}

// Start adds settings, which may be empty, to Dovecot's.
func Start(t testing.TB, settings string) *Servers {
	t.Helper()
	s := &Servers{t: t}
	dovecot, exim := s.program("dovecot"), s.program("exim4")
	var err error
	if s.owner, err = user.Current(); err == nil && os.Getuid() == 0 { // neither handles mail as root
		s.owner, err = user.Lookup("nobody")
	}
	s.check(err)
	s.uid, _ = strconv.Atoi(s.owner.Uid)
	s.gid, _ = strconv.Atoi(s.owner.Gid)
	s.dir, err = os.MkdirTemp("/tmp", "ambit-mail") //nolint:usetesting // that user cannot enter t.TempDir, whose path is also too long for a socket
	s.check(err)
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	s.writeCertificate()
	for _, address := range []string{Me, Ana, Bob} {
		s.makeFolder(address, "")
	}
	s.IMAP, s.IMAPStart = s.serve(func(secure, plain string) string { return s.dovecotSettings(secure, plain) + settings }, dovecot, "-F", "-c")
	s.SMTP, s.SMTPStart = s.serve(s.eximSettings, exim, "-bdf", "-C")
	return s
}

// Values are the settings of the method "server" for a mailbox.
func (s *Servers) Values(address string) connect.Values {
	return connect.Values{"address": address, "password": Password, "imap": s.IMAP, "smtp": "starttls://" + s.SMTPStart}
}

func (s *Servers) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Servers) program(name string) string {
	path := filepath.Join("/usr/sbin", name)
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(s.t, path+", from Debian's dovecot-imapd and exim4-daemon-light")
	}
	return path
}

func (s *Servers) write(name string, content []byte) string {
	path := filepath.Join(s.dir, name)
	s.check(os.WriteFile(path, content, 0o600))
	s.check(os.Chown(path, s.uid, s.gid))
	return path
}

func (s *Servers) writeCertificate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test mail server"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	s.check(err)
	s.Certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	s.write("cert.pem", s.Certificate)
	s.write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

// serve starts a server on two free ports. Another process may take one first, so it tries again.
func (s *Servers) serve(settings func(secure, plain string) string, argv ...string) (secure, plain string) {
	s.t.Helper()
	name := filepath.Base(argv[0])
	for range 3 {
		secure, plain = s.freePorts()
		command := exec.Command(argv[0], append(argv[1:], s.write(name+".conf", []byte(settings(secure, plain))))...)
		output, err := os.Create(filepath.Join(s.dir, name+".out"))
		s.check(err)
		command.Env, command.Dir, command.Stdout, command.Stderr = []string{}, s.dir, output, output
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if os.Getuid() == 0 {
			command.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(s.uid), Gid: uint32(s.gid)}
		}
		s.check(command.Start())
		output.Close()
		ended := make(chan struct{})
		go func() {
			_ = command.Wait()
			close(ended)
		}()
		if s.started(name, ended) {
			s.t.Cleanup(func() {
				_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
				<-ended
			})
			return "127.0.0.1:" + secure, "127.0.0.1:" + plain
		}
	}
	s.t.Fatalf("%s did not start:\n%s", name, s.Log())
	return "", ""
}

// started waits for the file that each server writes once it listens.
func (s *Servers) started(name string, ended <-chan struct{}) bool {
	file := map[string]string{"dovecot": "run/master.pid", "exim4": "exim.pid"}[name]
	for {
		if _, err := os.Stat(filepath.Join(s.dir, file)); err == nil {
			return true
		}
		select {
		case <-ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (s *Servers) freePorts() (string, string) {
	var ports []string
	for range 2 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports[0], ports[1]
}

// Log returns all that the servers have reported.
func (s *Servers) Log() (text string) {
	for _, name := range []string{"dovecot.out", "dovecot.log", "exim4.out", "exim-main.log"} {
		content, _ := os.ReadFile(filepath.Join(s.dir, name)) // it may have nothing to say
		text += string(content)
	}
	return text
}

// Path returns the Maildir of a folder, which is the inbox if empty.
func (s *Servers) Path(address, folder string) string {
	local, _, _ := strings.Cut(address, "@")
	if folder != "" {
		folder = "." + folder
	}
	return filepath.Join(s.dir, "mail", local, folder)
}

func (s *Servers) makeFolder(address, folder string) {
	if _, err := os.Stat(s.Path(address, folder)); err == nil {
		return
	}
	for _, part := range []string{"cur", "new", "tmp"} {
		path := filepath.Join(s.Path(address, folder), part)
		s.check(os.MkdirAll(path, 0o700))
		for ; path != filepath.Dir(s.dir); path = filepath.Dir(path) {
			s.check(os.Chown(path, s.uid, s.gid))
		}
	}
}

// Mail is one to put into the mailbox of Me.
type Mail struct {
	// Folder is the inbox if empty. Flags are Maildir's: S for seen, F for flagged, T for deleted.
	Folder, Flags string
	// Time is now if zero.
	Time time.Time
	Raw  string
}

// Add stores a mail as a delivery would. Mails get their UIDs in the order in which they are added.
func (s *Servers) Add(m Mail) {
	s.makeFolder(Me, m.Folder)
	name := fmt.Sprintf("%d.test:2,%s", 1_000_000_000+s.serial.Add(1), m.Flags)
	path := s.write("incoming", []byte(m.Raw))
	s.check(os.Chtimes(path, m.Time, m.Time))
	s.check(os.Rename(path, filepath.Join(s.Path(Me, m.Folder), "cur", name)))
}

// Stored returns the mails of a folder as they are on the disk, in no order.
func (s *Servers) Stored(address, folder string) (mails []Mail) {
	paths, _ := fs.Glob(os.DirFS(s.Path(address, folder)), "[cn][ue][rw]/*")
	for _, path := range paths {
		raw, err := os.ReadFile(filepath.Join(s.Path(address, folder), path))
		s.check(err)
		_, flags, _ := strings.Cut(path, ":2,")
		mails = append(mails, Mail{Folder: folder, Flags: flags, Raw: string(raw)})
	}
	return mails
}

// Delivered waits until an inbox has that many mails, and returns them. Exim delivers after it has answered.
func (s *Servers) Delivered(address string, count int) []Mail {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if mails := s.Stored(address, ""); len(mails) >= count {
			return mails
		}
	}
	s.t.Fatalf("%s did not get %d mails:\n%s", address, count, s.Log())
	return nil
}
