-- +goose Up
ALTER TABLE conversations ADD pinned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD archived INTEGER NOT NULL DEFAULT 0;
-- settings is JSON, or NULL to go on as the latest run did.
ALTER TABLE conversations ADD settings TEXT;
CREATE INDEX conversations_as_listed ON conversations (archived, pinned, updated, id);

-- The words of messages, by their event's seq, up to the event in indexed.
-- Without its own index, a short prefix of common words takes hundreds of milliseconds.
CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, prefix = '1 3 4 5 6');
CREATE TABLE indexed (seq INTEGER NOT NULL) STRICT;
INSERT INTO indexed VALUES (0);

CREATE TABLE context_windows (
    base_url TEXT NOT NULL,
    model    TEXT NOT NULL,
    tokens   INTEGER NOT NULL,
    PRIMARY KEY (base_url, model)
) STRICT;

CREATE TABLE prices (
    provider    TEXT NOT NULL,
    model       TEXT NOT NULL,
    input       REAL NOT NULL CHECK (input >= 0),
    output      REAL NOT NULL CHECK (output >= 0),
    cached      REAL CHECK (cached >= 0),
    cache_write REAL CHECK (cache_write >= 0),
    PRIMARY KEY (provider, model)
) STRICT;

-- Hashes of sign-in codes and browsers' tokens. A token's code is the one that it was given for.
CREATE TABLE passes (
    hash    TEXT PRIMARY KEY,
    kind    TEXT NOT NULL,
    code    TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;

PRAGMA user_version = 2;
