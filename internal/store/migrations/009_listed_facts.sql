-- +goose Up
-- The rest of what a listing told of a model, as the JSON of an llm.ModelInfo.
ALTER TABLE context_windows ADD COLUMN facts TEXT NOT NULL DEFAULT '{}';

-- A hosted provider's own size now means that the user set it, so one copied from a listing goes.
UPDATE providers SET context_window = 0 WHERE base_url LIKE 'https://%' AND context_window =
    (SELECT tokens FROM context_windows AS listed WHERE listed.base_url = providers.base_url AND listed.model = providers.model);

PRAGMA user_version = 9;
