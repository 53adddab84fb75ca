// Package imapmail connects any mailbox, by IMAP and SMTP with a password.
//
// The password is sent only over TLS, to a server whose certificate is verified. Folders are opened
// read-only unless a change was approved, and the only mail that is ever expunged is one that was just copied.
// docs/connections/mail.md is the manual.
package imapmail

import (
	"cmp"
	"context"
	"strings"

	"ambit/internal/connect"
	"ambit/internal/connect/mailbox"
	"ambit/internal/msg"
	"ambit/internal/store"
)

const (
	fieldAddress = "address"
	fieldUser    = "user"
	fieldIMAP    = "imap"
	fieldSMTP    = "smtp"
)

// Service declares the connection.
func Service() connect.Service {
	provider := mailbox.Provider{
		Prefix: "mail", Title: "mailbox", SearchHelp: " It goes folder by folder, from the inbox. " + searchTerms + ".",
		Open: func(c *connect.Client) mailbox.Mailbox { return &session{client: c} },
	}
	return connect.Service{
		Name: "mail", Title: "Mail",
		About: connect.Localized{
			En: "Search, read, organize and send mail in any mailbox that has IMAP and an app password.",
			Ko: "IMAP과 앱 비밀번호를 지원하는 메일함에서 메일을 검색하고 읽고 정리하고 보냅니다.",
		},
		Hosts: func(values connect.Values) []string {
			incoming, outgoing, err := servers(values)
			if err != nil {
				return nil
			}
			return []string{incoming.address, outgoing.address}
		},
		Methods: methods(), Check: check, Account: account, Tools: provider.Tools,
		Triggers: []connect.Trigger{{
			Name: "imap_mail", Title: connect.Localized{En: "New mail in your mailbox", Ko: "메일함에 새 메일이 올 때"},
			Query: connect.Field{
				Name: "query", Optional: true, Label: connect.Localized{En: "Search", Ko: "검색어"},
				Hint: connect.Localized{
					En: "Such as from:example.com subject:bug. It watches the inbox, unless in: names another folder.",
					Ko: "예: from:example.com subject:bug. in:으로 다른 폴더를 지정하지 않으면 받은편지함이 대상입니다.",
				},
			},
			Poll: provider.Poll,
		}},
	}
}

func methods() []connect.Method {
	address := connect.Field{Name: fieldAddress, Label: connect.Localized{En: "Mail address", Ko: "메일 주소"}}
	password := connect.Field{Name: connect.FieldPassword, Secret: true, Label: connect.Localized{En: "App password", Ko: "앱 비밀번호"}}
	steps := func(values connect.Values, _ bool) []connect.SetupStep {
		return []connect.SetupStep{{Link: providerOf(values[fieldAddress]).passwords, Text: connect.Localized{
			En: "Create an app password in your mail account's security settings. If its mail settings have a switch for IMAP, turn that on.",
			Ko: "메일 계정의 보안 설정에서 앱 비밀번호를 만드세요. 메일 설정에 IMAP 사용 항목이 있으면 켜 주세요.",
		}}}
	}
	return []connect.Method{{
		Name: "password", Flow: connect.Manual, Steps: steps, Fields: []connect.Field{address, password},
		Title: connect.Localized{En: "Gmail, iCloud, Yahoo, Fastmail, Naver and other known providers", Ko: "네이버, 다음, 카카오, Gmail, iCloud 등 알려진 제공업체"},
	}, {
		Name: "server", Flow: connect.Manual, Steps: steps,
		Title: connect.Localized{En: "Another mail server", Ko: "그 밖의 메일 서버"},
		Fields: []connect.Field{address, {
			Name: fieldIMAP, Label: connect.Localized{En: "IMAP server", Ko: "IMAP 서버"},
			Hint: connect.Localized{En: "Such as imap.example.com. Add :143 if it uses that port instead of 993.", Ko: "예: imap.example.com. 993 대신 143 포트를 쓰면 :143을 붙이세요."},
		}, {
			Name: fieldSMTP, Label: connect.Localized{En: "SMTP server", Ko: "SMTP 서버"},
			Hint: connect.Localized{En: "Such as smtp.example.com. Add :587 if it uses that port instead of 465.", Ko: "예: smtp.example.com. 465 대신 587 포트를 쓰면 :587을 붙이세요."},
		}, {
			Name: fieldUser, Optional: true, Label: connect.Localized{En: "User name", Ko: "사용자 이름"},
			Hint: connect.Localized{En: "Only if it is not the address.", Ko: "메일 주소와 다를 때만 입력하세요."},
		}, password},
	}}
}

func check(_ string, values connect.Values, _ bool) error {
	people, err := mailbox.ParsePeople(fieldAddress, []string{values[fieldAddress]})
	if err != nil || len(people) != 1 {
		return msg.New("imap.bad_address", "that is not a mail address. Write it as ana@example.com")
	}
	values[fieldAddress] = people[0].Address
	_, _, err = servers(values)
	return err
}

func userName(values connect.Values) string { return cmp.Or(values[fieldUser], values[fieldAddress]) }

// account signs in to both servers, so that a wrong setting shows now and not with the first mail.
func account(ctx context.Context, c *connect.Client) (store.Account, error) {
	s := &session{client: c}
	defer s.Close()
	if err := s.connect(ctx); err != nil {
		return store.Account{}, err
	}
	if !c.ReadOnly {
		sender, err := s.dialSMTP(ctx)
		if err != nil {
			return store.Account{}, err
		}
		defer sender.Close()
		_ = sender.Quit() // the test has passed
	}
	address := c.Settings[fieldAddress]
	return store.Account{ID: strings.ToLower(address + " " + userName(c.Settings) + " " + s.server.address), Name: address}, nil
}
