package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

type event struct {
	Type     string      `json:"type"`
	Delta    string      `json:"delta"`
	ItemID   string      `json:"item_id"`
	Index    *int        `json:"output_index"`
	Item     *outputItem `json:"item"`
	Response *response   `json:"response"`
	Error    any         `json:"error"`
}

type outputItem struct {
	replay
	Type, Status, Name, Arguments string
	CallID                        string `json:"call_id"`
}

type response struct {
	Status     string
	Error      json.RawMessage
	Output     []outputItem
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	}
}

// slot is an output item and the ways in which events name it. Compatible
// servers leave out ids or indexes, or change ids from event to event.
type slot struct {
	*wire.Block
	id    string
	index *int
}

type decoder struct {
	reply *wire.Reply
	slots []slot
	// itemised says that some item was finished by an event of its own.
	itemised bool
	// refused and cut are what items have said of themselves, whatever the response says.
	refused, cut bool
}

func (dialect) Decoder(reply *wire.Reply) func([]byte) error {
	return (&decoder{reply: reply}).decode
}

func (d *decoder) decode(data []byte) error {
	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || e.Error != nil {
		return wire.ParseFailure(data)
	}
	switch name := strings.TrimPrefix(e.Type, "response."); name {
	case "output_text.delta":
		d.find(llm.KindText, e.ItemID, e.Index).Append(e.Delta)
	case "refusal.delta":
		d.refused = true
		d.find(llm.KindText, e.ItemID, e.Index).Append(e.Delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.find(llm.KindReasoning, e.ItemID, e.Index).Append(e.Delta)
	case "reasoning_summary_part.added":
		if block := d.find(llm.KindReasoning, e.ItemID, e.Index); block.Text() != "" {
			block.Append("\n\n")
		}
	case "function_call_arguments.delta":
		d.find(llm.KindCall, e.ItemID, e.Index).Append(e.Delta)
	case "output_item.added", "output_item.done":
		if e.Item != nil {
			d.item(*e.Item, e.Index, name == "output_item.done")
		}
	case "completed", "incomplete", "failed":
		return d.finish(cmp.Or(e.Response, &response{}), name)
	}
	return nil
}

// lookup returns the latest block of a kind with that id, or else at that index.
func (d *decoder) lookup(kind llm.Kind, id string, index *int) *wire.Block {
	var atIndex *wire.Block
	for i := len(d.slots) - 1; i >= 0; i-- {
		switch s := d.slots[i]; {
		case s.Kind != kind:
		case id != "" && s.id == id, id == "" && index == nil:
			return s.Block
		case atIndex == nil && index != nil && s.index != nil && *s.index == *index:
			atIndex = s.Block
		}
	}
	return atIndex
}

func (d *decoder) find(kind llm.Kind, id string, index *int) *wire.Block {
	if block := d.lookup(kind, id, index); block != nil {
		return block
	}
	return d.open(kind, id, index)
}

func (d *decoder) open(kind llm.Kind, id string, index *int) *wire.Block {
	block := d.reply.Open(kind)
	d.slots = append(d.slots, slot{Block: block, id: id, index: index})
	return block
}

func (d *decoder) item(item outputItem, index *int, done bool) {
	var kind llm.Kind
	switch item.Type {
	case "message":
		kind = llm.KindText
	case "reasoning":
		kind = llm.KindReasoning
	case "function_call":
		kind = llm.KindCall
	default:
		return
	}
	var block *wire.Block
	id := cmp.Or(item.ID, item.CallID) // llama.cpp names a call's events by its call id.
	if done {
		block = d.lookup(kind, id, index)
	}
	// Another call id means another call, even at the same index.
	if block == nil || block.ID != "" && item.CallID != "" && item.CallID != block.ID {
		block = d.open(kind, id, index)
	}
	if kind == llm.KindCall {
		block.ID = cmp.Or(item.CallID, block.ID)
		block.SetName(item.Name)
	}
	if done {
		d.itemised, d.cut = true, d.cut || item.Status == "incomplete"
		settle(block, item)
	}
}

// settle completes a block from the finished item; the copy that announced it may be partial.
func settle(block *wire.Block, item outputItem) {
	kept := replay{ID: item.ID, Phase: item.Phase}
	switch block.Kind {
	case llm.KindCall:
		block.Settle(item.Arguments)
		block.Whole = item.Status == "completed"
	case llm.KindText:
		block.Settle(text(item.Content, ""))
	default:
		content := text(item.Content, "")
		block.Settle(cmp.Or(text(item.Summary, "\n\n"), content))
		if item.Encrypted == "" && content == "" {
			return
		}
		kept.Encrypted = item.Encrypted
		if wire.Present(item.Summary) {
			kept.Summary = item.Summary
		}
		if content != "" {
			kept.Content = item.Content
		}
	}
	block.Replay = kept
}

func text(list json.RawMessage, separator string) string {
	var parts []struct{ Text, Refusal string }
	_ = json.Unmarshal(list, &parts) // Without a list there is no text.
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Text + part.Refusal
	}
	return strings.Join(texts, separator)
}

func (d *decoder) finish(r *response, status string) error {
	d.reply.Usage = llm.Usage{
		Input: r.Usage.Input, Cached: r.Usage.InputDetails.Cached, CacheWrite: r.Usage.InputDetails.Written,
		Output: r.Usage.Output, Reasoning: r.Usage.OutputDetails.Reasoning,
	}
	if status == "failed" || r.Status == "failed" {
		return wire.ParseFailure(r.Error)
	}
	if !d.itemised {
		for i, item := range r.Output {
			d.item(item, &i, true)
		}
	}
	switch {
	case d.refused || r.Incomplete.Reason == "content_filter":
		d.reply.Finish(llm.StopRefusal)
	case d.cut || status == "incomplete" || r.Status == "incomplete":
		d.reply.Finish(llm.StopLength)
	default:
		d.reply.Finish(llm.StopEnd)
	}
	d.reply.Close()
	return nil
}
