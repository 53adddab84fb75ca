package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	maxHosts = 10
	maxTyped = 20_000
	minWidth = 200
	maxWidth = 2000
)

type input struct {
	Action   string   `json:"action" jsonschema:"open snapshot layout screenshot console click hover type select key wait back reload close"`
	URL      string   `json:"url,omitempty"`
	Ref      string   `json:"ref,omitempty" alias:"element target" jsonschema:"An element, such as e3"`
	At       []int    `json:"at,omitempty" alias:"coordinate" jsonschema:"[x,y] to click or hover without a ref"`
	Text     string   `json:"text,omitempty" alias:"value" jsonschema:"To type in place of a field's content, to select, or to wait for"`
	Key      string   `json:"key,omitempty" jsonschema:"Such as Enter, PageDown or Control+a; type presses it last"`
	Accept   bool     `json:"accept,omitempty" jsonschema:"Say OK to a confirm or prompt dialog"`
	FullPage bool     `json:"full_page,omitempty"`
	Width    int      `json:"width,omitempty" jsonschema:"Of the window, for open"`
	Hosts    []string `json:"hosts,omitempty" jsonschema:"Blocked hosts that the page needs; asks"`
}

// call is a checked input.
type call struct {
	input
	// site is as in chrome.
	site string
	// target is set if Ref is.
	target *reference
	stroke keyStroke
}

func (c *call) opens() bool { return c.Action == "open" }

func (b *Browser) prepare(ctx context.Context, in input) (*tool.Action, error) {
	if _, err := Program(ctx, b.config.Sandbox, b.config.Environ); err != nil {
		return nil, err
	}
	c := &call{input: in}
	if err := c.check(); err != nil {
		return nil, err
	}
	prepareEffects := b.useEffects
	if c.opens() {
		prepareEffects = b.openEffects
	}
	effects, err := prepareEffects(c)
	if err != nil {
		return nil, err
	}
	if c.Action != "close" && (c.site != "" || len(c.Hosts) > 0) {
		if err := b.config.CheckWeb(ctx); err != nil {
			return nil, err
		}
	}
	does := c.Action
	if use := effects.Browser; use.Opens {
		does += " " + use.URL
	} else if use.Input != "" {
		does, _, _ = strings.Cut(use.Input, "\n")
	}
	title := msg.New("title.browser", "Browser: {action}", truncate.End(does, 200))
	return &tool.Action{
		Title: title.Text, TitleMsg: title, Effects: effects,
		Run: func(ctx context.Context, in tool.Invocation) (tool.Result, error) { return b.run(ctx, in, c) },
	}, nil
}

// check refuses an argument that the action does not take, since no approval would show it.
func (c *call) check() (err error) {
	takes, known := map[string]string{
		"open": "url width accept", "snapshot": "", "layout": "", "screenshot": "full_page", "console": "", "wait": "text", "close": "",
		"click": "ref at accept text", "hover": "ref at", "type": "ref text key accept", "select": "ref text accept", "key": "ref key accept",
		"back": "", "reload": "",
	}[c.Action]
	if !known {
		return fmt.Errorf("there is no action %.40q. Use open, snapshot, layout, screenshot, console, click, hover, type, select, key, wait, back, reload or close", c.Action)
	}
	given := map[string]bool{
		"url": c.URL != "", "ref": c.Ref != "", "at": len(c.At) > 0, "text": c.Text != "", "key": c.Key != "",
		"accept": c.Accept, "full_page": c.FullPage, "width": c.Width != 0,
	}
	for name := range strings.FieldsSeq("url ref at text key accept full_page width") {
		if given[name] && !slices.Contains(strings.Fields(takes), name) {
			return fmt.Errorf("%s takes no %s. Leave it out, or use another action first", c.Action, name)
		}
	}
	needs := map[string]string{"open": "url", "type": "ref", "select": "ref text", "key": "key", "wait": "text"}[c.Action]
	for name := range strings.FieldsSeq(needs) {
		if !given[name] {
			return fmt.Errorf("%s needs %s", c.Action, name)
		}
	}
	unescaped, _ := url.QueryUnescape(c.URL) // if it does not decode, the plain test is all there is
	switch {
	case (c.Action == "click" || c.Action == "hover") && (given["ref"] == given["at"] || given["at"] && len(c.At) != 2):
		return fmt.Errorf("%s needs either ref, or at as [x,y]", c.Action)
	case c.Action == "click" && given["text"] && !c.Accept:
		return errors.New("click takes text only with accept, as the answer to a prompt dialog")
	case given["width"] && (c.Width < minWidth || c.Width > maxWidth):
		return fmt.Errorf("width must be from %d to %d", minWidth, maxWidth)
	case len(c.Text) > maxTyped:
		return fmt.Errorf("text is over the limit of %d bytes", maxTyped)
	case redact.HasPlaceholder(c.Text + " " + c.URL + " " + unescaped):
		return errors.New("that holds a placeholder for a hidden secret, which is never sent to a page")
	case given["key"]:
		if c.stroke, err = parseKey(c.Key); err != nil {
			return err
		}
	}
	return c.normaliseHosts()
}

func (c *call) normaliseHosts() error {
	if len(c.Hosts) > maxHosts {
		return fmt.Errorf("name at most %d hosts", maxHosts)
	}
	for i, name := range c.Hosts {
		if !strings.Contains(name, "://") {
			name = "https://" + name
		}
		address, _, err := egress.NormalURL(name)
		if err != nil {
			return fmt.Errorf("hosts: %w", err)
		}
		if c.Hosts[i], err = publicHost(address); err != nil {
			return err
		}
	}
	return nil
}

// publicHost returns the host of a normal URL as the proxy names it.
func publicHost(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	if egress.IsPrivateLiteral(address) {
		return "", fmt.Errorf("%s is not a public address. The browser reaches public hosts, and at localhost the servers that your commands start", parsed.Host)
	}
	return egress.ProxyHost(parsed)
}

// openEffects also sets the call's site, and gives its URL the form in which it is opened.
func (b *Browser) openEffects(c *call) (tool.Effects, error) {
	raw := strings.TrimSpace(c.URL)
	if strings.HasPrefix(strings.ToLower(raw), "file:") || strings.HasPrefix(raw, "/") || strings.HasPrefix(raw, ".") {
		return tool.Effects{}, errors.New("the browser has no files. Give a whole URL; to see a file, serve its folder with a background command, such as python3 -m http.server")
	}
	if strings.HasPrefix(raw, "localhost") || strings.HasPrefix(raw, "127.0.0.1") {
		raw = "http://" + raw
	}
	address, host, err := egress.NormalURL(raw)
	if err != nil {
		return tool.Effects{}, err
	}
	_, fragment, _ := strings.Cut(raw, "#")
	if name := (&url.URL{Host: host}).Hostname(); egress.IsLoopback(name) {
		if c.URL = address; name == "0.0.0.0" { // servers print it, but browsers do not open it
			c.URL = strings.Replace(address, name, "localhost", 1)
		}
		if fragment != "" {
			c.URL += "#" + fragment
		}
		return tool.Effects{Browser: &tool.BrowserUse{URL: b.config.Masker.Mask(c.URL), Opens: true}}, nil
	}
	if c.site, err = publicHost(address); err != nil {
		return tool.Effects{}, err
	}
	if c.Width != 0 {
		return tool.Effects{}, errors.New("width is only for localhost, since an outside page could read data from it")
	}
	// The page's scripts can read a fragment. One that only scrolls is dropped, and one that names a route counts as data.
	send := &tool.Send{Host: host, URL: address}
	if strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!") {
		send.Content = "#" + fragment
	}
	c.URL = address + send.Content
	use := &tool.BrowserUse{Host: c.site, URL: c.URL, Opens: true}
	if c.Accept {
		use.Input = "accept its dialogs"
	}
	return tool.Effects{Send: send, Browser: use}, nil
}

// useEffects is for an action on the page that is open. It also sets the call's site and target.
func (b *Browser) useEffects(c *call) (tool.Effects, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.chrome == nil {
		return tool.Effects{}, errNoPage
	}
	tab := b.chrome.current()
	if failure := b.chrome.conn.failure(); failure != nil { // its tabs may be gone with it
		return tool.Effects{}, fmt.Errorf("%w. Open a page to start the browser again", failure)
	} else if tab == nil {
		return tool.Effects{}, errNoPage
	}
	if c.site = b.chrome.site; c.Ref != "" {
		if c.target = tab.references[strings.Trim(c.Ref, "[]")]; c.target == nil {
			return tool.Effects{}, fmt.Errorf("the page has no element %.40q now. Take a snapshot, and use a ref from that", c.Ref)
		}
	}
	mask := b.config.Masker.Mask
	return tool.Effects{Browser: &tool.BrowserUse{Host: c.site, URL: truncate.End(mask(tab.address()), maxLogged), Input: mask(c.describe())}}, nil
}

// describe says all that the page gets from the call. It is empty for one that only looks.
func (c *call) describe() string {
	if !slices.Contains(strings.Fields("click hover type select key back reload"), c.Action) {
		return ""
	}
	text := c.Action
	if c.Action == "key" {
		text += " " + c.Key
	}
	if c.target != nil {
		text += " " + c.target.description
	} else if len(c.At) > 0 {
		text += fmt.Sprintf(" at %d,%d", c.At[0], c.At[1])
	}
	if c.Action == "type" && c.Key != "" {
		text += ", then " + c.Key
	}
	if c.Accept {
		text += ", and accept its dialogs"
	}
	if c.Text != "" {
		text += ": " + c.Text
	}
	return text
}
