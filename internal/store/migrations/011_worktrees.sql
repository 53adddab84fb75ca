-- +goose Up
-- The worktrees of conversations and of their subagents. A goal keeps its own in goals.
CREATE TABLE worktrees (
    -- folder inherits the trust of workspace.
    folder       TEXT PRIMARY KEY,
    workspace    TEXT NOT NULL,
    -- The conversation may not be saved yet, or any more.
    conversation TEXT NOT NULL,
    -- A temporary one is of no use once no process has its conversation open.
    temporary    INTEGER NOT NULL,
    -- data is the worktree package's JSON.
    data         TEXT NOT NULL
) STRICT;

PRAGMA user_version = 11;
