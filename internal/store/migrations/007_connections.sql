-- +goose Up

-- The services that the user has connected. The record holds no secret.
CREATE TABLE connections (
    name   TEXT PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

-- What is remembered for a service, such as the day's payments. It outlasts a disconnection.
CREATE TABLE connection_notes (
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (name, kind)
) STRICT;

PRAGMA user_version = 7;
