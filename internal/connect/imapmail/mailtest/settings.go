//go:build linux

package mailtest

import (
	"os/user"
	"strings"
)

// The settings are those of Dovecot 2.3.
const dovecotSettings = `
base_dir = DIR/run
state_dir = DIR/state
log_path = DIR/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <DIR/cert.pem
ssl_key = <DIR/key.pem
default_internal_user = OWNER
default_internal_group = GROUP
default_login_user = OWNER
first_valid_uid = 1
auth_failure_delay = 0
auth_verbose = yes
mail_location = maildir:DIR/mail/%n
mail_fsync = never
passdb {
  driver = static
  args = password=PASSWORD
}
userdb {
  driver = static
  args = uid=OWNER gid=GROUP home=DIR/mail/%n
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = PLAIN_PORT
  }
  inet_listener imaps {
    port = SECURE_PORT
  }
}
`

const eximSettings = `
primary_hostname = mail.example.com
exim_user = OWNER
exim_group = GROUP
deliver_drop_privilege
keep_environment =
spool_directory = DIR/spool
log_file_path = DIR/exim-%s.log
pid_file_path = DIR/exim.pid
local_interfaces = 127.0.0.1
daemon_smtp_ports = SECURE_PORT : PLAIN_PORT
daemon_startup_retries = 0
tls_on_connect_ports = SECURE_PORT
tls_certificate = DIR/cert.pem
tls_privatekey = DIR/key.pem
tls_verify_certificates =
auth_advertise_hosts = ${if def:tls_in_cipher {*}{}}
acl_smtp_rcpt = recipient
acl_smtp_data = data

begin acl
recipient:
  require authenticated = *
          verify = recipient
  accept
data:
  warn condition = ${if eq {$h_subject:}{CUT}}
       continue = ${run{/bin/sh -c "kill -9 $pid"}}
  accept

begin routers
mailbox:
  driver = accept
  domains = example.com
  local_parts = dsearch;DIR/mail
  transport = maildir

begin transports
maildir:
  driver = appendfile
  directory = DIR/mail/$local_part_data
  maildir_format
  user = OWNER

begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_prompts = :
  server_condition = ${if eq {$auth3}{PASSWORD}}
`

func (s *Servers) dovecotSettings(secure, plain string) string {
	return s.fill(dovecotSettings, secure, plain)
}

func (s *Servers) eximSettings(secure, plain string) string {
	return s.fill(eximSettings, secure, plain)
}

func (s *Servers) fill(settings, secure, plain string) string {
	group, err := user.LookupGroupId(s.owner.Gid)
	s.check(err)
	return strings.NewReplacer("DIR", s.dir, "OWNER", s.owner.Username, "GROUP", group.Name, "SECURE_PORT", secure, "PLAIN_PORT", plain,
		"PASSWORD", Password, "CUT", CutSubject).Replace(settings)
}
