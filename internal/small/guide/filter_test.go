package guide

import (
	"testing"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

func TestANoticePassesTheFilterWhole(t *testing.T) {
	var shown []llm.Delta
	notice := llm.Notice(msg.Plain("Loading the model."))
	filter := streamFilter{emit: func(delta llm.Delta) { shown = append(shown, delta) }}
	if filter.pass(notice); len(shown) != 1 || shown[0] != notice {
		t.Errorf("got %+v", shown)
	}
}
