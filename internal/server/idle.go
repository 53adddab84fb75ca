package server

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"
)

const (
	// idleDelay is how long after the last request the server tidies up.
	idleDelay = 5 * time.Second
	// fileListLife is how long the list of a workspace's files is kept after its last use.
	fileListLife = time.Minute
)

func (s *Server) noteActivity() {
	select {
	case s.activity <- struct{}{}:
	default:
	}
}

// maintainWhenIdle uses idle time to index new messages and give memory back. With nothing left to do, it sleeps.
func (s *Server) maintainWhenIdle(ctx context.Context) {
	timer := time.NewTimer(idleDelay)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.activity:
			timer.Reset(idleDelay)
		case <-timer.C:
			if err := s.App.Store.Index(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("the search index is behind; the next search tries again", "error", err)
			}
			if err := s.App.DropAbandonedScratch(ctx); err != nil {
				slog.Warn("an unused scratch folder stays", "error", err)
			}
			if s.files.Drop(fileListLife) {
				timer.Reset(fileListLife)
			}
			debug.FreeOSMemory()
		}
	}
}
