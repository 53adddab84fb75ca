package notify

import (
	"context"
	"html"
	"runtime"

	"ambit/internal/msg"
	"ambit/internal/proc"
)

// windowsNotification takes its text from a variable, so that no text is read as PowerShell.
const windowsNotification = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$n = New-Object System.Windows.Forms.NotifyIcon -Property @{Icon = [System.Drawing.SystemIcons]::Information; Visible = $true}
$n.ShowBalloonTip(5000, 'Ambit', $env:AMBIT_NOTICE, 'Info'); Start-Sleep 5; $n.Dispose()`

func desktopCommand(system, text string) []string {
	switch system {
	case "darwin":
		return []string{"osascript", "-e", "on run argv", "-e", `display notification (item 1 of argv) with title "Ambit"`, "-e", "end run", text}
	case "windows":
		return []string{"powershell", "-NoProfile", "-NonInteractive", "-Command", windowsNotification}
	}
	return []string{"notify-send", "--app-name=Ambit", "--", "Ambit", html.EscapeString(text)} // the body is markup
}

func (n Notifier) toDesktop(ctx context.Context, text string) error {
	env := []string{"AMBIT_NOTICE=" + text}
	for _, name := range []string{"PATH", "PATHEXT", "HOME", "LANG", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "SystemRoot"} {
		if value := proc.Getenv(n.Environ, name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	argv := desktopCommand(runtime.GOOS, text)
	exit, err := proc.Run(ctx, proc.Cmd{Argv: argv, Env: env, Timeout: timeout})
	if err != nil {
		return msg.New("notify.needs_program", "desktop notifications need {program}: {cause}", argv[0], err)
	} else if exit.Code != 0 {
		return msg.New("notify.program_failed", "{program} failed with status {status}; Ambit may be running outside a desktop session", argv[0], exit.Code)
	}
	return nil
}
