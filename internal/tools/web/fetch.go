package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/redact"
	"ambit/internal/tool"
)

const errorPageBytes = 2 << 10

type fetchInput struct {
	URL  string `json:"url"`
	Page int    `json:"page,omitempty"`
}

type fetcher struct {
	Config
	cache cache
	// private holds the hosts that turned out to be private. A lookup would carry the name away, so none comes before consent.
	private sync.Map
}

func (f *fetcher) prepare(_ context.Context, in fetchInput) (*tool.Action, error) {
	if hasPlaceholder(in.URL) {
		return nil, errors.New("the URL holds a placeholder for a hidden secret, which is never sent. Use a URL without it")
	}
	address, host, err := egress.NormalURL(in.URL)
	if err != nil {
		return nil, err
	}
	if in.Page < 0 {
		return nil, errors.New("page counts from 1")
	}
	page := max(in.Page, 1)
	if kept := f.cache.get(address); kept != nil && page > 1 {
		title := msg.New("title.page", "Read page {page} of {url}", page, address)
		return &tool.Action{
			Title:    title.Text,
			TitleMsg: title,
			Run:      func(context.Context, tool.Invocation) (tool.Result, error) { return kept.result(page), nil },
		}, nil
	}
	// Nobody is asked about a fetch that would then be refused.
	_, private := f.private.Load(host)
	if (private || egress.IsPrivateLiteral(address)) && (f.Sites == nil || !f.Sites.TypedOrigin(address)) {
		return nil, notPublic(host)
	}
	title := msg.New("title.fetch", "Fetch {url}", address)
	return &tool.Action{
		Title:    title.Text,
		TitleMsg: title,
		Effects:  tool.Effects{Send: &tool.Send{Host: host, URL: address}},
		Run: func(ctx context.Context, _ tool.Invocation) (tool.Result, error) {
			var guard egress.Guard
			if f.Sites != nil && f.Sites.MayBePrivate(address) {
				guard.TypedURL = address
			}
			result, err := f.fetch(ctx, address, page, guard)
			if errors.Is(err, egress.ErrPrivate) {
				f.private.Store(host, true)
			}
			if err != nil {
				return tool.Result{}, fetchFailure(ctx, host, err)
			}
			result.Outside = true
			return result, nil
		},
	}, nil
}

func (f *fetcher) fetch(ctx context.Context, address string, page int, guard egress.Guard) (tool.Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return tool.Result{}, err
	}
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/plain;q=0.8, application/json;q=0.8, */*;q=0.1")
	response, err := f.HTTP.Guarded("web_fetch", guard).Do(request)
	if err != nil {
		return tool.Result{}, err
	}
	defer response.Body.Close()
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return f.redirected(target), nil
	}
	title, text, images, err := f.readContent(ctx, response)
	if response.StatusCode/100 != 2 {
		return f.rejected(response.StatusCode, text), nil
	}
	if reason, ok := errors.AsType[unreadable](err); ok {
		return tool.Result{IsError: true, Text: f.oneLine(string(reason), 400)}.WithSummary(msg.New("summary.unreadable", "not readable")), nil
	} else if err != nil {
		return tool.Result{}, err
	}
	final, _, err := egress.NormalURL(response.Request.URL.String())
	if err != nil {
		final = address
	}
	fetched := &fetchedText{
		requested: address, final: final,
		heading: f.heading(final, title), pages: paginate(f.Masker.Mask(text)),
	}
	f.cache.put(fetched)
	result := fetched.result(page)
	if page == 1 {
		result.Images = images
	}
	return result, nil
}

func (f *fetcher) heading(address, title string) string {
	heading := "URL: " + f.Masker.Mask(address)
	if title = f.oneLine(title, 200); title != "" {
		heading += "\nTitle: " + title
	}
	return heading
}

// redirected reports a redirect that was not followed.
func (f *fetcher) redirected(target *url.URL) tool.Result {
	address, host, err := egress.NormalURL(target.String())
	if err != nil {
		return tool.Result{IsError: true, Text: "The page redirects to a URL that cannot be fetched (" + err.Error() + "). Try another source."}.WithSummary(msg.New("summary.bad_redirect", "bad redirect"))
	}
	shown := f.Masker.Mask(address)
	return tool.Result{
		Text:  "The page redirects to " + shown + "\nThat is another site, or not encrypted, so it was not fetched. Call web_fetch with that URL to go on.",
		Links: offered([]string{shown}),
	}.WithSummary(msg.New("summary.redirects", "redirects to {host}", f.Masker.Mask(host)))
}

// rejected reports an error status, with the start of the page that came with it.
func (f *fetcher) rejected(code int, body string) tool.Result {
	advice := "Check the URL, or try another source."
	switch {
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		advice = "The site wants a login or turns programs away. Try another source."
	case code == http.StatusTooManyRequests || code >= 500:
		advice = "Try again later, or try another source."
	}
	text := status(code) + ". " + advice
	body, _ = SplitAtBreak(f.Masker.Mask(body), errorPageBytes)
	if body != "" {
		text += "\n\n" + body
	}
	return tool.Result{IsError: true, Summary: status(code), Text: text, Links: LinksIn(body)}
}

// fetchFailure words err without anything that the server chose.
func fetchFailure(ctx context.Context, host string, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, egress.ErrPrivate):
		return notPublic(host)
	case errors.Is(err, egress.ErrTooLarge):
		return fmt.Errorf("the page is over the limit of %d MB. Look for a smaller one", egress.DefaultMaxBytes>>20)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer within the limit of %s. Try again later, or try another source", host, egress.DefaultTimeout)
	}
	return fmt.Errorf("fetching from %s failed: %w. Check the URL, or try another source", host, egress.FailureReason(err))
}

func notPublic(host string) error {
	return fmt.Errorf("%s is not a public address, so it is fetched only once the user has typed its URL. Ask them to; for a server that you started, use curl in run_command", host)
}

// hasPlaceholder also looks through percent-encoding.
func hasPlaceholder(address string) bool {
	decoded, _ := url.QueryUnescape(address) // if it does not decode, the plain test is all there is
	return redact.HasPlaceholder(address) || redact.HasPlaceholder(decoded)
}
