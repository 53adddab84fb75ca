-- +goose Up
ALTER TABLE context_windows ADD COLUMN parameters INTEGER NOT NULL DEFAULT 0;
ALTER TABLE context_windows ADD COLUMN no_tools INTEGER NOT NULL DEFAULT 0;
ALTER TABLE context_windows ADD COLUMN server TEXT NOT NULL DEFAULT '';

PRAGMA user_version = 8;
