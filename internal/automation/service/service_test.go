//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testenv"
)

// standIn returns a manager whose tool is a script. That logs its arguments, and fails to start anything while a file "broken" exists.
func standIn(t *testing.T, system, tool string) (_ Manager, home string) {
	t.Helper()
	home = testenv.Dir(t, nil)
	script := `#!/bin/sh
echo "$*" >> "$HOME/calls"
case "$*" in *" enable --now "*|bootstrap*) if [ -e "$HOME/broken" ]; then echo "no bus" >&2; exit 1; fi;; esac
`
	if err := os.WriteFile(filepath.Join(home, tool), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	m, err := For(system, []string{"HOME=" + home, "PATH=" + home})
	if err != nil {
		t.Fatal(err)
	}
	return m, home
}

var awkward = Program{Argv: []string{`/opt/my "apps"/100%/ambit`, "serve", "$x <&>"}, Env: []string{`AMBIT_PASSPHRASE_COMMAND=pass show 'a\b' %h`}, Log: "/a&b/log"}

func TestUnitQuotesEveryWord(t *testing.T) {
	m, home := standIn(t, "linux", "systemctl")
	if err := m.Install(t.Context(), awkward); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(testenv.Read(t, home, ".config/systemd/user/ambit.service"), "\n")
	for _, want := range []string{`ExecStart="/opt/my \"apps\"/100%%/ambit" "serve" "$$x <&>"`, `Environment="AMBIT_PASSPHRASE_COMMAND=pass show 'a\\b' %%h"`} {
		if !slices.Contains(lines, want) {
			t.Errorf("no line %s in %q", want, lines)
		}
	}
	if m.Install(t.Context(), Program{Argv: []string{"/ambit"}, Env: []string{"A=b\nExecStartPre=/other"}}) == nil {
		t.Error("a value with a line break was taken")
	}
}

func TestAgentIsAPropertyListOfTheSameWords(t *testing.T) {
	m, home := standIn(t, "darwin", "launchctl")
	if err := m.Install(t.Context(), awkward); err != nil {
		t.Fatal(err)
	}
	var list struct {
		Argv   []string `xml:"dict>array>string"`
		Values []string `xml:"dict>dict>string"`
	}
	err := xml.Unmarshal([]byte(testenv.Read(t, home, "Library/LaunchAgents/local.ambit.plist")), &list)
	if err != nil || !slices.Equal(list.Argv, awkward.Argv) || !slices.Equal(list.Values, []string{`pass show 'a\b' %h`}) {
		t.Errorf("it reads as %q (%v)", list, err)
	}
	if found, err := m.Uninstall(t.Context()); !found || err != nil || m.Installed() {
		t.Errorf("uninstalling gives %v, %v", found, err)
	}
	if calls := testenv.Read(t, home, "calls"); !strings.Contains(calls, "bootstrap gui/") || !strings.Contains(calls, "bootout gui/") {
		t.Errorf("launchctl was called as:\n%s", calls)
	}
}

func TestFailedInstallLeavesTheFileAsItWas(t *testing.T) {
	for system, tool := range map[string]string{"linux": "systemctl", "darwin": "launchctl"} {
		m, home := standIn(t, system, tool)
		testenv.Write(t, home, map[string]string{"broken": ""})
		if err := m.Install(t.Context(), awkward); err == nil || !strings.Contains(err.Error(), "no bus") || m.Installed() {
			t.Errorf("on %s it gives %v, and the file is there: %v", system, err, m.Installed())
		}
		testenv.Write(t, filepath.Dir(m.File), map[string]string{filepath.Base(m.File): "earlier"})
		if err := m.Install(t.Context(), awkward); err == nil || testenv.Read(t, filepath.Dir(m.File), filepath.Base(m.File)) != "earlier" {
			t.Errorf("on %s the earlier file is lost (%v)", system, err)
		}
	}
}
