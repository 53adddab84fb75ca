package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

const label = "local.ambit"

func launchd(home string, environ []string) Manager {
	file, domain := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), fmt.Sprint("gui/", os.Getuid())
	return Manager{
		File: file, Logs: "service.log in Ambit's data folder",
		environ: environ, render: propertyList,
		stop:  [][]string{{"launchctl", "bootout", domain + "/" + label}},
		start: [][]string{{"launchctl", "enable", domain + "/" + label}, {"launchctl", "bootstrap", domain, file}},
		query: []string{"launchctl", "print", domain + "/" + label}, running: "state = running",
	}
}

func propertyList(p Program) []byte {
	var arguments, variables strings.Builder
	for _, word := range p.Argv {
		fmt.Fprintf(&arguments, "\t\t<string>%s</string>\n", html.EscapeString(word))
	}
	for _, pair := range p.Env {
		name, value, _ := strings.Cut(html.EscapeString(pair), "=")
		fmt.Fprintf(&variables, "\t\t<key>%s</key><string>%s</string>\n", name, value)
	}
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>ThrottleInterval</key><integer>%d</integer>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, label, &arguments, &variables, restartSeconds, html.EscapeString(p.Log))
}
