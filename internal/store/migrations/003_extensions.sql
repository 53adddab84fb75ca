-- +goose Up
-- workspace is '' for what is the user's own, and holds everywhere.
CREATE TABLE trusted_hashes (
    workspace TEXT NOT NULL,
    hash      TEXT NOT NULL,
    PRIMARY KEY (workspace, hash)
) STRICT;

PRAGMA user_version = 3;
