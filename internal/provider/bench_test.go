package provider_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/provider"
)

// recording gets one stream from the fake and then plays it from memory, so
// that a benchmark measures the driver alone.
type recording struct {
	next   egress.Doer
	stream []byte
}

func (r *recording) Do(request *http.Request) (*http.Response, error) {
	if r.stream == nil {
		response, err := r.next.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if r.stream, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
	}
	_, err := io.Copy(io.Discard, request.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(r.stream))}, err
}

func benchEachDriver(b *testing.B, recorded turn, run func(*talk)) {
	for _, protocol := range provider.Protocols() {
		b.Run(string(protocol), func(b *testing.B) {
			c := newTalk(b, protocol)
			c.options.HTTP = &recording{next: c.options.HTTP}
			c.reopen()
			c.step(recorded)
			b.ReportAllocs()
			for b.Loop() {
				c.request.Messages = nil
				c.reopen()
				c.prompt()
				run(c)
			}
		})
	}
}

func BenchmarkReplyOf50000Deltas(b *testing.B) {
	benchEachDriver(b, turn{Text: strings.Repeat("word ", 50_000)}, func(c *talk) {
		_, err := c.model.Stream(c.Context(), c.request, nil)
		c.must(err)
	})
}

func BenchmarkReplyOverTheLimit(b *testing.B) {
	for _, protocol := range provider.Protocols() {
		b.Run(string(protocol), func(b *testing.B) {
			c := newTalk(b, protocol)
			endless := turn{Text: megabytes(8)}
			b.ReportAllocs()
			for b.Loop() {
				c.request.Messages = nil
				_, _ = c.fails([]turn{endless}, "over the limit")
			}
		})
	}
}

func BenchmarkRunOf400Steps(b *testing.B) {
	output := strings.Repeat("a line of a file that a tool has read for the model\n", 24)
	benchEachDriver(b, turn{Calls: reads("a")}, func(c *talk) {
		for range 400 {
			reply, err := c.model.Stream(c.Context(), c.request, nil)
			c.must(err)
			c.request.Messages = append(c.request.Messages, reply.Message)
			c.add(llm.User, result(reply.Message.Calls()[0].ID, output))
		}
	})
}
