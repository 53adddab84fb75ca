package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"ambit/internal/msg"
	"ambit/internal/store"
)

func exportGoals(ctx context.Context, records *store.Store, conversations []store.Conversation, out *json.Encoder) error {
	for _, c := range slices.Backward(conversations) {
		record, err := records.GoalRecord(ctx, c.ID)
		if err == nil {
			err = out.Encode(line{Goal: &record})
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (im *importer) goal(theirs store.GoalRecord) error {
	var fields map[string]json.RawMessage
	known := slices.Contains([]string{"active", "paused", "blocked", "completed", "abandoned"}, theirs.State)
	if !known || json.Unmarshal(theirs.Data, &fields) != nil || fields == nil {
		return bad(msg.New("import.goal", "goal {id:q} cannot be read", theirs.ID))
	}
	added, err := im.in.Goal(theirs)
	if added {
		im.Goals++
	}
	return err
}
