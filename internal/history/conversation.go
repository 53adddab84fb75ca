package history

import (
	"context"
	"encoding/json"
	"io"

	"ambit/internal/store"
)

// WriteConversation writes a conversation as it now stands in Markdown, or its whole log as one JSON event a line.
func WriteConversation(ctx context.Context, records *store.Store, id string, asJSON bool, w io.Writer) error {
	events := records.Transcript(ctx, id)
	if asJSON {
		events = records.Walk(ctx, store.Filter{Conversation: id})
	}
	lines := json.NewEncoder(w)
	for e, err := range events {
		if err == nil && asJSON {
			err = lines.Encode(e)
		} else if err == nil {
			_, err = io.WriteString(w, Markdown(e))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
