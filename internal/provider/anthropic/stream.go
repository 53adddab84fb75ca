package anthropic

import (
	"cmp"
	"encoding/json"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

type event struct {
	Type    string                 `json:"type"`
	Index   int                    `json:"index"`
	Message *struct{ Usage usage } `json:"message"`
	Usage   *usage                 `json:"usage"`
	Block   *startedBlock          `json:"content_block"`
	Error   any                    `json:"error"`
	Delta   struct {
		Text       string    `json:"text"`
		Thinking   string    `json:"thinking"`
		Signature  string    `json:"signature"`
		JSON       string    `json:"partial_json"`
		StopReason string    `json:"stop_reason"`
		Citation   *citation `json:"citation"`
	} `json:"delta"`
}

type startedBlock struct {
	Type, ID, Name                  string
	Text, Thinking, Signature, Data string
	Input, Content                  json.RawMessage
}

type usage struct {
	Input   int `json:"input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Output  int `json:"output_tokens"`
	Details struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
	ServerTools struct {
		Searches int `json:"web_search_requests"`
	} `json:"server_tool_use"`
}

// streamedReplay is a replay whose signature may arrive in pieces.
type streamedReplay struct {
	replay
	signature strings.Builder
}

func (r *streamedReplay) sign(piece string) {
	r.signature.WriteString(piece)
	r.Signature = r.signature.String()
}

type decoder struct {
	reply  *wire.Reply
	blocks map[int]*wire.Block
	// inputs holds arguments that came with the start of a call, for servers that stream none.
	inputs map[*wire.Block]string
	usage  usage
	// found says that a search has given results, so a later one may fail.
	found bool
}

func (dialect) Decoder(reply *wire.Reply) func([]byte) error {
	return (&decoder{reply: reply, blocks: map[int]*wire.Block{}, inputs: map[*wire.Block]string{}}).decode
}

func (d *decoder) decode(data []byte) error {
	var e event
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	switch block := d.blocks[e.Index]; {
	case e.Type == "error" || e.Error != nil:
		return wire.ParseFailure(data)
	case e.Type == "message_start" && e.Message != nil:
		d.count(e.Message.Usage)
	case e.Block != nil && e.Block.Type == "web_search_tool_result":
		return d.noteResults(e.Block.Content)
	case e.Delta.Citation != nil:
		d.reply.Cite(llm.WebSource{URL: e.Delta.Citation.URL, Title: e.Delta.Citation.Title, Excerpt: e.Delta.Citation.Text})
	case e.Type == "content_block_start" && e.Block != nil:
		d.blocks[e.Index] = d.start(e.Block)
	case e.Type == "content_block_delta" && block != nil:
		block.Append(e.Delta.Text + e.Delta.Thinking + e.Delta.JSON)
		if kept, ok := block.Replay.(*streamedReplay); ok {
			kept.sign(e.Delta.Signature)
		}
	case e.Type == "content_block_stop" && block != nil && block.Text() == "":
		block.Append(d.inputs[block])
	case e.Type == "message_delta":
		d.count(*cmp.Or(e.Usage, &usage{}))
		d.finish(e.Delta.StopReason)
	case e.Type == "message_stop":
		d.reply.Close()
	}
	return nil
}

// start returns nil for a kind of block that Ambit never asks for.
func (d *decoder) start(started *startedBlock) (block *wire.Block) {
	switch started.Type {
	case "text":
		block = d.reply.Open(llm.KindText)
		block.Append(started.Text)
	case "thinking", "redacted_thinking":
		block = d.reply.Open(llm.KindReasoning)
		kept := &streamedReplay{replay: replay{Redacted: started.Data}}
		kept.sign(started.Signature)
		block.Replay = kept
		block.Append(started.Thinking)
	case "tool_use":
		block = d.reply.Open(llm.KindCall)
		block.ID = started.ID
		block.SetName(started.Name)
		if wire.Present(started.Input) {
			d.inputs[block] = string(started.Input)
		}
	}
	return block
}

// count takes running totals, of which an event may leave some out.
func (d *decoder) count(latest usage) {
	u := &d.usage
	u.Input, u.Read, u.Written = cmp.Or(latest.Input, u.Input), cmp.Or(latest.Read, u.Read), cmp.Or(latest.Written, u.Written)
	u.Output, u.Details.Thinking = cmp.Or(latest.Output, u.Output), cmp.Or(latest.Details.Thinking, u.Details.Thinking)
	u.ServerTools.Searches = cmp.Or(latest.ServerTools.Searches, u.ServerTools.Searches)
	d.reply.Usage = llm.Usage{
		Input: u.Input + u.Read + u.Written, Cached: u.Read, CacheWrite: u.Written,
		Output: u.Output, Reasoning: u.Details.Thinking, Fees: searchFee * float64(u.ServerTools.Searches),
	}
}

func (d *decoder) finish(reason string) {
	switch reason {
	case "":
	case "max_tokens", "model_context_window_exceeded":
		d.reply.Finish(llm.StopLength)
	case "refusal", "schema_enforcement_failed":
		d.reply.Finish(llm.StopRefusal)
	default:
		d.reply.Finish(llm.StopEnd)
	}
}
