//go:build live

// Package live runs the drivers against real servers. It asserts the protocol,
// not the model's wit. The script test/live/run sets it up.
package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/provider"
)

// chat is a conversation that can move between models.
type chat struct {
	t       *testing.T
	request llm.Request
}

func newChat(t *testing.T, effort llm.Effort, limit int) *chat {
	weather := llm.Tool{
		Name: "get_weather", Description: "Returns the weather in a city.",
		Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string","enum":["Paris","Tokyo","Oslo"]}},"required":["city"],"additionalProperties":false}`),
	}
	return &chat{t: t, request: llm.Request{
		System: "You are a brief assistant.", Tools: []llm.Tool{weather}, CacheKey: t.Name(), Effort: effort, MaxOutputTokens: limit,
	}}
}

func open(t *testing.T, endpoint provider.Endpoint, name string) llm.Model {
	model, err := provider.Open(endpoint, provider.Options{HTTP: egress.New(egress.Config{}).For("model"), Model: name})
	if err != nil {
		t.Fatal(err)
	}
	return retrying{model}
}

// retrying asks again as a run does, since llama-server may close a connection just as it is used again.
type retrying struct{ llm.Model }

func (r retrying) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	retrier := agent.Retrier{Budget: agent.NewBudget(agent.Limits{}), Dropped: func(agent.Retry) {}}
	return retrier.Do(ctx, func() (llm.Reply, error) { return r.Model.Stream(ctx, request, emit) })
}

func (c *chat) add(parts ...llm.Part) llm.Request {
	c.request.Messages = append(c.request.Messages, &llm.Message{Role: llm.User, Parts: parts})
	return c.request
}

// say sends a message and checks what holds for every reply.
func (c *chat) say(model llm.Model, force string, parts ...llm.Part) llm.Reply {
	c.t.Helper()
	request := c.add(parts...)
	request.ForceTool = force
	var streamed strings.Builder
	reply, err := model.Stream(c.t.Context(), request, func(delta llm.Delta) {
		switch delta.Kind {
		case llm.DeltaText:
			streamed.WriteString(delta.Text)
		case llm.DeltaNotice:
			c.t.Logf("notice: %s", delta.Text)
		}
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Logf("%q %+v (%s, %+v)", reply.Message.Text(), reply.Message.Calls(), reply.Stop, reply.Usage)
	if len(reply.Message.Parts) == 0 || streamed.String() != reply.Message.Text() {
		c.t.Errorf("streamed %q, but the message is %+v", streamed.String(), reply.Message)
	}
	if reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		c.t.Errorf("usage is missing: %+v", reply.Usage)
	}
	c.request.Messages = append(c.request.Messages, reply.Message)
	return reply
}

// callTool has the model call the tool, and returns the results to send it.
func (c *chat) callTool(model llm.Model, force string) (results []llm.Part) {
	c.t.Helper()
	// llama.cpp lets prose precede a forced call, and a tiny model never gets past it
	// without examples. They also test history that another model wrote.
	for i, city := range []string{"Tokyo", "Oslo"} {
		example := &llm.Call{ID: fmt.Sprint("example0", i), Name: "get_weather", Arguments: `{"city": "` + city + `"}`}
		c.add(llm.Text("Call get_weather for " + city + "."))
		c.request.Messages = append(c.request.Messages, &llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Kind: llm.KindCall, Call: example}}})
		c.add(llm.Part{Kind: llm.KindResult, Result: &llm.Result{CallID: example.ID, Text: "Rain."}})
	}
	for _, call := range c.say(model, force, llm.Text("Call get_weather for Paris.")).Message.Calls() {
		var args struct{ City string }
		if json.Unmarshal([]byte(call.Arguments), &args) != nil || args.City == "" || call.Name != "get_weather" || call.Truncated {
			c.t.Errorf("the call does not fit the tool: %+v", call)
		}
		results = append(results, llm.Part{Kind: llm.KindResult, Result: &llm.Result{CallID: call.ID, Text: "Sunny, 21 degrees."}})
	}
	if len(results) == 0 {
		c.t.Fatal("the model made no call")
	}
	return results
}

func TestYourEndpoint(t *testing.T) {
	endpoint := provider.Endpoint{
		Protocol: provider.Protocol(os.Getenv("AMBIT_LIVE_PROTOCOL")),
		BaseURL:  os.Getenv("AMBIT_LIVE_BASE_URL"), Key: os.Getenv("AMBIT_LIVE_KEY"),
	}
	if endpoint.BaseURL == "" {
		t.Skip("skipped: AMBIT_LIVE_BASE_URL is not set")
	}
	model := open(t, endpoint, os.Getenv("AMBIT_LIVE_MODEL"))
	if models, err := provider.ListModels(t.Context(), endpoint, egress.New(egress.Config{}).For("model")); len(models) == 0 {
		t.Errorf("no models are listed: %v", err)
	}
	// The call is not forced, so that the model's reasoning has to be sent back.
	c := newChat(t, llm.EffortLow, 4096)
	c.say(model, "", c.callTool(model, "")...)
	c.say(model, "", llm.Text("Thank you. Say goodbye."))
}

func TestLlamaServer(t *testing.T) {
	if os.Getenv("AMBIT_LIVE_BASE_URL") != "" {
		t.Skip("skipped: AMBIT_LIVE_BASE_URL names another endpoint")
	}
	base := startServer(t)
	var models []llm.Model
	for _, protocol := range []provider.Protocol{provider.Chat, provider.Responses, provider.Anthropic} {
		endpoint := provider.Endpoint{Protocol: protocol, BaseURL: base, Key: localKey}
		models = append(models, open(t, endpoint, localModel))
		for name, test := range map[string]func(*testing.T, provider.Endpoint){
			"converses and calls a tool": converses, "stops at the output limit": stopsAtLimit, "cancels": cancels,
			"reports overflow": reportsOverflow, "reports a wrong key": reportsWrongKey, "lists its model": listsModel,
		} {
			t.Run(string(protocol)+" "+name, func(t *testing.T) { test(t, endpoint) })
		}
	}
	t.Run("a conversation moves between protocols", func(t *testing.T) {
		c := newChat(t, llm.EffortNone, 64)
		results := c.callTool(models[0], "get_weather")
		c.say(models[1], "", results...)
		c.say(models[2], "", llm.Text("Thank you. Say goodbye."))
	})
}

func converses(t *testing.T, endpoint provider.Endpoint) {
	model, c := open(t, endpoint, localModel), newChat(t, llm.EffortNone, 64)
	first := c.say(model, "", llm.Text("What is the capital of France?"))
	last := c.say(model, "", c.callTool(model, "get_weather")...)
	if last.Usage.Input <= first.Usage.Input || last.Usage.Cached < first.Usage.Input/2 {
		t.Errorf("the server did not reuse the prompt: first %+v, last %+v", first.Usage, last.Usage)
	}
}

func stopsAtLimit(t *testing.T, endpoint provider.Endpoint) {
	c := newChat(t, llm.EffortNone, 16)
	c.request.Tools = nil
	reply := c.say(open(t, endpoint, localModel), "", llm.Text("Write a long story about a fox."))
	if reply.Stop != llm.StopLength {
		t.Errorf("stop = %q", reply.Stop)
	}
}

func cancels(t *testing.T, endpoint provider.Endpoint) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request := newChat(t, llm.EffortNone, 1000).add(llm.Text("Write a long story about a fox."))
	request.Tools = nil
	reply, err := open(t, endpoint, localModel).Stream(ctx, request, func(llm.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) || reply.Message == nil || !reply.Message.Incomplete {
		t.Errorf("got %+v, %v", reply.Message, err)
	}
}

func reportsOverflow(t *testing.T, endpoint provider.Endpoint) {
	request := newChat(t, "", 16).add(llm.Text(strings.Repeat("one more word ", localWindow)))
	if _, err := open(t, endpoint, localModel).Stream(t.Context(), request, nil); !errors.Is(err, llm.ErrContextOverflow) {
		t.Errorf("error = %v", err)
	}
}

func reportsWrongKey(t *testing.T, endpoint provider.Endpoint) {
	endpoint.Key = "dummy-wrong-key"
	request := newChat(t, "", 16).add(llm.Text("Hello."))
	if _, err := open(t, endpoint, localModel).Stream(t.Context(), request, nil); !errors.Is(err, llm.ErrUnauthorized) {
		t.Errorf("error = %v", err)
	}
}

func listsModel(t *testing.T, endpoint provider.Endpoint) {
	models, err := provider.ListModels(t.Context(), endpoint, egress.New(egress.Config{}).For("model"))
	want := llm.ModelInfo{ID: localModel, ContextWindow: localWindow, Server: "llamacpp"}
	if endpoint.Protocol == provider.Anthropic {
		want = llm.ModelInfo{ID: localModel} // llama.cpp lists its models in OpenAI's form only.
	} else if len(models) == 1 {
		want.Parameters = max(models[0].Parameters, 100e6)
	}
	if !slices.ContainsFunc(models, func(m llm.ModelInfo) bool { return reflect.DeepEqual(m, want) }) {
		t.Errorf("got %+v, %v; want %+v", models, err, want)
	}
}
