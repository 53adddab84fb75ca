// Ambit-desktop shows the workbench in a window of its own.
//
// It holds no part of Ambit. It starts the ambit program, or finds the running
// one, and loads its sign-in link, so the server and the app are those of a browser.
package main

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/wailsapp/wails/v3/pkg/application"
	"github.com/wailsapp/wails/v3/pkg/events"
)

//go:embed icon.png
var icon []byte

const usage = "Usage: ambit-desktop [DIR]\n\nShows Ambit's workbench in a window, or brings the open one to the front."

func main() {
	if len(os.Args) == 2 && (os.Args[1] == "--help" || os.Args[1] == "-h") {
		fmt.Println(usage)
		return
	}
	if len(os.Args) > 2 || len(os.Args) == 2 && strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	w := &window{}
	w.app = application.New(application.Options{
		Name: "Ambit", Icon: icon, LogLevel: slog.LevelError,
		Linux:             application.LinuxOptions{ProgramName: "ambit-desktop"},
		Mac:               application.MacOptions{ApplicationShouldTerminateAfterLastWindowClosed: true},
		RawMessageHandler: w.hear,
		OnShutdown:        w.workbench.stop,
		SingleInstance: &application.SingleInstanceOptions{
			// A data folder has one workbench, and so one window.
			UniqueID: fmt.Sprintf("app.ambit.desktop.home%.8x", sha256.Sum256([]byte(filepath.Clean(os.Getenv("AMBIT_HOME"))))),
			OnSecondInstanceLaunch: func(second application.SecondInstanceData) {
				w.raise()
				w.load(folderOf(second.Args, second.WorkingDir))
			},
		},
	})
	w.view = w.app.Window.NewWithOptions(application.WebviewWindowOptions{Title: "Ambit", Width: 1280, Height: 840, MinWidth: 420, MinHeight: 480, URL: "about:blank"})
	w.app.Event.OnApplicationEvent(events.Common.ApplicationStarted, func(*application.ApplicationEvent) {
		w.load(folderOf(os.Args, "."))
	})
	if err := w.app.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "ambit-desktop:", err)
		os.Exit(1)
	}
}

// folderOf returns the folder that a command line names, if any, in a form that cannot be taken for a command.
func folderOf(args []string, dir string) string {
	switch {
	case len(args) < 2:
		return ""
	case filepath.IsAbs(args[1]):
		return args[1]
	}
	return filepath.Join(dir, args[1]) + string(filepath.Separator)
}
