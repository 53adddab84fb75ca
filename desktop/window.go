package main

import (
	"context"
	"encoding/json"
	"errors"
	"html"
	"log"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wailsapp/wails/v3/pkg/application"
	"github.com/wailsapp/wails/v3/pkg/services/notifications"
)

// window does for the page what a page cannot do. web/src/platform/desktop.ts is the other end.
type window struct {
	app       *application.App
	view      *application.WebviewWindow
	workbench workbench
	// site is the last link that was loaded. Only a page from its origin is listened to.
	site atomic.Pointer[url.URL]
	// picking is held while the folder dialog is open, so that a double click opens one.
	picking sync.Mutex

	// lastNotice holds the channel that closes when the last request about a notification has been served.
	lastNotice atomic.Value
	start      sync.Once
	notifier   *notifications.NotificationService
}

// request is a message from the page. An answer repeats its ID.
type request struct {
	ID, Kind         string
	URL, Title, Body string
}

// load signs the window in, starting the workbench anew if it has ended.
func (w *window) load(folder string) {
	link, err := w.workbench.link(folder)
	if err != nil {
		log.Print(err)
		w.app.Dialog.Error().SetTitle("Ambit").SetMessage(err.Error()).Show()
		if w.site.Load() == nil {
			w.app.Quit()
		}
		return
	}
	w.site.Store(link)
	w.view.SetURL(link.String() + "&desktop")
}

func (w *window) raise() {
	w.view.UnMinimise()
	w.view.Focus()
}

func (w *window) hear(_ application.Window, message string, from *application.OriginInfo) {
	var r request
	if from == nil || !sameOrigin(w.site.Load(), from.Origin) || json.Unmarshal([]byte(message), &r) != nil {
		return
	}
	// A withdrawal must not overtake its notification, and neither should wait for a dialog or a browser.
	var previous chan struct{}
	done := make(chan struct{})
	if r.Kind == "notify" || r.Kind == "withdraw" {
		previous, _ = w.lastNotice.Swap(done).(chan struct{})
	}
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if err := w.serve(r); err != nil {
			log.Printf("%s: %v", r.Kind, err)
		}
	}()
}

func sameOrigin(site *url.URL, address string) bool {
	other, err := url.Parse(address)
	return err == nil && site != nil && other.Scheme == site.Scheme && other.Host == site.Host
}

func (w *window) serve(r request) error {
	switch r.Kind {
	case "link":
		link, err := outsideLink(r.URL)
		if err != nil {
			return err
		}
		return w.app.Browser.OpenURL(link)
	case "folder":
		if !w.picking.TryLock() {
			w.answer(r.ID, "")
			return nil
		}
		defer w.picking.Unlock()
		path, err := w.app.Dialog.OpenFile().SetTitle(r.Title).CanChooseDirectories(true).CanChooseFiles(false).AttachToWindow(w.view).PromptForSingleSelection()
		w.answer(r.ID, path)
		return err
	case "notify":
		return w.notify(r)
	case "withdraw":
		if notifier := w.notifications(); notifier != nil {
			return notifier.RemoveDeliveredNotification(r.ID)
		}
	}
	return nil
}

// outsideLink refuses what the system would open with a program other than the browser or the mail client.
func outsideLink(address string) (string, error) {
	link, err := url.Parse(address)
	if err != nil || !slices.Contains([]string{"http", "https", "mailto"}, link.Scheme) {
		return "", errors.New("only web and mail links are opened")
	}
	return link.String(), nil
}

func (w *window) answer(id, value string) {
	detail, _ := json.Marshal(map[string]string{"id": id, "value": value}) // strings always encode
	w.view.ExecJS("dispatchEvent(new CustomEvent('ambit-desktop', {detail: " + string(detail) + "}))")
}

// notifications starts the service at first use, since a system without one must not keep the window from opening.
func (w *window) notifications() *notifications.NotificationService {
	w.start.Do(func() {
		service := notifications.New()
		if err := service.ServiceStartup(context.Background(), application.ServiceOptions{}); err != nil {
			log.Print("notifications: ", err)
			return
		}
		_, _ = service.RequestNotificationAuthorization() // if it is refused, sending fails and says so
		service.OnNotificationResponse(func(result notifications.NotificationResult) {
			if result.Error == nil && result.Response.ActionIdentifier == notifications.DefaultActionIdentifier {
				w.raise()
				w.answer(result.Response.ID, "")
			}
		})
		w.notifier = service
	})
	return w.notifier
}

func (w *window) notify(r request) error {
	notifier := w.notifications()
	if notifier == nil {
		return nil
	}
	if runtime.GOOS == "linux" { // where a body is markup
		r.Body = html.EscapeString(r.Body)
	}
	return notifier.SendNotification(notifications.NotificationOptions{ID: r.ID, Title: r.Title, Body: r.Body})
}
