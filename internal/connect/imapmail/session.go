package imapmail

import (
	"context"
	"crypto/tls"
	"errors"
	"mime"
	"net"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/msg"
)

const (
	// connectionTimeout bounds all that one call does at one server.
	connectionTimeout = 3 * time.Minute
	handshakeTimeout  = 30 * time.Second
	logoutTimeout     = 2 * time.Second
	// capGmail marks Gmail's servers.
	capGmail imap.Cap = "X-GM-EXT-1"
)

// session is a mailbox.Mailbox. It connects when it is first used, and is not safe for concurrent use.
type session struct {
	client  *connect.Client
	server  server
	imap    *imapclient.Client
	folders []folder
	// selected is the folder that is open.
	selected *selection
	// closers end the connections.
	closers []func()
}

func (s *session) Close() {
	if s.imap != nil {
		timer := time.AfterFunc(logoutTimeout, s.hangUp)
		_ = s.imap.Logout().Wait() // the work is done. Unlike CLOSE, this expunges nothing
		timer.Stop()
	}
	s.hangUp()
}

func (s *session) hangUp() {
	for _, end := range s.closers {
		end()
	}
}

// dial returns a connection that is either secure, or is to be made so with config.
func (s *session) dial(ctx context.Context, to server) (_ net.Conn, config *tls.Config, _ error) {
	ctx, cancel := context.WithTimeout(ctx, connectionTimeout)
	s.closers = append(s.closers, cancel)
	stream, err := s.client.Stream(ctx, to.address)
	if err != nil {
		return nil, nil, err
	}
	s.closers = append(s.closers, func() { stream.Close() })
	if to.startTLS {
		return stream, stream.TLS, nil
	}
	ctx, stop := context.WithTimeout(ctx, handshakeTimeout)
	defer stop()
	secure := tls.Client(stream, stream.TLS)
	return secure, nil, secure.HandshakeContext(ctx)
}

func (s *session) connect(ctx context.Context) error {
	if s.imap != nil {
		return nil
	}
	password, err := s.client.Secret(ctx, connect.FieldPassword)
	if err != nil {
		return err
	}
	if s.server, _, err = servers(s.client.Settings); err != nil {
		return err
	}
	conn, config, err := s.dial(ctx, s.server)
	if err != nil {
		return s.notSecure(s.server, err)
	}
	// What this decoder cannot read stays as it is, for package mailbox.
	options := &imapclient.Options{TLSConfig: config, WordDecoder: &mime.WordDecoder{}}
	var client *imapclient.Client
	if config == nil {
		client = imapclient.New(conn, options)
	} else if client, err = imapclient.NewStartTLS(conn, options); err != nil {
		return s.notSecure(s.server, err)
	}
	if err := client.WaitGreeting(); err != nil {
		return s.failed(err)
	}
	if user := userName(s.client.Settings); client.Caps().Has(imap.AuthCap(sasl.Plain)) {
		err = client.Authenticate(sasl.NewPlainClient("", user, password))
	} else {
		err = client.Login(user, password).Wait()
	}
	refusal, refused := errors.AsType[*imap.Error](err)
	if refused && refusal.Type == imap.StatusResponseTypeNo && !isPassing(refusal.Code) {
		return s.client.PasswordRefused(ctx, s.server.address, refusal.Text)
	} else if err != nil {
		return s.failed(err)
	}
	s.client.PasswordAccepted(ctx)
	s.imap = client
	return s.listFolders()
}

func isPassing(code imap.ResponseCode) bool {
	return code == imap.ResponseCodeUnavailable || code == imap.ResponseCodeLimit || code == imap.ResponseCodeInUse || code == imap.ResponseCodeServerBug
}

func (s *session) notSecure(to server, err error) error {
	reason, _ := cause(err)
	return s.client.Explain(msg.New("imap.not_secure", "no secure connection to {host} could be made, so the password was not sent: {cause}. Check its name and port", to.address, reason), false)
}

// failed explains an error of the IMAP server or of the connection to it. It returns nil for nil.
func (s *session) failed(err error) error { return s.explain(s.server, err, false) }

// explain is failed for any server. With wrote, a missing answer leaves the outcome unknown.
func (s *session) explain(at server, err error, wrote bool) error {
	if err == nil {
		return nil
	}
	reason, answered := cause(err)
	return s.client.Explain(msg.New("error.about", "{name}: {cause}", at.address, reason), wrote && !answered)
}

// cause quotes a server's refusal, and nothing else: a parser's error may hold what a sender wrote.
func cause(err error) (_ *msg.Message, answered bool) {
	var said string
	if refusal, ok := errors.AsType[*imap.Error](err); ok && refusal.Type != imap.StatusResponseTypeBye {
		said = refusal.Text
	} else if refusal, ok := errors.AsType[*smtp.SMTPError](err); ok {
		said = refusal.Error()
	} else {
		return egress.FailureReason(err), false
	}
	return msg.New("imap.refused", "the server refused: {cause}", connect.Quote(said)), true
}
