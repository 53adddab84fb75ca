-- +goose Up
-- workspace is '' for what is the user's own, and holds everywhere.
CREATE TABLE trusted_hashes (
    workspace TEXT NOT NULL,
    hash      TEXT NOT NULL,
    PRIMARY KEY (workspace, hash)
) STRICT;

-- Skills that the user disabled, by name, and hooks and MCP servers that they declined, by hash.
CREATE TABLE switched_off (
    workspace TEXT NOT NULL,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    PRIMARY KEY (workspace, kind, name)
) STRICT;

PRAGMA user_version = 3;
