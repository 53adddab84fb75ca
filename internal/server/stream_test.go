package server

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/server/api"
)

func newStream(t *testing.T, in api.Stream, stored int) (*app.App, *bufio.Reader) {
	t.Helper()
	a, err := app.Open(t.Context(), app.Config{Home: t.TempDir()})
	for i := 0; i < stored && err == nil; i++ {
		err = a.Store.AppendAudit(t.Context(), &event.Configured{Change: "two\nlines"})
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Config: Config{App: a}}
	response, _ := s.streamEvents(t.Context(), &in)
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(response.write(t.Context(), writer)) }()
	t.Cleanup(func() {
		reader.Close()
		a.Close()
	})
	return a, bufio.NewReader(reader)
}

func TestStalledReaderHoldsNobodyUpAndIsLetGo(t *testing.T) {
	t.Parallel()
	a, stream := newStream(t, api.Stream{After: -1, LastEventID: -1}, 0)
	if _, err := stream.Peek(1); err != nil {
		t.Fatal(err)
	}
	const published = 20_000
	for range published {
		a.Announce(event.TopicPrices)
	}
	all, err := io.ReadAll(stream) // which ends only if the server ends the stream
	if kept := strings.Count(string(all), "prices"); err != nil || kept > published/10 {
		t.Errorf("%d events were kept for it; %v", kept, err)
	}
}

func TestLastEventIDOverridesTheQuery(t *testing.T) {
	t.Parallel()
	_, stream := newStream(t, api.Stream{After: 0, LastEventID: 2}, 3)
	id, _ := stream.ReadString('\n')
	data, err := stream.ReadString('\n')
	if id != "id: 3\n" || !strings.HasPrefix(data, `data: {"seq":3,`) || !strings.HasSuffix(data, "}\n") {
		t.Errorf("got %q, %q, %v", id, data, err)
	}
}
