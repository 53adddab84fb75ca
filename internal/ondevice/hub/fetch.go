package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"ambit/internal/msg"
)

// ErrInterrupted says that a transfer broke off or stalled.
var ErrInterrupted = msg.New("hub.broke_off", "the download broke off")

// Fetch returns a file's content from an offset on, and where it really starts:
// at that offset, or at 0 if the server cannot resume. Reading it fails with ErrInterrupted.
func (c Client) Fetch(ctx context.Context, file File, offset int64) (_ io.ReadCloser, start int64, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	t := &transfer{cancel: cancel, timer: time.AfterFunc(idleTimeout, cancel)}
	// A range also keeps the content from being compressed, and it survives a redirect.
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-", offset)}}
	response, err := c.send(ctx, http.MethodGet, c.address(file.Repo, file.Commit, file.Path), header) //nolint:bodyclose // the transfer closes it
	if t.timer.Stop(); err != nil {
		cancel()
		return nil, 0, err
	}
	t.body = response.Body
	switch {
	case response.StatusCode == http.StatusOK:
		return t, 0, nil
	case response.StatusCode == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)):
		return t, offset, nil
	}
	t.Close()
	return nil, 0, c.explain(response, file.Repo)
}

// transfer is a body that gives up on a silent server.
type transfer struct {
	body   io.ReadCloser
	timer  *time.Timer
	cancel func()
}

func (t *transfer) Read(p []byte) (int, error) {
	t.timer.Reset(idleTimeout)
	defer t.timer.Stop()
	n, err := t.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = ErrInterrupted
	}
	return n, err
}

func (t *transfer) Close() error {
	defer t.cancel()
	return t.body.Close()
}
