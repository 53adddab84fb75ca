-- +goose Up
-- Every accepted message that has an id. data is its JSON while it waits in the
-- conversation's queue. The row stays after that, so that a repeat is recognised.
CREATE TABLE messages (
    position     INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    id           TEXT NOT NULL,
    data         TEXT,
    steers       INTEGER NOT NULL DEFAULT 0,
    UNIQUE (id, conversation)
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation);
CREATE INDEX messages_in_queue ON messages (conversation, position) WHERE data IS NOT NULL;

-- When the rules that were given for one conversation last lapsed, in a workspace or, for '', in all.
CREATE TABLE rule_resets (
    workspace TEXT PRIMARY KEY,
    time      INTEGER NOT NULL
) STRICT;

PRAGMA user_version = 10;
