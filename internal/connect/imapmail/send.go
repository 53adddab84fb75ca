package imapmail

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
)

// SMTP's codes for a password that is wrong, or not of the kind that is wanted.
const (
	smtpWrongPassword = 535
	smtpWeakPassword  = 534
)

// dialSMTP returns a client that is signed in.
func (s *session) dialSMTP(ctx context.Context) (*smtp.Client, error) {
	password, err := s.client.Secret(ctx, connect.FieldPassword)
	if err != nil {
		return nil, err
	}
	_, to, err := servers(s.client.Settings)
	if err != nil {
		return nil, err
	}
	conn, config, err := s.dial(ctx, to)
	if err != nil {
		return nil, s.notSecure(to, err)
	}
	var sender *smtp.Client
	if config == nil {
		sender = smtp.NewClient(conn)
	} else if sender, err = smtp.NewClientStartTLS(conn, config); err != nil {
		return nil, s.notSecure(to, err)
	}
	// The name says nothing about this machine. After STARTTLS, this is also what verifies the certificate.
	if err := sender.Hello("[127.0.0.1]"); err != nil {
		return nil, s.notSecure(to, err)
	}
	user := userName(s.client.Settings)
	method := sasl.NewPlainClient("", user, password)
	if !sender.SupportsAuth(sasl.Plain) {
		method = sasl.NewLoginClient(user, password)
	}
	err = sender.Auth(method)
	if refusal, ok := errors.AsType[*smtp.SMTPError](err); ok && (refusal.Code == smtpWrongPassword || refusal.Code == smtpWeakPassword) {
		return nil, s.client.PasswordRefused(ctx, to.address, refusal.Message)
	}
	return sender, s.explain(to, err, false)
}

func (s *session) stamp() mailbox.Stamp {
	return mailbox.Stamp{Date: s.client.Now(), MessageID: "<" + rand.Text() + "@" + domainOf(s.client.Account.Name) + ">"}
}

func (s *session) Send(ctx context.Context, mail mailbox.Outgoing) (string, error) {
	stamp := s.stamp()
	if err := s.submit(ctx, mail.Recipients(), mail.Encode(stamp)); errors.Is(err, connect.ErrOutcomeUnknown) {
		return "", msg.Join(". ", msg.Of(err), msg.New("imap.not_in_sent", "It may be missing from Sent even if it did, so only a recipient can tell")).Wrapping(err)
	} else if err != nil {
		return "", err
	}
	stamp.Bcc = true
	// The mail has left, so nothing after this is a failure, and stopping the run does not cost the copy.
	if err := s.keepCopy(context.WithoutCancel(ctx), stamp.MessageID, mail.Encode(stamp)); err != nil {
		return fmt.Sprintf("Sent, so do not send it again. But its copy may be missing from Sent: %v", err), nil
	}
	return "Sent. A copy is in Sent.", nil
}

// submit sends to all of the recipients or to none.
func (s *session) submit(ctx context.Context, recipients []string, raw []byte) error {
	sender, err := s.dialSMTP(ctx)
	if err != nil {
		return err
	}
	_, to, _ := servers(s.client.Settings) // dialSMTP has read them
	if err := sender.Mail(s.client.Account.Name, &smtp.MailOptions{Size: int64(len(raw))}); err != nil {
		return notSent(s.explain(to, err, false))
	}
	for i, recipient := range recipients {
		if err := sender.Rcpt(recipient, nil); err != nil {
			return notSent(msg.New("imap.recipient_refused", "recipient {number} of {count} was not accepted. {cause}", i+1, len(recipients), s.explain(to, err, false)))
		}
	}
	data, err := sender.Data()
	if err == nil {
		_, err = data.Write(raw)
	}
	if err != nil {
		return notSent(s.explain(to, err, false))
	}
	// Only the line that ends the data lets the server deliver it.
	return s.explain(to, data.Close(), true)
}

func notSent(err error) error { return msg.New("connect.not_sent", "nothing was sent: {cause}", err) }

// keepCopy puts a mail into Sent, unless the server has done so itself.
func (s *session) keepCopy(ctx context.Context, messageID string, raw []byte) error {
	if err := s.connect(ctx); err != nil || s.imap.Caps().Has(capGmail) {
		return err
	}
	to, err := s.ensure(string(sent))
	if err != nil {
		return err
	}
	opened, err := s.open(to, false)
	if err != nil {
		return err
	}
	latest := hasHeader("Message-ID", messageID)
	latest.Since = s.client.Now().AddDate(0, 0, -2)
	if found, err := s.newest(opened, latest, 0, 1); err != nil || len(found) > 0 {
		return err
	}
	return s.failed(s.appendTo(to, raw, imap.FlagSeen))
}

func (s *session) SaveDraft(ctx context.Context, mail mailbox.Outgoing) (string, error) {
	if err := s.connect(ctx); err != nil {
		return "", err
	}
	to, err := s.ensure(string(drafts))
	if err != nil {
		return "", err
	}
	stamp := s.stamp()
	stamp.Bcc = true
	if err := s.appendTo(to, mail.Encode(stamp), imap.FlagSeen, imap.FlagDraft); err != nil {
		return "", s.explain(s.server, err, true)
	}
	return "Saved in Drafts, and not sent.", nil
}

func (s *session) appendTo(to folder, raw []byte, flags ...imap.Flag) error {
	command := s.imap.Append(to.name, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, writeErr := command.Write(raw)
	closeErr := command.Close()
	_, err := command.Wait()
	return cmp.Or(err, writeErr, closeErr)
}
