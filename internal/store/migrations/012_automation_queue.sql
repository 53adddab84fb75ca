-- +goose Up
-- What a trigger brought, until its run has ended. It can be large, so it is read only when the run starts.
CREATE TABLE automation_payloads (
    run  TEXT PRIMARY KEY REFERENCES automation_runs (id) ON DELETE CASCADE,
    data TEXT NOT NULL
) STRICT;
INSERT INTO automation_payloads SELECT id, work -> '$.payload' FROM automation_runs WHERE work -> '$.payload' IS NOT NULL;
UPDATE automation_runs SET work = json_remove(work, '$.payload', '$.changed', '$.blind');

-- Each watched file as it was when its last change was dealt with. A path need not be UTF-8.
CREATE TABLE automation_files (
    automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
    path       BLOB NOT NULL,
    size       INTEGER NOT NULL,
    modified   INTEGER NOT NULL,
    sum        BLOB NOT NULL,
    PRIMARY KEY (automation, path)
) STRICT, WITHOUT ROWID;

PRAGMA user_version = 12;
