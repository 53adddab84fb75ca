-- +goose Up
CREATE TABLE goals (
    id        TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
    workspace TEXT NOT NULL,
    -- worktree is the folder that inherits the workspace's trust, for as long as there is one.
    worktree  TEXT UNIQUE,
    state     TEXT NOT NULL,
    -- terms is what it may do unasked, which is never exported. It and data are the goal package's JSON.
    terms     TEXT NOT NULL,
    data      TEXT NOT NULL,
    created   INTEGER NOT NULL,
    updated   INTEGER NOT NULL
) STRICT;
CREATE INDEX goals_by_state ON goals (state);
CREATE INDEX goals_by_update ON goals (updated);

CREATE TRIGGER worktree_is_not_orphaned BEFORE DELETE ON goals WHEN old.worktree IS NOT NULL
BEGIN SELECT RAISE(ABORT, 'it belongs to a goal that still has a worktree; apply, keep or discard that first'); END;

CREATE TABLE goal_entries (
    seq  INTEGER PRIMARY KEY AUTOINCREMENT,
    goal TEXT NOT NULL REFERENCES goals ON DELETE CASCADE,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
) STRICT;
CREATE INDEX goal_entries_by_goal ON goal_entries (goal, seq);

-- How each workspace's worktrees are prepared.
CREATE TABLE worktree_recipes (
    workspace TEXT PRIMARY KEY REFERENCES trust ON DELETE CASCADE,
    recipe    TEXT NOT NULL
) STRICT;

PRAGMA user_version = 5;
