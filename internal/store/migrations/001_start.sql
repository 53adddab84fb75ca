-- +goose Up
CREATE TABLE conversations (
    id        TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    title     TEXT NOT NULL,
    mask_key  BLOB NOT NULL,
    created   INTEGER NOT NULL,
    updated   INTEGER NOT NULL
) STRICT;
CREATE INDEX conversations_by_time ON conversations (updated, id);

-- conversation is '' for what happens outside one. Times are Unix microseconds.
CREATE TABLE events (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL,
    run          TEXT NOT NULL,
    time         INTEGER NOT NULL,
    type         TEXT NOT NULL,
    data         TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_conversation ON events (conversation, seq);

CREATE TABLE providers (
    name           TEXT PRIMARY KEY,
    protocol       TEXT NOT NULL,
    base_url       TEXT NOT NULL,
    model          TEXT NOT NULL,
    context_window INTEGER NOT NULL,
    has_key        INTEGER NOT NULL
) STRICT;

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE trust (
    workspace TEXT PRIMARY KEY,
    approval  TEXT NOT NULL,
    sandbox   TEXT NOT NULL
) STRICT;

CREATE TABLE grants (
    workspace TEXT NOT NULL REFERENCES trust ON DELETE CASCADE,
    text      TEXT NOT NULL,
    PRIMARY KEY (workspace, text)
) STRICT;

CREATE TABLE rules (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace TEXT NOT NULL,
    rule      TEXT NOT NULL,
    UNIQUE (workspace, rule)
) STRICT;

PRAGMA user_version = 1;
