-- +goose Up
-- The events that taint their conversation, so that asking whether one is tainted does not read its log.
CREATE INDEX events_that_taint ON events (conversation)
    WHERE instr(data, '"outside":true') > 0 OR type = 'damaged' OR NOT json_valid(data);

PRAGMA user_version = 13;
