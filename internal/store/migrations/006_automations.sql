-- +goose Up
-- data is JSON; the other columns repeat what is searched for.
CREATE TABLE automations (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL COLLATE NOCASE UNIQUE,
    data TEXT NOT NULL
) STRICT;

-- One row for each occurrence that was claimed, whether it ran or not.
CREATE TABLE automation_runs (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
    occurrence TEXT NOT NULL,
    state      TEXT NOT NULL,
    created    INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    data       TEXT NOT NULL,
    work       TEXT NOT NULL
) STRICT;
CREATE INDEX automation_runs_in_order ON automation_runs (automation, seq);
CREATE INDEX automation_runs_by_occurrence ON automation_runs (automation, occurrence);
CREATE INDEX automation_runs_by_state ON automation_runs (state, automation);
CREATE INDEX automation_runs_by_end ON automation_runs (ended);

CREATE TABLE automation_spending (
    automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
    day        TEXT NOT NULL,
    tokens     INTEGER NOT NULL,
    cost       REAL NOT NULL,
    PRIMARY KEY (automation, day)
) STRICT;

CREATE TABLE automation_notices (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
    read       INTEGER NOT NULL DEFAULT 0,
    data       TEXT NOT NULL
) STRICT;

PRAGMA user_version = 6;
