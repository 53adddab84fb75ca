package browser

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
	"ambit/internal/truncate"
)

// flags start a browser that does nothing by itself.
//
// Its own sandbox cannot nest in Ambit's, and without site isolation one session reaches all of a tab's frames.
// The proxy named here leads nowhere. It is the one for the browser's own services: only pages get the real one.
const flags = `--headless --remote-debugging-pipe --no-startup-window --user-data-dir=/var/tmp/profile
	--no-sandbox --disable-site-isolation-trials --disable-gpu --disable-dev-shm-usage --proxy-server=127.0.0.1:9
	--no-first-run --no-default-browser-check --disable-extensions --disable-default-apps --disable-sync
	--disable-background-networking --disable-component-update --disable-component-extensions-with-background-pages
	--disable-domain-reliability --disable-client-side-phishing-detection --disable-breakpad --disable-field-trial-config --no-pings
	--disable-features=AutofillServerCommunication,OptimizationHints,Translate,MediaRouter,HttpsUpgrades,IsolateSandboxedIframes,BackForwardCache,PaintHolding
	--disable-background-timer-throttling --disable-backgrounding-occluded-windows --disable-renderer-backgrounding
	--disable-smooth-scrolling --hide-scrollbars --mute-audio --password-store=basic --force-color-profile=srgb --allow-insecure-localhost`

// onPipes moves the standard streams to the descriptors on which the browser speaks its protocol.
const onPipes = `exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`

// The size of a page's window, unless a call sets the width.
const (
	defaultWidth = 1280
	height       = 720
)

// chrome is one process of the browser.
type chrome struct {
	*Browser
	// site is the outside host that it is for, or empty for the conversation's loopback.
	site string
	// ports are the host's ports that were granted when it started.
	ports   []string
	process *sandbox.Process
	conn    *connection
	network *network
	// profile is the ID of the browser context that holds the pages.
	profile string
	log     *pageLog

	// state guards what events change.
	state sync.Mutex
	// tabs ends with the one in use.
	tabs  []*tab
	width int
	// dialogs is how the call under way answers a dialog.
	dialogs dialogAnswer
}

func (b *Browser) start(ctx context.Context, site string, profile sandbox.Profile) (*chrome, error) {
	program, err := find(b.config.Environ)
	if err != nil {
		return nil, err
	}
	commands, toBrowser := io.Pipe()
	fromBrowser, answers := io.Pipe()
	var complaints lastOutput
	process, err := b.config.Sandbox.Start(context.WithoutCancel(ctx), sandbox.Command{
		Cmd: proc.Cmd{
			Path: "/bin/sh", Argv: append([]string{"sh", "-c", onPipes, program}, strings.Fields(flags)...),
			Stdin: commands, Stdout: answers, Stderr: &complaints,
		},
		Bare:    &sandbox.Bare{Program: program, OwnLoopback: site != ""},
		Proxied: true, Profile: &profile,
	})
	if err != nil {
		commands.Close()
		return nil, err
	}
	c := &chrome{
		Browser: b, site: site, ports: profile.Values(sandbox.GrantPort), process: process, conn: newConnection(),
		network: newNetwork(process.Proxy), log: &pageLog{masker: b.config.Masker}, width: defaultWidth,
	}
	go c.conn.write(toBrowser)
	go c.conn.read(fromBrowser, c.handle)
	go func() {
		_, _ = process.Wait() // the pipe's end says as much
		commands.Close()
		answers.Close()
	}()
	if err := c.createProfile(ctx); err != nil {
		c.close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, msg.New("browser.not_started", "{program} did not start in the sandbox. AMBIT_CHROME can name another browser. It said: {output}", program, strings.TrimSpace(complaints.text))
	}
	return c, nil
}

func (c *chrome) createProfile(ctx context.Context) error {
	var created struct{ BrowserContextID string }
	if err := c.conn.call(ctx, c.timeouts.start, "", "Target.createBrowserContext", params{"proxyServer": c.network.address()}, &created); err != nil {
		return err
	}
	c.state.Lock()
	c.profile = created.BrowserContextID
	c.state.Unlock()
	return errors.Join(
		c.command(ctx, "Browser.setDownloadBehavior", params{"behavior": "deny", "browserContextId": c.profile, "eventsEnabled": true}),
		c.command(ctx, "Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": []params{{"type": "page"}}}),
	)
}

// command is for the browser as a whole.
func (c *chrome) command(ctx context.Context, method string, parameters params) error {
	return c.conn.call(ctx, c.timeouts.start, "", method, parameters, nil)
}

func (c *chrome) close() {
	c.conn.end(errEnded)
	c.process.Stop()
	c.network.close()
}

// lastOutput keeps the end of what is written to it.
type lastOutput struct{ text string }

func (o *lastOutput) Write(p []byte) (int, error) {
	const size = 600
	o.text = truncate.Tail(o.text+string(p), size)
	return len(p), nil
}
