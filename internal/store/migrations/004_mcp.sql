-- +goose Up

-- The user's own servers. The definition holds no secret; a sealed one is whole in the vault.
CREATE TABLE mcp_servers (
    name       TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    sealed     INTEGER NOT NULL,
    revision   TEXT NOT NULL
) STRICT;

-- What is remembered of a server. The workspace is empty for the user's own.
CREATE TABLE mcp_notes (
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    kind      TEXT NOT NULL,
    hash      TEXT NOT NULL,
    note      TEXT NOT NULL,
    PRIMARY KEY (workspace, name, kind)
) STRICT;

PRAGMA user_version = 4;
