package session

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/event"
	"ambit/internal/store"
)

// disk is a real store on a disk that can fill up.
type disk struct {
	*store.Store
	full bool
}

func (d *disk) Append(ctx context.Context, c store.Conversation, events []event.Event) error {
	if d.full {
		return syscall.ENOSPC
	}
	return d.Store.Append(ctx, c, events)
}

func TestFullDiskWarnsOnceAndSavingResumesWithNothingLost(t *testing.T) {
	t.Parallel()
	d, record := &disk{Store: openStore(t, t.TempDir())}, store.NewConversation("")
	var shown []string
	l := newLog(d, record, func(e event.Event) {
		if notice, ok := e.Data.(*event.Notice); ok {
			shown = append(shown, notice.Text)
		}
	})
	for _, text := range []string{"before", "full", "still full", "after"} {
		d.full = strings.Contains(text, "full")
		l.record(&event.UserMessage{Text: text})
	}
	if !slices.EqualFunc(shown, []string{"Saving this conversation has stopped: no space left", "Saving has resumed"}, strings.HasPrefix) {
		t.Errorf("shown %q", shown)
	}
	var saved []string
	for e, err := range d.Events(t.Context(), store.Filter{Conversation: record.ID}) {
		must(t, err)
		saved = append(saved, e.Data.(*event.UserMessage).Text)
	}
	if !slices.Equal(saved, []string{"before", "full", "still full", "after"}) {
		t.Errorf("saved %q", saved)
	}
	d.full = true
	l.record(&event.UserMessage{})
	if err := l.flush(); err == nil {
		t.Error("closing with unsaved events reported nothing")
	}
}
