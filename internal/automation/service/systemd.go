package service

import (
	"fmt"
	"path/filepath"
	"strings"

	"ambit/internal/proc"
)

const unit = "ambit.service"

func systemd(home string, environ []string) Manager {
	config := proc.Getenv(environ, "XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home, ".config")
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Manager{
		File: filepath.Join(config, "systemd", "user", unit), Logs: "journalctl --user -u " + unit,
		environ: environ, render: unitFile,
		stop:   [][]string{systemctl("disable", "--now", unit)},
		start:  [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", unit)},
		forget: [][]string{systemctl("daemon-reload")},
		query:  systemctl("show", "--property=ActiveState", unit), running: "ActiveState=active",
	}
}

// unitFile discards standard output, which has the sign-in link.
func unitFile(p Program) []byte {
	quote := func(word string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word) + `"`
	}
	command, variables := quote(p.Argv[0]), ""
	for _, word := range p.Argv[1:] {
		command += " " + quote(strings.ReplaceAll(word, "$", "$$"))
	}
	for _, pair := range p.Env {
		variables += "Environment=" + quote(pair) + "\n"
	}
	return fmt.Appendf(nil, `[Unit]
Description=Ambit workbench and automations
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sStandardOutput=null
StandardError=journal
Restart=always
RestartSec=%d
KillMode=mixed

[Install]
WantedBy=default.target
`, command, variables, restartSeconds)
}
