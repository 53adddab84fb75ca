package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"strconv"
	"strings"
	"time"

	"ambit/internal/edit"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// maxShown is how many bytes of a page the model is sent. The rest is kept for it to search.
	maxShown = 12_000
	// maxRead is about how many characters of a page are read, in all its frames.
	maxRead   = 1_000_000
	maxFrames = 10
)

// node is one line of a snapshot: an element, or without a role some text.
type node struct {
	Depth                         int
	Role, Name, State, Value, URL string
	Ref                           int
	// Box is the left, top, width and height in the window. It and Look are set only for a layout.
	Box  *[4]int
	Look string
}

// document is what pageScript says of a frame.
type document struct {
	Address, Title string
	Nodes          []node
	// Size counts the characters of Nodes, and Cut says that the limit was reached.
	Size                        int
	Cut                         bool
	LastRef                     int64
	Width, Height, Left, Top    int
	ContentWidth, ContentHeight int
}

// page is a tab's content at one moment.
type page struct {
	document
	frames     int
	references map[string]*reference
	// text is masked, and secrets has the boxes of the lines in which something was.
	text    string
	secrets []image.Rectangle
}

// read takes a snapshot, with boxes and colours if layout is set.
func (t *tab) read(ctx context.Context, layout bool) (*page, error) {
	p := &page{references: map[string]*reference{}}
	err := p.add(ctx, t.top(), 0, layout)
	if _, left := errors.AsType[*protocolError](err); left { // the page was replaced meanwhile
		if err = t.awaitLoad(ctx); err == nil {
			p = &page{references: map[string]*reference{}}
			err = p.add(ctx, t.top(), 0, layout)
		}
	}
	if err != nil {
		return nil, err
	}
	t.chrome.state.Lock()
	if strings.HasPrefix(p.Address, "chrome-error:") {
		p.Address = t.url
	}
	t.url, t.references = p.Address, p.references
	t.chrome.state.Unlock()
	p.format(t.chrome.config.Masker)
	return p, nil
}

// add reads a frame and those in it.
func (p *page) add(ctx context.Context, f *frame, depth int, layout bool) error {
	c := f.tab.chrome
	var encoded string // the browser is slow to hand over an object of this size
	if err := f.run(ctx, &encoded, "snapshot", c.lastRef.Load(), maxRead-p.Size, layout); err != nil {
		return err
	}
	var d document
	if err := json.Unmarshal([]byte(encoded), &d); err != nil {
		return err
	}
	c.lastRef.Store(d.LastRef)
	origin, err := f.origin(ctx)
	if err != nil {
		return err
	}
	if f.owner == nil {
		p.document, p.Nodes = d, nil
	} else {
		p.Size, p.Cut = p.Size+d.Size, p.Cut || d.Cut
	}
	for _, n := range d.Nodes {
		if n.Depth += depth; n.Box != nil {
			n.Box[0], n.Box[1] = n.Box[0]+int(origin.X), n.Box[1]+int(origin.Y)
		}
		p.Nodes = append(p.Nodes, n)
		if n.Ref == 0 {
			continue
		}
		element := &reference{frame: f, number: n.Ref, description: n.Role}
		if n.Name != "" && len(n.Name) <= maxLogged { // a cut could hide a secret from the masker
			element.description += ` "` + n.Name + `"`
		}
		p.references["e"+strconv.Itoa(n.Ref)] = element
		if n.Role != "iframe" {
			continue
		}
		if p.frames++; p.frames > maxFrames {
			p.Cut = true
			continue
		}
		inner, err := element.content(ctx)
		if err == nil {
			err = p.add(ctx, inner, n.Depth+1, layout)
		}
		if errors.Is(err, errHung) { // any other failure is a frame that has just gone
			return err
		}
	}
	return nil
}

// heading names the page, and says which part of it is in the window.
func (t *tab) heading(p *page) string {
	clean := t.chrome.log.clean
	text := "URL: " + clean(p.Address)
	if p.Title != "" {
		text += "\nTitle: " + clean(p.Title)
	}
	if p.ContentWidth > p.Width || p.ContentHeight > p.Height {
		text += fmt.Sprintf("\nWindow: %dx%d at %d,%d of %dx%d", p.Width, p.Height, p.Left, p.Top, p.ContentWidth, p.ContentHeight)
	}
	return text + "\n"
}

// report tells the model of a page: all of it, or unless whole is set only what has changed, if that is shorter.
func (t *tab) report(p *page, whole bool) tool.Result {
	before := t.told
	if len(p.Nodes) == 0 || p.Nodes[0].Box == nil {
		t.told = p.text
	}
	if !whole && before != "" {
		changes := edit.Unified(before, p.text)
		if changes.Hunks == "" {
			return tool.Result{Text: t.heading(p) + "The page's content has not changed."}.WithSummary(msg.New("summary.page_unchanged", "no change"))
		}
		if text := withLessContext(changes.Hunks); len(text) < min(len(p.text), maxShown) {
			return tool.Result{Text: t.heading(p) + "Changed:\n" + text}.WithSummary(tool.Lines(changes.Added + changes.Removed))
		}
	}
	shown := p.text
	if len(shown) > maxShown {
		shown = truncate.Head(shown, maxShown)
		shown = cmp.Or(shown[:strings.LastIndexByte(shown, '\n')+1], shown+"\n")
	}
	result := tool.Result{Text: t.heading(p) + cmp.Or(shown, "[The page is blank]")}
	for _, n := range p.Nodes[:min(len(p.Nodes), strings.Count(shown, "\n"))] {
		if n.URL != "" && t.chrome.site != "" && t.chrome.config.Masker.Mask(n.URL) == n.URL {
			result.Links = append(result.Links, n.URL)
		}
	}
	lines := strings.Count(p.text, "\n")
	if len(p.text) > maxShown {
		if path, err := t.chrome.config.Kept.Save(p.text); err == nil {
			result.Fingerprint = t.heading(p) + p.text
			result.Text += fmt.Sprintf("[All %d lines are kept as %s, for read_file and search. Their refs work too]\n", lines, path)
		} else {
			result.Text += fmt.Sprintf("[The rest of its %d lines could not be kept: %v]\n", lines, err)
		}
	}
	if p.Cut {
		result.Text += "[The page is too large to read to its end]"
	}
	return result.WithSummary(tool.Lines(lines))
}

// withLessContext keeps of a diff the changed lines, and the line before each run of them.
func withLessContext(hunks string) string {
	var text strings.Builder
	before := ""
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '+', '-':
			text.WriteString(before + line)
			before = ""
		case ' ':
			before = line
		}
	}
	return text.String()
}

// waitFor looks for the text from outside, so that the page does not learn it.
func (t *tab) waitFor(ctx context.Context, text string) (tool.Result, error) {
	for deadline := time.Now().Add(t.chrome.timeouts.load); ; {
		p, err := t.read(ctx, false)
		if err != nil {
			return tool.Result{}, err
		}
		if strings.Contains(p.text, text) {
			return t.report(p, false), nil
		}
		if time.Now().After(deadline) {
			result := t.report(p, false)
			result.IsError, result.Text = true, fmt.Sprintf("The text did not appear within %s.\n%s", t.chrome.timeouts.load, result.Text)
			return result, nil
		}
		select {
		case <-time.After(2 * quietTime):
		case <-ctx.Done():
			return tool.Result{}, ctx.Err()
		}
	}
}
