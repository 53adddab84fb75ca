package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ambit/internal/egress"
	"ambit/internal/tool"
)

// run carries out a call that the gate has allowed.
func (b *Browser) run(ctx context.Context, in tool.Invocation, call *call) (tool.Result, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c, err := b.process(ctx, call)
	if err != nil {
		return tool.Result{}, err
	}
	defer b.restartIdleTimer()
	if call.Action == "close" && c.tabCount() <= 1 {
		b.stop()
		return tool.Result{Text: "The browser is closed."}, nil
	}
	if c.site == "" {
		defer c.network.forget() // the model can put anything into a local page
	} else {
		c.network.add(c.site)
	}
	c.network.allow(ctx, in, call.Hosts)
	endProxy := c.network.serve(b.config.HTTP)
	c.answerDialogs(dialogAnswer{call.Accept, call.Text})
	result, err := c.perform(ctx, call)
	c.answerDialogs(dialogAnswer{})
	for _, failure := range endProxy() {
		c.log.note(failure)
	}
	if ctx.Err() != nil {
		return tool.Result{}, ctx.Err()
	}
	if errors.Is(err, errHung) {
		c.conn.end(errHung)
	}
	if failure := c.conn.failure(); failure != nil {
		b.stop()
		err = fmt.Errorf("%w. The browser is closed; open a page to start it again", failure)
	}
	// An error can quote the page, so it is a result too, which says whether that was outside content.
	if err != nil {
		result = tool.Result{IsError: true, Text: b.config.Masker.Mask(err.Error())}
	}
	news, left := c.log.news()
	result.Text = strings.TrimSpace(strings.TrimSpace(result.Text) + "\n\n" + news)
	result.Outside = c.site != "" || c.network.heard
	// The gate knows whether the model wrote the URL that led to a link only for the call that opens it.
	if call.opens() && c.site != "" {
		result.Links = normalLinks(slices.Concat(result.Links, left))
	} else {
		result.Links = nil
	}
	return result, nil
}

func (c *chrome) perform(ctx context.Context, call *call) (tool.Result, error) {
	if call.opens() {
		if err := c.open(ctx, call); err != nil {
			return tool.Result{}, err
		}
	} else if err := c.act(ctx, call); err != nil {
		return tool.Result{}, err
	}
	t, err := c.settle(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	switch call.Action {
	case "console":
		return c.log.all(), nil
	case "screenshot":
		return t.screenshot(ctx, call.FullPage)
	case "wait":
		return t.waitFor(ctx, call.Text)
	}
	page, err := t.read(ctx, call.Action == "layout")
	if err != nil {
		return tool.Result{}, err
	}
	whole := call.opens() || call.Action == "snapshot" || call.Action == "layout"
	return t.report(page, whole), nil
}

func (c *chrome) act(ctx context.Context, call *call) error {
	t := c.current()
	if t == nil {
		return errNoPage
	}
	if call.target != nil && call.target.frame.tab != t {
		return errors.New("another tab has opened or closed since. Take a snapshot, and use a ref from that")
	}
	var err error
	switch call.Action {
	case "click", "hover":
		err = t.point(ctx, call)
	case "type":
		err = t.fill(ctx, call)
	case "select":
		err = call.target.run(ctx, nil, "select", call.Text)
	case "key":
		err = t.press(ctx, call.target, call.stroke)
	case "back":
		err = t.back(ctx)
	case "reload":
		err = t.call(ctx, "Page.reload", nil, nil)
	case "close":
		err = t.close(ctx)
	}
	c.state.Lock()
	t.lastActivity = time.Now() // what it causes may begin a moment later
	c.state.Unlock()
	if errors.Is(err, errTabClosed) {
		return nil // the action closed it
	}
	return err
}

func normalLinks(links []string) (normal []string) {
	seen := map[string]bool{}
	for _, link := range links {
		if address, _, err := egress.NormalURL(link); err == nil && !seen[address] && !egress.IsPrivateLiteral(address) {
			seen[address], normal = true, append(normal, address)
		}
	}
	return normal
}
