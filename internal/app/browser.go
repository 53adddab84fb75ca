package app

import (
	"context"

	"ambit/internal/msg"
	"ambit/internal/proc/sandbox"
	"ambit/internal/session"
	"ambit/internal/tool"
	"ambit/internal/tools/browser"
)

func (rt *toolRuntime) newBrowser(c *session.Conversation) *browser.Browser {
	return browser.New(browser.Config{
		Sandbox: rt.sandbox, Environ: rt.app.Environ, Masker: c.Masker(), HTTP: rt.http, Kept: c.Kept(),
		CheckWeb: func(ctx context.Context) error { return rt.checkWeb(ctx, &tool.Tool{}) },
	})
}

// findBrowser does not start it.
func (a *App) findBrowser(ctx context.Context, dir string) sandbox.Finding {
	box := sandbox.New(a.sandboxConfig(dir, ""))
	defer box.Close()
	finding := sandbox.Finding{Name: msg.New("doctor.browser", "browser")}
	path, err := browser.Program(ctx, box, a.Environ)
	if finding.OK, finding.Detail = err == nil, msg.Plain(path); err != nil {
		finding.Detail = msg.New("doctor.no_browser", "the model cannot look at pages: {cause}", err)
	}
	return finding
}
