package server

import (
	"testing"

	"ambit/internal/app"
	"ambit/internal/event"
)

func TestTheModelIsToldWhatAnswersCanShowOnlyWhileThatIsTrue(t *testing.T) {
	t.Parallel()
	const told, withdrawn = "Answers can show mermaid blocks, $TeX$ and ![](path)", "no longer applies"
	done := turn{Text: "Done."}
	w := ready(t, "ask", nil, done, done, done, done)
	stream := w.watch()
	stream.say("one")
	stream.say("two")
	w.heard(map[string]int{told: 1, withdrawn: 0})

	record, err := w.app.Store.ConversationByID(t.Context(), w.names["ID"])
	w.must(err)
	elsewhere, err := w.app.Conversation(t.Context(), record, app.Client{})
	w.must(err)
	_, err = elsewhere.Run(t.Context(), app.Request{Message: &event.UserMessage{Text: "three"}})
	w.must(err)
	w.must(elsewhere.Close())
	w.heard(map[string]int{told: 1, withdrawn: 1})

	w.watch().say("four")
	w.heard(map[string]int{told: 2, withdrawn: 1})
	if requests := w.model.Requests(); requests[0].System != requests[3].System {
		t.Error("the system prompt changed")
	}
}
