package gemini

import (
	"encoding/json"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

type event struct {
	Error      json.RawMessage `json:"error"`
	Candidates []struct {
		Content   content   `json:"content"`
		Finish    string    `json:"finishReason"`
		Detail    string    `json:"finishMessage"`
		Grounding grounding `json:"groundingMetadata"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Input    int `json:"promptTokenCount"`
		Cached   int `json:"cachedContentTokenCount"`
		Output   int `json:"candidatesTokenCount"`
		Thoughts int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

func (d dialect) Decoder(reply *wire.Reply) func([]byte) error {
	return func(data []byte) error {
		var e event
		if err := wire.Unmarshal(data, &e); err != nil {
			return err
		}
		if wire.Present(e.Error) {
			return wire.ParseFailure(data)
		}
		if u := e.Usage; u.Input > 0 {
			reply.Usage = llm.Usage{Input: u.Input, Cached: u.Cached, Output: u.Output + u.Thoughts, Reasoning: u.Thoughts, Fees: reply.Usage.Fees}
		}
		if e.Feedback.BlockReason != "" {
			reply.Finish(llm.StopRefusal)
		}
		if len(e.Candidates) == 0 {
			return nil
		}
		candidate := &e.Candidates[0]
		reply.Usage.Fees = max(reply.Usage.Fees, d.noteSearch(reply, candidate.Grounding))
		for _, piece := range candidate.Content.Parts {
			add(reply, piece)
		}
		return finish(reply, candidate.Finish, candidate.Detail)
	}
}

// add joins pieces of text, but never a signed piece with another.
func add(reply *wire.Reply, piece part) {
	var block *wire.Block
	switch {
	case piece.Call != nil:
		block = reply.Open(llm.KindCall)
		block.ID, block.Whole = piece.Call.ID, true
		block.SetName(piece.Call.Name)
		if !wire.Present(piece.Call.Args) {
			piece.Call.Args = json.RawMessage("{}")
		}
		block.Append(string(piece.Call.Args))
	case piece.Text != nil && *piece.Text != "", piece.Signature != "":
		kind := llm.KindText
		if piece.Thought {
			kind = llm.KindReasoning
		}
		if block = reply.Continue(kind); block.Replay != nil || piece.Signature != "" && block.Text() != "" {
			block = reply.Open(kind)
		}
		if piece.Text != nil {
			block.Append(*piece.Text)
		}
	}
	if piece.Signature != "" {
		block.Replay = replay{Signature: piece.Signature}
	}
}

func finish(reply *wire.Reply, reason, detail string) error {
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		reply.Finish(llm.StopEnd)
	case "MAX_TOKENS", "CONTINUATION":
		reply.Finish(llm.StopLength)
	case "SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "LANGUAGE", "IMAGE_SAFETY":
		reply.Finish(llm.StopRefusal)
	default:
		// Most of the other reasons are a matter of chance; a missing signature is not.
		message := strings.TrimSpace("the provider ended the reply with " + reason + " " + detail)
		return &wire.Failure{Message: message, Transient: reason != "MISSING_THOUGHT_SIGNATURE"}
	}
	return nil
}
