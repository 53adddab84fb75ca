package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"ambit/internal/msg"
)

// ErrNameTaken says that another automation has the name.
var ErrNameTaken = msg.New("store.automation_name_taken", "another automation has that name")

// AutomationRecord is what the user decided about an automation. It holds no secret, and is what an export has.
type AutomationRecord struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Definition is in the automation package's JSON form, and each grant in the policy package's.
	Definition json.RawMessage `json:"definition"`
	Grants     []string        `json:"grants,omitempty"`
	// Approval is the approval mode, which is a broad grant unless it is ask or empty.
	Approval string    `json:"approval,omitempty"`
	Created  time.Time `json:"created"`
}

// StoredAutomation is an automation with where it stands on this machine.
type StoredAutomation struct {
	AutomationRecord
	// Paused is nil while its trigger counts.
	Paused *AutomationPause `json:"paused,omitempty"`
	// Failures counts its latest runs that failed in a row.
	Failures int `json:"failures,omitempty"`
	// ActiveSince is since when the trigger counts, and Cursor how far it has got since, in its own terms.
	ActiveSince time.Time `json:"armed"`
	Cursor      string    `json:"cursor,omitempty"`
	// SecretHash is the SHA-256 of its webhook's secret, if it has one.
	SecretHash string `json:"secret_hash,omitempty"`
}

// AutomationPause says why an automation's trigger does not count.
type AutomationPause struct {
	Code      string       `json:"code" enum:"user,imported,failures,trigger_failed"`
	Reason    string       `json:"reason" doc:"In English."`
	ReasonMsg *msg.Message `json:"reason_msg,omitempty"`
}

// Automations lists the automations by name.
func (s *Store) Automations(ctx context.Context) ([]StoredAutomation, error) {
	return query(ctx, s, scanJSON[StoredAutomation], "SELECT data FROM automations ORDER BY name")
}

// Automation finds an automation by its id.
func (s *Store) Automation(ctx context.Context, id string) (StoredAutomation, error) {
	return getAutomation(ctx, s.reader, id)
}

// AddAutomation saves a new automation, with the files that it watches.
func (s *Store) AddAutomation(ctx context.Context, a StoredAutomation, files FileUpdates) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := putAutomation(ctx, tx, a); err != nil {
			return err
		}
		return putFiles(ctx, tx, a.ID, files)
	})
}

// UpdateAutomation changes an automation in one transaction, unless change fails.
func (s *Store) UpdateAutomation(ctx context.Context, id string, change func(*StoredAutomation) error) error {
	return s.UpdateAutomationFiles(ctx, id, nil, change)
}

// UpdateAutomationFiles is UpdateAutomation that also changes the list of watched files.
func (s *Store) UpdateAutomationFiles(ctx context.Context, id string, files FileUpdates, change func(*StoredAutomation) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		a, err := getAutomation(ctx, tx, id)
		if err == nil {
			err = change(&a)
		}
		if err != nil {
			return err
		}
		return errors.Join(putAutomation(ctx, tx, a), putFiles(ctx, tx, id, files))
	})
}

// DeleteAutomation forgets an automation with its runs and notices. Their conversations stay.
func (s *Store) DeleteAutomation(ctx context.Context, id string) error {
	return s.execFound(ctx, "DELETE FROM automations WHERE id = ?", id)
}

func getAutomation(ctx context.Context, from queryer, id string) (StoredAutomation, error) {
	return first(queryIn(ctx, from, scanJSON[StoredAutomation], "SELECT data FROM automations WHERE id = ?", id))
}

func putAutomation(ctx context.Context, tx *sql.Tx, a StoredAutomation) error {
	var taken bool
	if err := tx.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM automations WHERE name = ? AND id != ?)", a.Name, a.ID).Scan(&taken); err != nil {
		return err
	} else if taken {
		return ErrNameTaken
	}
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO automations VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET name = ?2, data = ?3", a.ID, a.Name, string(data))
	return err
}

// AutomationsDigest returns a text that changes whenever an automation, a run's state or a notice does.
func (s *Store) AutomationsDigest(ctx context.Context) (string, error) {
	return first(query(ctx, s, scanOne[string], `SELECT concat((SELECT group_concat(data) FROM automations), (SELECT max(seq) FROM automation_runs),
		(SELECT group_concat(data) FROM automation_runs WHERE state IN ('queued', 'running', 'parked')), (SELECT max(id) FROM automation_notices))`))
}

// AutomationRecords lists the automations for an export.
func (s *Store) AutomationRecords(ctx context.Context) ([]AutomationRecord, error) {
	return query(ctx, s, scanJSON[AutomationRecord], "SELECT data FROM automations ORDER BY name")
}

// Automation adds an automation, paused and without grants or a secret, unless its id
// or name is here already. Its definition is checked when the user resumes or runs it.
func (in Importer) Automation(record AutomationRecord) (bool, error) {
	record.Grants, record.Approval = nil, ""
	data, err := json.Marshal(StoredAutomation{AutomationRecord: record, Paused: &AutomationPause{Code: "imported", Reason: "it was imported; check it, then resume it"}})
	if err != nil {
		return false, err
	}
	return in.add("INSERT INTO automations VALUES (?, ?, ?)", record.ID, record.Name, string(data))
}

// ChangeAutomation changes an automation, if it is here and change reports that it did something.
func (in Importer) ChangeAutomation(id string, change func(*StoredAutomation) bool) (bool, error) {
	a, err := getAutomation(in.ctx, in.tx, id)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil || !change(&a) {
		return false, err
	}
	return true, putAutomation(in.ctx, in.tx, a)
}

// IsAutomationID reports whether a text has the form of an id, and so is safe in a path or a URL.
func IsAutomationID(id string) bool {
	for _, r := range id {
		if (r < 'a' || r > 'z') && (r < '0' || r > '9') {
			return false
		}
	}
	return id != "" && len(id) <= 64
}
