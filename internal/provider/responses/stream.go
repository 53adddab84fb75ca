package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

// event is the envelope of a stream event; item and response are JSON.
type event struct {
	name, delta, itemID string
	item, response      string
	index               int
	failed              bool
}

// noIndex is the index of an event that has none.
const noIndex = -1

// readEvent uses gjson, which is several times faster than reflection on the
// small events that make up nearly all of a stream.
func readEvent(data []byte) event {
	e := event{index: noIndex}
	gjson.ParseBytes(data).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			e.name = strings.TrimPrefix(value.Str, "response.")
		case "delta":
			e.delta = value.Str
		case "item_id":
			e.itemID = value.Str
		case "output_index":
			e.index = int(value.Num)
		case "item":
			e.item = value.Raw
		case "response":
			e.response = value.Raw
		case "error":
			e.failed = value.Type != gjson.Null
		}
		return true
	})
	return e
}

type outputItem struct {
	replay
	Type, Status, Name, Arguments, Input string
	CallID                               string `json:"call_id"`
	Action                               struct{ Sources []struct{ URL string } }
}

type response struct {
	Status     string
	Error      json.RawMessage
	Output     []outputItem
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		Total        int `json:"total_tokens"`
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
	index int
}

type decoder struct {
	reply *wire.Reply
	slots []slot
	// itemised says that some item was finished by an event of its own.
	itemised bool
	// refused and cut are what items have said of themselves, whatever the response says.
	refused, cut bool
	searches     int
}

func (dialect) Decoder(reply *wire.Reply) func([]byte) error {
	return (&decoder{reply: reply}).decode
}

func (d *decoder) decode(data []byte) error {
	if !gjson.ValidBytes(data) {
		return wire.Malformed()
	}
	e := readEvent(data)
	if e.name == "error" || e.failed {
		return wire.ParseFailure(data)
	}
	switch e.name {
	case "output_text.delta":
		d.find(llm.KindText, e.itemID, e.index).Append(e.delta)
	case "refusal.delta":
		d.refused = true
		d.find(llm.KindText, e.itemID, e.index).Append(e.delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.find(llm.KindReasoning, e.itemID, e.index).Append(e.delta)
	case "reasoning_summary_part.added":
		if block := d.find(llm.KindReasoning, e.itemID, e.index); block.Text() != "" {
			block.Append("\n\n")
		}
	case "function_call_arguments.delta", "custom_tool_call_input.delta":
		d.find(llm.KindCall, e.itemID, e.index).Append(e.delta)
	case "output_item.added", "output_item.done":
		var item outputItem
		if err := wire.Unmarshal([]byte(e.item), &item); err != nil {
			return err
		}
		d.item(item, e.index, e.name == "output_item.done")
	case "completed", "incomplete", "failed":
		var r response
		if err := wire.Unmarshal([]byte(cmp.Or(e.response, "{}")), &r); err != nil {
			return err
		}
		return d.finish(&r, e.name)
	}
	return nil
}

// lookup returns the latest block of a kind with that id, or else at that index.
func (d *decoder) lookup(kind llm.Kind, id string, index int) *wire.Block {
	var atIndex *wire.Block
	for _, s := range slices.Backward(d.slots) {
		switch {
		case s.Kind != kind:
		case id != "" && s.id == id, id == "" && index == noIndex:
			return s.Block
		case atIndex == nil && index != noIndex && s.index == index:
			atIndex = s.Block
		}
	}
	return atIndex
}

func (d *decoder) find(kind llm.Kind, id string, index int) *wire.Block {
	if block := d.lookup(kind, id, index); block != nil {
		return block
	}
	return d.open(kind, id, index)
}

func (d *decoder) open(kind llm.Kind, id string, index int) *wire.Block {
	block := d.reply.Open(kind)
	d.slots = append(d.slots, slot{Block: block, id: id, index: index})
	return block
}

func (d *decoder) item(item outputItem, index int, done bool) {
	if done {
		d.noteSearch(item)
	}
	var kind llm.Kind
	switch item.Type {
	case "message":
		kind = llm.KindText
	case "reasoning":
		kind = llm.KindReasoning
	case "function_call", "custom_tool_call":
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
		if item.Type == "custom_tool_call" {
			item.Arguments = customArguments(cmp.Or(item.Input, block.Text()))
		}
		block.SetText(item.Arguments)
		block.Whole = item.Status == "completed"
	case llm.KindText:
		block.SetText(text(item.Content, ""))
	default:
		content := text(item.Content, "")
		block.SetText(cmp.Or(text(item.Summary, "\n\n"), content))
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
		Output: wire.BilledOutput(r.Usage.Input, r.Usage.Output, r.Usage.Total), Reasoning: r.Usage.OutputDetails.Reasoning,
	}
	if status == "failed" || r.Status == "failed" {
		return wire.ParseFailure(r.Error)
	}
	if !d.itemised {
		for i, item := range r.Output {
			d.item(item, i, true)
		}
	}
	d.reply.Usage.Fees = searchFee * float64(d.searches)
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
