package chat

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

type chunk struct {
	Error   json.RawMessage        `json:"error"`
	Object  string                 `json:"object"`
	Usage   *usage                 `json:"usage"`
	Groq    struct{ Usage *usage } `json:"x_groq"`
	Choices []struct {
		Delta        delta           `json:"delta"`
		Finish       string          `json:"finish_reason"`
		NativeFinish string          `json:"native_finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
}

type delta struct {
	Content          any           `json:"content"`
	Refusal          string        `json:"refusal"`
	Reasoning        string        `json:"reasoning"`
	ReasoningContent string        `json:"reasoning_content"`
	ReasoningDetails []wire.Object `json:"reasoning_details"`
	Calls            []fragment    `json:"tool_calls"`
	Annotations      []annotation  `json:"annotations"`
}

// fragment is a piece of a tool call.
type fragment struct {
	Index    int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

type usage struct {
	Input        int `json:"prompt_tokens"`
	Output       int `json:"completion_tokens"`
	Total        int `json:"total_tokens"`
	Cached       int `json:"cached_tokens"`
	CacheHits    int `json:"prompt_cache_hit_tokens"`
	InputDetails struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	// OpenRouter has used both names.
	ServerTools       serverToolUse `json:"server_tool_use"`
	ServerToolDetails serverToolUse `json:"server_tool_use_details"`
}

type indexedCall struct {
	*wire.Block
	index int
}

type decoder struct {
	reply *wire.Reply
	// A message has one text and one reasoning, however their deltas interleave with calls.
	text, reasoning *wire.Block
	kept            replay
	calls           []indexedCall
	refused         bool
	// detail is the text of the last of kept.Details, once that has more than one piece.
	detail strings.Builder
}

func (dialect) Decoder(reply *wire.Reply) func([]byte) error {
	reply.EndsWithDone = true
	d := &decoder{reply: reply}
	d.reasoning, d.text = reply.Open(llm.KindReasoning), reply.Open(llm.KindText)
	return d.decode
}

func (d *decoder) decode(data []byte) error {
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return err
	}
	if u := cmp.Or(c.Usage, c.Groq.Usage); u != nil {
		d.reply.Usage = llm.Usage{
			Input: u.Input, Cached: cmp.Or(u.InputDetails.Cached, u.CacheHits, u.Cached), CacheWrite: u.InputDetails.Written,
			Output: wire.BilledOutput(u.Input, u.Output, u.Total), Reasoning: u.OutputDetails.Reasoning,
			Fees: searchFee * float64(max(u.ServerTools.Searches, u.ServerToolDetails.Searches)),
		}
	}
	if wire.Present(c.Error) || c.Object == "error" {
		return wire.ParseFailure(data)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	if wire.Present(choice.Error) {
		return wire.ParseFailure(choice.Error)
	}
	d.noteSources(choice.Delta.Annotations)
	d.addReasoning(choice.Delta)
	d.addContent(choice.Delta.Content, d.text)
	d.text.Append(choice.Delta.Refusal)
	d.refused = d.refused || choice.Delta.Refusal != ""
	for _, piece := range choice.Delta.Calls {
		d.addFragment(piece)
	}
	return d.finish(choice.Finish, choice.NativeFinish)
}

// finish takes the reason for the end, and the one that a gateway was given.
func (d *decoder) finish(reason, native string) error {
	switch {
	case reason == "":
	case strings.Contains(strings.ToUpper(reason+native), "MALFORMED_FUNCTION_CALL"):
		return &wire.Failure{Message: "the provider ended the reply with MALFORMED_FUNCTION_CALL"}
	case slices.Contains([]string{"error", "abort", "network_error", "insufficient_system_resource"}, reason):
		return &wire.Failure{Message: "the provider ended the reply with: " + reason, Transient: true}
	case slices.Contains([]string{"length", "max_tokens", "model_length"}, reason):
		d.reply.Finish(llm.StopLength)
	case reason == "content_filter" || d.refused:
		d.reply.Finish(llm.StopRefusal)
	default:
		d.reply.Finish(llm.StopEnd)
	}
	return nil
}

// addContent takes a string, or Mistral's list of text and thinking.
func (d *decoder) addContent(content any, to *wire.Block) {
	switch content := content.(type) {
	case string:
		to.Append(content)
	case []any:
		for _, part := range content {
			if part, ok := part.(wire.Object); ok {
				if part["thinking"] != nil {
					d.kept.Field, d.reasoning.Replay = inContent, &d.kept
				}
				d.addContent(part["thinking"], d.reasoning)
				d.addContent(part["text"], to)
			}
		}
	}
}

func (d *decoder) addReasoning(delta delta) {
	switch {
	case delta.ReasoningContent != "":
		d.kept.Field = "reasoning_content"
	case delta.Reasoning != "":
		d.kept.Field = "reasoning"
	case len(delta.ReasoningDetails) == 0:
		return
	}
	d.reasoning.Replay = &d.kept
	d.reasoning.Append(cmp.Or(delta.ReasoningContent, delta.Reasoning))
	for _, detail := range delta.ReasoningDetails {
		d.addDetail(detail)
	}
}

// addDetail joins the pieces in which OpenRouter streams a block of reasoning,
// since its signature holds for the whole.
func (d *decoder) addDetail(detail wire.Object) {
	if detail == nil {
		return
	}
	kind, _ := detail["type"].(string)
	field := strings.TrimPrefix(kind, "reasoning.")
	if n := len(d.kept.Details); n > 0 && (field == "text" || field == "summary") {
		last := d.kept.Details[n-1]
		lastIndex, _ := last["index"].(float64)
		if index, _ := detail["index"].(float64); last["type"] == kind && index == lastIndex {
			if d.detail.Len() == 0 {
				first, _ := last[field].(string)
				d.detail.WriteString(first)
			}
			more, _ := detail[field].(string)
			d.detail.WriteString(more)
			maps.DeleteFunc(detail, func(_ string, value any) bool { return value == nil || value == "" })
			maps.Copy(last, detail)
			last[field] = d.detail.String()
			return
		}
	}
	d.detail.Reset()
	d.kept.Details = append(d.kept.Details, detail)
}

func (d *decoder) addFragment(piece fragment) {
	// Arguments are a string of JSON, but some servers send the object itself.
	var arguments string
	if wire.Present(piece.Function.Arguments) && json.Unmarshal(piece.Function.Arguments, &arguments) != nil {
		arguments = string(piece.Function.Arguments)
	}
	call := d.callFor(piece, arguments)
	if call == nil {
		if piece.ID+piece.Function.Name+arguments == "" {
			return
		}
		call = d.reply.Open(llm.KindCall)
		d.calls = append(d.calls, indexedCall{Block: call, index: piece.Index})
	}
	call.ID = cmp.Or(call.ID, piece.ID)
	call.SetName(piece.Function.Name)
	call.Append(arguments)
	if wire.Present(piece.Extra) {
		call.Replay = replay{Extra: piece.Extra}
	}
}

// callFor returns the call that a fragment continues, or nil if it starts one.
// Servers repeat, omit and change both ids and indexes, so neither decides alone.
func (d *decoder) callFor(piece fragment, arguments string) *wire.Block {
	var atIndex, withID *wire.Block
	for _, call := range d.calls {
		if call.index == piece.Index {
			atIndex = call.Block
			if piece.ID != "" && call.ID == piece.ID {
				withID = call.Block
			}
		}
	}
	call, name := cmp.Or(withID, atIndex), piece.Function.Name
	switch {
	case call == nil && name == "" && len(d.calls) > 0 && piece.ID == "":
		return d.calls[len(d.calls)-1].Block
	case call == nil || name == "" || call.Name() == "":
		return call
	case name != call.Name(), withID == nil && piece.ID != "" && call.ID != "":
		return nil
	case call.HasArguments() && (arguments != "" || piece.ID == ""):
		return nil
	default:
		return call
	}
}
