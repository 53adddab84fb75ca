package ollama

import (
	"encoding/json"

	"ambit/internal/llm"
	"ambit/internal/provider/wire"
)

type chunk struct {
	Error   json.RawMessage
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Input   int    `json:"prompt_eval_count"`
	Output  int    `json:"eval_count"`
}

func (dialect) Decoder(reply *wire.Reply) func([]byte) error {
	thinking, text := reply.Open(llm.KindReasoning), reply.Open(llm.KindText)
	return func(data []byte) error {
		var c chunk
		if err := wire.Unmarshal(data, &c); err != nil {
			return err
		}
		if wire.Present(c.Error) {
			return wire.ParseFailure(data)
		}
		if c.Message.Thinking != "" {
			thinking.Replay = struct{}{} // so that it goes back to this model
			thinking.Append(c.Message.Thinking)
		}
		text.Append(c.Message.Content)
		for _, whole := range c.Message.Calls {
			block := reply.Open(llm.KindCall)
			block.ID, block.Whole = whole.ID, true
			if block.SetName(whole.Function.Name); wire.Present(whole.Function.Arguments) {
				block.Append(string(whole.Function.Arguments))
			}
		}
		if c.Done {
			if reply.Finish(llm.StopEnd); c.Reason == "length" {
				reply.Finish(llm.StopLength)
			}
			reply.Usage = llm.Usage{Input: c.Input, Output: c.Output}
			reply.Close()
		}
		return nil
	}
}
