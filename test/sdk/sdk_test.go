// Package sdk proves the fake model server against the vendors' own Go SDKs:
// each must read its streams, send its replies back and understand its errors.
// It is a module of its own, to keep those SDKs out of Ambit's.
package sdk

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"ambit/internal/modeltest"
)

const (
	key      = "dummy-key"
	question = "What is the weather?"
	answer   = "sunny"
)

// reading is what an SDK made of one reply.
type reading struct {
	Text, Reasoning string
	Calls           []modeltest.Call
	Usage           modeltest.Usage
	Length          bool
}

// client is one SDK in one conversation.
type client interface {
	// next streams a reply, and adds it to the history with an answer for each call.
	next(context.Context) (reading, error)
	models(context.Context) ([]string, error)
	// failure is the HTTP status and the message that the SDK found in an error.
	failure(error) (int, string)
}

func eachSDK(t *testing.T, test func(*testing.T, *modeltest.Server, client)) {
	for protocol, open := range map[string]func(*testing.T, string) client{
		"responses": newResponses, "chat": newChat, "anthropic": newAnthropic, "gemini": newGemini,
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t)
			server.RequireKey(key)
			test(t, server, open(t, server.URL(protocol)))
		})
	}
}

func TestReadsRepliesAndSendsThemBack(t *testing.T) {
	want := reading{
		Text: "Let me look: 날씨 <now>.", Reasoning: "Two cities, two calls.",
		Calls: []modeltest.Call{
			{ID: "call_a", Name: "weather", Args: `{"city":"Paris"}`},
			{ID: "call_b", Name: "weather", Args: `{"city":"서울"}`},
		},
		Usage: modeltest.Usage{Input: 120, Cached: 100, Output: 30, Reasoning: 12},
	}
	eachSDK(t, func(t *testing.T, server *modeltest.Server, sdk client) {
		server.Add(modeltest.Turn{Text: want.Text, Reasoning: want.Reasoning, Calls: want.Calls, Usage: &want.Usage}, modeltest.Turn{Text: "Both sunny."})
		if got, err := sdk.next(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
		}
		if got, err := sdk.next(t.Context()); err != nil || got.Text != "Both sunny." {
			t.Fatalf("got %+v, %v", got, err)
		}
		last := server.Requests()[1]
		results := []modeltest.Result{{CallID: "call_a", Text: answer}, {CallID: "call_b", Text: answer}}
		if !reflect.DeepEqual(last.Results, results) || !reflect.DeepEqual(last.UserTexts, []string{question}) {
			t.Errorf("the server read %+v and %q", last.Results, last.UserTexts)
		}
	})
}

func TestReadsTheOutputLimit(t *testing.T) {
	eachSDK(t, func(t *testing.T, server *modeltest.Server, sdk client) {
		server.Add(modeltest.Turn{Text: "Once upon a", Length: true})
		if got, err := sdk.next(t.Context()); err != nil || !got.Length || got.Text != "Once upon a" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestReadsErrors(t *testing.T) {
	eachSDK(t, func(t *testing.T, server *modeltest.Server, sdk client) {
		server.Add(modeltest.Turn{Status: 403, Error: "not your model"})
		_, err := sdk.next(t.Context())
		if status, message := sdk.failure(err); status != 403 || !strings.Contains(message, "not your model") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestReadsErrorsInAStream(t *testing.T) {
	eachSDK(t, func(t *testing.T, server *modeltest.Server, sdk client) {
		server.Add(modeltest.Turn{Text: "So far", Error: "the engine died"})
		if _, err := sdk.next(t.Context()); err == nil || !strings.Contains(err.Error(), "the engine died") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestListsModels(t *testing.T) {
	eachSDK(t, func(t *testing.T, _ *modeltest.Server, sdk client) {
		if ids, err := sdk.models(t.Context()); err != nil || len(ids) == 0 || !strings.HasSuffix(ids[0], modeltest.Model) {
			t.Errorf("got %q, %v", ids, err)
		}
	})
}
