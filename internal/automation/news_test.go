package automation

import (
	"context"
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ambit/internal/event"
	"ambit/internal/modeltest"
	"ambit/internal/store"
)

func TestNoticeOfWhatWasNotRunOutlastsACrash(t *testing.T) {
	m := newMachine(t, monday, 1)
	s := m.servers[0]
	id, _ := m.hook(Definition{})
	a, err := s.record(t.Context(), id)
	m.must(err)
	database, err := sql.Open("sqlite", filepath.Join(m.home, "ambit.db"))
	m.must(err)
	defer database.Close()
	_, err = database.ExecContext(t.Context(), `CREATE TRIGGER dead_notices BEFORE INSERT ON automation_notices BEGIN SELECT raise(ABORT, 'dead'); END;
		CREATE TRIGGER dead_runs BEFORE UPDATE ON automation_runs BEGIN SELECT raise(ABORT, 'dead'); END`)
	m.must(err)
	_, err = s.fire(t.Context(), a, Files, removedUnseen([]string{"a"}))
	m.must(err)
	m.noticed()
	_, err = database.ExecContext(t.Context(), "DROP TRIGGER dead_notices; DROP TRIGGER dead_runs")
	m.must(err)
	m.must(s.tellUntold(t.Context()))
	m.noticed("passed_over")
}

func TestNewsThatACrashCutOffIsToldAtTheNextStart(t *testing.T) {
	m := newMachine(t, monday, 1)
	s := m.servers[0]
	id, deliver := m.hook(Definition{})
	m.replies(1, modeltest.Turn{Status: http.StatusBadRequest, Error: "no such model"})
	m.must(deliver(0, "a"))

	// Nothing is written after the run's end, as if its process had died there.
	database, err := sql.Open("sqlite", filepath.Join(m.home, "ambit.db"))
	m.must(err)
	defer database.Close()
	for table, statement := range map[string]string{"events": "INSERT", "automation_notices": "INSERT", "automation_runs": "UPDATE"} {
		_, err = database.ExecContext(t.Context(), "CREATE TRIGGER dead_"+table+" BEFORE "+statement+" ON "+table+
			" WHEN (SELECT state FROM automation_runs) = 'failed' BEGIN SELECT raise(ABORT, 'dead'); END")
		m.must(err)
	}
	m.drain()
	m.outcomes(id, "a failed error")
	m.noticed()
	_, err = database.ExecContext(t.Context(), "DROP TRIGGER dead_events; DROP TRIGGER dead_automation_notices; DROP TRIGGER dead_automation_runs")
	m.must(err)

	serving, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		_ = s.Store.Watch(serving, time.Second, func() bool { // it ends with the test
			untold, err := s.Store.AutomationRuns(serving, store.RunFilter{Untold: true})
			return err == nil && len(untold) > 0
		})
	}()
	s.Serve(serving)
	m.must(s.tellUntold(t.Context()))
	m.noticed("failed")
	lines := 0
	for e, err := range s.Store.Events(t.Context(), store.Filter{Outside: true}) {
		m.must(err)
		if line, ok := e.Data.(*event.Configured); ok && strings.Contains(line.Change, "(webhook) failed") {
			lines++
		}
	}
	if lines != 1 {
		t.Errorf("the audit trail has the run %d times", lines)
	}
}
