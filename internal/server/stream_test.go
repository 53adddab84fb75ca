package server

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"ambit/internal/event"
	"ambit/internal/server/api"
	"ambit/internal/session"
	"ambit/internal/store"
)

func newStream(t *testing.T, in api.Stream, stored int) (*session.Hub, *bufio.Reader) {
	t.Helper()
	records, err := store.Open(t.Context(), t.TempDir())
	for i := 0; i < stored && err == nil; i++ {
		err = records.AppendAudit(t.Context(), &event.Configured{Change: "two\nlines"})
	}
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Config: Config{Hub: session.NewHub(records, nil)}}
	response, _ := s.streamEvents(t.Context(), &in)
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(response.write(t.Context(), writer)) }()
	t.Cleanup(func() {
		reader.Close()
		s.Hub.Close()
		records.Close()
	})
	return s.Hub, bufio.NewReader(reader)
}

func TestStalledReaderHoldsNobodyUpAndIsLetGo(t *testing.T) {
	t.Parallel()
	hub, stream := newStream(t, api.Stream{After: -1, LastEventID: -1}, 0)
	if _, err := stream.Peek(1); err != nil {
		t.Fatal(err)
	}
	const published = 20_000
	for range published {
		hub.Announce("", &event.Notice{Text: "news"})
	}
	all, err := io.ReadAll(stream) // which ends only if the server ends the stream
	if kept := strings.Count(string(all), "news"); err != nil || kept > published/10 {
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
