package store

import (
	"database/sql"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
)

func TestWaitingRunOfTheReleasedFormatKeepsItsPayload(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	old, err := sql.Open("sqlite", filepath.Join(dir, "ambit.db"))
	must(t, err)
	files, _ := fs.Sub(migrations, "migrations")
	migrator, err := goose.NewProvider(goose.DialectSQLite3, old, files)
	must(t, err)
	_, err = migrator.UpTo(t.Context(), 8)
	must(t, err)
	_, err = old.ExecContext(t.Context(), `INSERT INTO automations VALUES ('a', 'hook', '{"id":"a","name":"hook"}');
		INSERT INTO automation_runs (id, automation, occurrence, state, created, ended, data, work) VALUES
		('waits', 'a', '1', 'queued', 0, 0, '{"id":"waits","automation":"a","state":"queued"}', '{"payload":[{"name":"body","text":"주문 \"7\"","outside":true}],"attended":true}'),
		('ended', 'a', '2', 'finished', 0, 0, '{"id":"ended","automation":"a","state":"finished"}', '{"changed":["a"],"blind":true}')`)
	must(t, err)
	must(t, old.Close())

	s := open(t, dir)
	payload, err := s.RunPayload(t.Context(), "waits")
	if must(t, err); len(payload) != 1 || payload[0].Text != `주문 "7"` || !payload[0].Outside {
		t.Errorf("the payload is %+v", payload)
	}
	run, err := s.UpdateRun(t.Context(), "waits", func(run *AutomationRun, _ *StoredAutomation) error {
		run.State = RunFinished
		return nil
	})
	if must(t, err); !run.Work.Attended {
		t.Errorf("the run is %+v", run)
	}
	for _, id := range []string{"waits", "ended"} {
		if payload, err := s.RunPayload(t.Context(), id); err != nil || payload != nil {
			t.Errorf("the ended run %q has the payload %+v: %v", id, payload, err)
		}
	}
}

func TestDeliveriesAndPaymentsAreFlushedAtTheirCommit(t *testing.T) {
	t.Parallel()
	const normal, full = 1, 2
	s := open(t, t.TempDir())
	must(t, s.AddAutomation(t.Context(), StoredAutomation{AutomationRecord: AutomationRecord{ID: "a", Name: "hook"}}, nil))
	// The triggers note how SQLite is set to commit the transaction that they are part of.
	must(t, s.exec(t.Context(), `CREATE TEMP TABLE commits (level);
		CREATE TEMP TRIGGER runs AFTER INSERT ON automation_runs BEGIN INSERT INTO commits SELECT * FROM pragma_synchronous; END;
		CREATE TEMP TRIGGER notes AFTER INSERT ON connection_notes BEGIN INSERT INTO commits SELECT * FROM pragma_synchronous; END`))
	must(t, s.ClaimRun(t.Context(), &AutomationRun{ID: "r", Automation: "a", State: RunQueued}, Claim{Admit: func(*StoredAutomation, RunLoad) error { return nil }}))
	must(t, s.UpdateConnectionState(t.Context(), "solana", "payments", new([]string), func() error { return nil }))
	var flushed, after int
	must(t, s.writer.QueryRowContext(t.Context(), "SELECT (SELECT count(*) FROM commits WHERE level = ?), * FROM pragma_synchronous", full).Scan(&flushed, &after))
	if flushed != 2 || after != normal {
		t.Errorf("%d of 2 commits were flushed, and later ones have the level %d", flushed, after)
	}
}
