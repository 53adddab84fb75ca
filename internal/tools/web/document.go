package web

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	pageBytes  = 24 << 10
	cacheBytes = 8 << 20
)

// fetchedText is what one URL gave. Its heading and pages are masked.
type fetchedText struct {
	// requested and final are its URLs before and after redirects.
	requested, final string
	heading          string
	pages            []string
}

// result returns a page, counted from 1.
func (d *fetchedText) result(page int) tool.Result {
	last := len(d.pages)
	if page > last {
		return tool.Result{Outside: true, IsError: true, Text: fmt.Sprintf("There is no page %d: the last is %d.", page, last)}
	}
	body := d.pages[page-1]
	result := tool.Result{Outside: true, Links: LinksIn(body), Summary: fmt.Sprintf("%.1f KB", float64(len(body))/1024)}
	if last == 1 && strings.TrimSpace(body) == "" {
		body = "[There is no text. The page may need JavaScript; try another source.]"
	}
	result.Text = d.heading + "\n\n" + body
	if last > 1 {
		result = result.WithSummary(msg.New("summary.page", "page {page} of {pages}", page, last))
		next := ""
		if page < last {
			next = fmt.Sprintf(" For more, call web_fetch with the same url and page %d.", page+1)
		}
		result.Text += fmt.Sprintf("\n\n[Page %d of %d.%s]", page, last, next)
	}
	return result
}

func (d *fetchedText) size() int { return len(d.pages) * pageBytes }

// paginate returns at least one page. Together they are the text.
func paginate(text string) []string {
	var pages []string
	for {
		page, rest := SplitAtBreak(text, pageBytes)
		if pages, text = append(pages, page), rest; rest == "" {
			return pages
		}
	}
}

// SplitAtBreak splits off at most limit bytes, at the best break near that point.
func SplitAtBreak(text string, limit int) (head, rest string) {
	if len(text) <= limit {
		return text, ""
	}
	for _, gap := range []string{"\n\n", "\n", " ", ","} {
		if at := strings.LastIndex(text[:limit], gap); at > limit*3/4 {
			return text[:at+len(gap)], text[at+len(gap):]
		}
	}
	at := truncate.Boundary(text, limit)
	return text[:at], text[at:]
}

// cache keeps the latest documents, so that their later pages need no request.
// Past cacheBytes the oldest go, but never the newest.
type cache struct {
	mu        sync.Mutex
	documents []*fetchedText // newest first
}

func (c *cache) get(address string) *fetchedText {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, kept := range c.documents {
		if kept.requested == address || kept.final == address {
			return kept
		}
	}
	return nil
}

func (c *cache) put(fetched *fetchedText) {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := fetched.size()
	older := slices.DeleteFunc(c.documents, func(kept *fetchedText) bool {
		if kept.requested == fetched.requested {
			return true
		}
		total += kept.size()
		return total > cacheBytes
	})
	c.documents = slices.Insert(older, 0, fetched)
}
