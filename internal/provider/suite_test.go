package provider_test

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/modeltest"
	"ambit/internal/provider"
)

const key = "dummy-key/0123456789"

type (
	turn    = modeltest.Turn
	call    = modeltest.Call
	request = modeltest.Request
)

// talk is a conversation with the fake through a real driver and the real HTTP client.
type talk struct {
	testing.TB
	server   *modeltest.Server
	endpoint provider.Endpoint
	options  provider.Options
	model    llm.Model
	request  llm.Request

	// shown holds what the last request emitted, by kind; waits, every pause between attempts; retries, every attempt dropped.
	shown   map[llm.DeltaKind][]string
	waits   []time.Duration
	retries []agent.Retry
	limits  agent.Limits
}

func noon() time.Time { return time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC) }

func newTalk(t testing.TB, protocol provider.Protocol, turns ...turn) *talk {
	client := egress.New(egress.Config{})
	t.Cleanup(client.Close)
	c := &talk{TB: t, server: modeltest.New(t, turns...)}
	c.server.RequireKey(key)
	c.options = provider.Options{HTTP: client.For("model"), Model: modeltest.Model, Now: noon}
	c.request = llm.Request{System: "Be brief.", CacheKey: "conversation-1", Tools: []llm.Tool{tool("read_file", pathSchema)}}
	c.moveTo(protocol)
	return c
}

// eachDriver runs a test on every protocol.
func eachDriver(t *testing.T, test func(*talk)) {
	t.Parallel()
	for _, protocol := range provider.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(newTalk(t, protocol))
		})
	}
}

func (c *talk) moveTo(protocol provider.Protocol) {
	c.endpoint = provider.Endpoint{Protocol: protocol, BaseURL: c.server.URL(string(protocol)), Key: key}
	c.reopen()
}

// reopen is a restart: a new model, and messages that have been through their stored form.
func (c *talk) reopen() {
	c.Helper()
	stored, err := json.MarshalIndent(c.request.Messages, "", " ")
	c.must(err)
	c.request.Messages = nil
	c.must(json.Unmarshal(stored, &c.request.Messages))
	c.model, err = provider.Open(c.endpoint, c.options)
	c.must(err)
}

func (c *talk) on(protocol provider.Protocol) bool { return c.endpoint.Protocol == protocol }

func (c *talk) add(role llm.Role, parts ...llm.Part) {
	c.request.Messages = append(c.request.Messages, &llm.Message{Role: role, Parts: parts})
}

// try sends the history, after a prompt or results for the last reply's calls
// if it needs them, and keeps the reply.
func (c *talk) try(turns ...turn) (llm.Reply, error) {
	c.server.Add(turns...)
	c.prompt()
	c.shown = map[llm.DeltaKind][]string{}
	reply, err := c.retrier().Do(c.Context(), func() (llm.Reply, error) {
		return c.model.Stream(c.Context(), c.request, func(delta llm.Delta) {
			c.shown[delta.Kind] = append(c.shown[delta.Kind], delta.Text)
		})
	})
	if reply.Message != nil {
		c.request.Messages = append(c.request.Messages, reply.Message)
	}
	return reply, err
}

func (c *talk) retrier() agent.Retrier {
	sleep := func(_ context.Context, wait time.Duration) error {
		c.waits = append(c.waits, wait)
		return nil
	}
	dropped := func(retry agent.Retry) { c.retries = append(c.retries, retry) }
	return agent.Retrier{Budget: agent.NewBudget(c.limits), Clock: agent.Clock{Now: noon, Sleep: sleep}, Dropped: dropped}
}

func (c *talk) prompt() {
	var parts []llm.Part
	if n := len(c.request.Messages); n > 0 {
		last := c.request.Messages[n-1]
		if last.Role == llm.User {
			return
		}
		for _, call := range last.Calls() {
			parts = append(parts, result(call.ID, "done "+call.Arguments))
		}
	}
	if parts == nil {
		parts = []llm.Part{llm.Text("Go on.")}
	}
	c.add(llm.User, parts...)
}

func (c *talk) step(turns ...turn) llm.Reply {
	c.Helper()
	reply, err := c.try(turns...)
	c.must(err)
	return reply
}

// fails checks that a request fails with an error that holds each phrase.
func (c *talk) fails(turns []turn, phrases ...string) (llm.Reply, error) {
	c.Helper()
	reply, err := c.try(turns...)
	if err == nil {
		c.Fatalf("no error; the reply is %+v", reply.Message)
	}
	c.holds(err.Error(), phrases...)
	return reply, err
}

func (c *talk) last() modeltest.Request {
	requests := c.server.Requests()
	return requests[len(requests)-1]
}

func (c *talk) notices() string { return strings.Join(c.shown[llm.DeltaNotice], "\n") }

func (c *talk) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *talk) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s = %.600v, want %.600v", what, got, want)
	}
}

func (c *talk) holds(text string, phrases ...string) {
	c.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			c.Errorf("%.2000s\nlacks %s", text, phrase)
		}
	}
}

func (c *talk) lacks(text, phrase string) {
	c.Helper()
	if strings.Contains(text, phrase) {
		c.Errorf("%.2000s\nholds %s", text, phrase)
	}
}

// extends checks that each request from the given one on extends the one before.
func (c *talk) extends(from int) {
	c.Helper()
	requests := c.server.Requests()
	for i := from + 1; i < len(requests); i++ {
		if err := requests[i].Extends(requests[i-1]); err != nil {
			c.Errorf("request %d: %v", i, err)
		}
	}
}

const pathSchema = `{"type":"object","properties":{"path":{"type":"string"}}}`

func tool(name, schema string) llm.Tool {
	return llm.Tool{Name: name, Description: "A tool.", Schema: json.RawMessage(schema)}
}

func reads(paths ...string) (calls []call) {
	for _, path := range paths {
		calls = append(calls, call{Name: "read_file", Args: map[string]string{"path": path}})
	}
	return calls
}

func result(id, text string) llm.Part {
	return llm.Part{Kind: llm.KindResult, Result: &llm.Result{CallID: id, Text: text}}
}

func storedCall(id, name, arguments string) llm.Part {
	return llm.Part{Kind: llm.KindCall, Call: &llm.Call{ID: id, Name: name, Arguments: arguments}}
}

// summary is each call's name and arguments, and whether it was cut.
func summary(message *llm.Message) (calls []string) {
	for _, call := range message.Calls() {
		if call.Truncated {
			calls = append(calls, "cut")
		} else {
			calls = append(calls, call.Name+call.Arguments)
		}
	}
	return calls
}

// events is a turn that streams each piece of JSON as an event.
func events(data ...string) (t turn) {
	for _, event := range data {
		t.Raw = append(t.Raw, "data: "+event+"\n\n")
	}
	return t
}
