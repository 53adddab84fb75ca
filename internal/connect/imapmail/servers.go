package imapmail

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/egress"
	"ambit/internal/msg"
)

// provider holds the settings that a mail provider publishes, and its page for app passwords.
type provider struct{ imap, smtp, passwords string }

func domainOf(address string) string {
	_, domain, _ := strings.Cut(strings.ToLower(address), "@")
	return domain
}

// providerOf goes by a fixed list. Looking the servers up would let whoever answers choose where the password goes.
func providerOf(address string) provider {
	switch domainOf(address) {
	case "gmail.com", "googlemail.com":
		return provider{"imap.gmail.com", "smtp.gmail.com", "https://myaccount.google.com/apppasswords"}
	case "icloud.com", "me.com", "mac.com":
		return provider{"imap.mail.me.com", "smtp.mail.me.com:587", "https://account.apple.com/"}
	case "yahoo.com", "ymail.com":
		return provider{"imap.mail.yahoo.com", "smtp.mail.yahoo.com", "https://login.yahoo.com/account/security"}
	case "aol.com":
		return provider{"imap.aol.com", "smtp.aol.com", "https://login.aol.com/account/security"}
	case "fastmail.com", "fastmail.fm":
		return provider{"imap.fastmail.com", "smtp.fastmail.com", "https://app.fastmail.com/settings/security"}
	case "naver.com":
		return provider{imap: "imap.naver.com", smtp: "smtp.naver.com:587"}
	case "daum.net", "hanmail.net":
		return provider{imap: "imap.daum.net", smtp: "smtp.daum.net"}
	case "kakao.com":
		return provider{imap: "imap.kakao.com", smtp: "smtp.kakao.com"}
	case "gmx.net", "gmx.de":
		return provider{imap: "imap.gmx.net", smtp: "mail.gmx.net"}
	case "web.de":
		return provider{imap: "imap.web.de", smtp: "smtp.web.de:587"}
	case "mailbox.org":
		return provider{imap: "imap.mailbox.org", smtp: "smtp.mailbox.org"}
	case "posteo.de", "posteo.net":
		return provider{imap: "posteo.de", smtp: "posteo.de"}
	}
	return provider{}
}

// server is a host with its port.
type server struct {
	address string
	// startTLS says that it speaks in the clear until it is told to start TLS.
	startTLS bool
}

func servers(values connect.Values) (incoming, outgoing server, err error) {
	known, domain := providerOf(values[fieldAddress]), domainOf(values[fieldAddress])
	imap, smtp := cmp.Or(values[fieldIMAP], known.imap), cmp.Or(values[fieldSMTP], known.smtp)
	switch {
	case imap == "" && slices.Contains([]string{"outlook.com", "hotmail.com", "live.com", "msn.com"}, domain):
		return incoming, outgoing, msg.New("imap.no_passwords", "Microsoft does not accept passwords for IMAP, so a mailbox at {domain} cannot be connected", domain)
	case imap == "" || smtp == "":
		return incoming, outgoing, msg.New("imap.unknown_provider", "Ambit does not know the mail servers of {domain}. Choose \"Another mail server\" (--method server), which asks for them", domain)
	}
	if incoming, err = parseServer(imap, "993"); err == nil {
		outgoing, err = parseServer(smtp, "465")
	}
	return incoming, outgoing, err
}

// parseServer reads [tls:// or starttls://]HOST[:PORT]. There is no way to write a server without TLS.
func parseServer(given, usualPort string) (server, error) {
	invalid := msg.New("imap.bad_server", "write a server as HOST or HOST:PORT. Put starttls:// before it if it uses STARTTLS on a port other than 143, 587 or 25")
	scheme, host, found := strings.Cut(strings.ToLower(given), "://")
	if !found {
		scheme, host = "", scheme
	}
	_, normal, err := egress.NormalURL("https://" + host)
	if err != nil || strings.ContainsAny(host, "/?#") || !slices.Contains([]string{"", "tls", "starttls"}, scheme) {
		return server{}, invalid
	}
	port := cmp.Or((&url.URL{Host: host}).Port(), usualPort)
	return server{
		address:  net.JoinHostPort((&url.URL{Host: normal}).Hostname(), port),
		startTLS: scheme == "starttls" || scheme == "" && slices.Contains([]string{"143", "587", "25"}, port),
	}, nil
}
