package wire

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strconv"

	"ambit/internal/llm"
)

// history keeps the encoding of the messages last sent, recognised by pointer.
type history struct {
	messages []*llm.Message
	turns    []encodedTurn
	// replayFrom is the first message whose replay data may be sent.
	replayFrom int
	// sent holds the call ids in turns; claimed, those handed out on receipt.
	sent, claimed map[string]bool
}

type encodedTurn struct {
	// end is the index after the turn's last message.
	end int
	// entries is JSON, each entry after a comma. It is never written to again.
	entries     []byte
	calls       []pendingCall
	words       int
	replay      bool
	onlyResults bool
}

func hasReplay(turn encodedTurn) bool { return turn.replay }

func (h *history) any(has func(encodedTurn) bool) bool { return slices.ContainsFunc(h.turns, has) }

// encode returns the entries of each turn, encoding only what is new.
func (h *history) encode(messages []*llm.Message, m *Model) ([][]byte, error) {
	h.align(messages, m.dropping)
	for len(h.turns)%2 == 0 || h.end() < len(messages) {
		if err := h.extend(m); err != nil {
			return nil, err
		}
	}
	entries := make([][]byte, len(h.turns))
	for i, turn := range h.turns {
		entries[i] = turn.entries
	}
	return entries, nil
}

// align drops the turns that messages no longer starts with.
func (h *history) align(messages []*llm.Message, dropping bool) {
	same, replayFrom := 0, 0
	for same < len(messages) && same < len(h.messages) && messages[same] == h.messages[same] {
		same++
	}
	for i, message := range messages {
		if message.DropsReplay {
			replayFrom = i
		}
	}
	if dropping {
		replayFrom = len(messages)
	}
	keep := len(h.turns)
	if replayFrom != h.replayFrom {
		keep = 0
	}
	for keep > 0 && h.turns[keep-1].end > same {
		keep--
	}
	// A user turn stands only if no further message joins it.
	if keep%2 == 1 {
		if end := h.turns[keep-1].end; end < len(messages) && !isAssistantTurn(messages[end]) {
			keep--
		}
	}
	h.truncate(keep)
	h.messages = append(slices.Delete(h.messages, same, len(h.messages)), messages[same:]...)
	h.replayFrom = replayFrom
}

func (h *history) truncate(keep int) {
	for _, turn := range h.turns[keep:] {
		for _, call := range turn.calls {
			delete(h.sent, call.id)
		}
	}
	h.turns = slices.Delete(h.turns, keep, len(h.turns))
}

func (h *history) end() int {
	if len(h.turns) == 0 {
		return 0
	}
	return h.turns[len(h.turns)-1].end
}

// extend encodes the next turn: the user's at even places, the assistant's at odd ones.
func (h *history) extend(m *Model) error {
	var turn Turn
	start := h.end()
	encoded := encodedTurn{end: start}
	if len(h.turns)%2 == 1 {
		message := h.messages[start]
		turn, encoded.calls = assistantTurn(message, m.replays(message) && start >= h.replayFrom, h.wireID)
		encoded.end++
	} else {
		for encoded.end < len(h.messages) && !isAssistantTurn(h.messages[encoded.end]) {
			encoded.end++
		}
		var calls []pendingCall
		if len(h.turns) > 0 {
			calls = h.turns[len(h.turns)-1].calls
		}
		turn = userTurn(h.messages[start:encoded.end], calls)
	}
	var entries [][]byte
	for _, entry := range m.dialect.Encode(turn, &m.features) {
		data, err := marshal(entry)
		if err != nil {
			return err
		}
		entries = append(entries, []byte(","), data)
	}
	encoded.entries = bytes.Join(entries, nil)
	encoded.measure(turn)
	h.turns = append(h.turns, encoded)
	return nil
}

// replays reports whether the model takes a message's replay data back.
// Claude's thinking, through whichever service, is bound to everything before it.
func (m *Model) replays(message *llm.Message) bool {
	if message.Origin != m.origin {
		return false
	}
	return !message.PrefixChanged || m.client.Protocol != "anthropic" && llm.FamilyOf(m.client.Model) != llm.Claude
}

func (e *encodedTurn) measure(turn Turn) {
	e.onlyResults = len(turn.Parts) == 0
	for _, result := range turn.Results {
		e.words += countWords(result.Text)
	}
	for _, part := range turn.Parts {
		e.replay = e.replay || part.Replay != nil
		switch part.Kind {
		case llm.KindText:
			e.words += countWords(part.Text)
		case llm.KindCall:
			e.words += countWords(part.Call.Arguments)
		}
	}
}

// maxID is the shortest limit among the services, that of Chat Completions.
const maxID = 40

func legalID(id string) bool { return id != "" && len(id) <= maxID && plain(id) == id }

// wireID returns a stored id if it can be sent, else one derived from it and
// from the ids before it, so that a resumed conversation sends the same.
func (h *history) wireID(stored string) string {
	id := stored
	for n := 0; !legalID(id) || h.sent[id]; n++ {
		id = "call_" + Digest(stored+" "+strconv.Itoa(n))
	}
	if h.sent == nil {
		h.sent = map[string]bool{}
	}
	h.sent[id] = true
	return id
}

// claim returns the provider's id for a new call if it is legal and unused, else a fresh one.
func (h *history) claim(id string) string {
	for !legalID(id) || h.sent[id] || h.claimed[id] {
		id = rand.Text()[:9] // Mistral's templates take nine letters or digits and nothing else.
	}
	if h.claimed == nil {
		h.claimed = map[string]bool{}
	}
	h.claimed[id] = true
	return id
}

// size measures the request that was encoded last.
func (h *history) size(request llm.Request) promptSize {
	size := promptSize{words: countWords(request.System), turns: len(h.turns), midTask: h.turns[len(h.turns)-1].onlyResults}
	for _, tool := range request.Tools {
		size.words += countWords(tool.Description)
	}
	for _, turn := range h.turns {
		size.words += turn.words
	}
	return size
}
