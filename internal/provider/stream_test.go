package provider_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ambit/internal/llm"
	"ambit/internal/provider"
)

func TestAStreamThatAlwaysBreaksKeepsItsLastTextAndYieldsNoCall(t *testing.T) {
	for phrase, fault := range map[string]turn{
		"the engine died":                     {Error: "the engine died"},
		"ended before the reply was finished": {EndEarly: true},
		"connection broke":                    {Reset: true},
	} {
		t.Run(phrase, func(t *testing.T) {
			fault.Reasoning, fault.Text, fault.Calls = "Plan.", "So far", reads("whole", "half")
			eachDriver(t, func(c *talk) {
				reply, _ := c.fails(slices.Repeat([]turn{fault}, 6), phrase)
				c.equal("incomplete", reply.Message.Incomplete, true)
				c.equal("parts", reply.Message.Parts, []llm.Part{{Kind: llm.KindReasoning, Text: "Plan."}, llm.Text("So far")})
				c.step(turn{Text: "Resumed."})
				c.equal("texts", c.last().AssistantTexts, []string{"So far"})
				c.equal("requests", len(c.server.Requests()), 7)
			})
		})
	}
}

func TestABrokenStreamIsRetried(t *testing.T) {
	eachDriver(t, func(c *talk) {
		reply := c.step(turn{Reasoning: "Hm.", Error: "Overloaded", Code: "overloaded_error"},
			turn{Text: "Half", EndEarly: true}, turn{Calls: reads("a"), Reset: true}, turn{Text: "At last."})
		c.equal("text", reply.Message.Text(), "At last.")
		c.equal("retries", len(c.waits), 3)
	})
}

func TestCancellingEndsAStreamAtOnce(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.server.Add(turn{Text: "Started", Hang: true})
		c.prompt()
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		reply, err := c.model.Stream(ctx, c.request, func(llm.Delta) { cancel() })
		if !errors.Is(err, context.Canceled) || !reply.Message.Incomplete || reply.Message.Text() != "Started" {
			c.Errorf("got %+v, %v", reply.Message, err)
		}
	})
}

func TestSilenceEndsAtItsOwnLimit(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.options.FirstByte, c.options.Idle = time.Hour, 300*time.Millisecond
		c.reopen()
		reply, _ := c.fails(slices.Repeat([]turn{{Text: "Started", Hang: true}}, 3), "idle limit", "300ms")
		c.equal("incomplete", reply.Message.Incomplete, true)

		c.options.FirstByte, c.options.Idle = 300*time.Millisecond, time.Hour
		c.reopen()
		_, _ = c.fails([]turn{{Silent: true}, {Silent: true}, {Raw: []string{}, Hang: true}}, "first-byte limit", "3 attempts")
	})
}

func TestKeepAlivesAloneHaveALimit(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.options.KeepAlive = 500 * time.Millisecond
		c.reopen()
		waiting := turn{Text: "Started", KeepAlive: 10 * time.Millisecond}
		reply := c.step(waiting, turn{Text: strings.Repeat("word ", 70), Gap: 10 * time.Millisecond})
		c.holds(c.retries[0].Reason.Text, "only keep-alives")
		c.equal("words", len(strings.Fields(reply.Message.Text())), 70)
	})
}

func TestARejectedCallIsAskedForAgainWithTheReason(t *testing.T) {
	eachDriver(t, func(c *talk) {
		// The reason holds words that otherwise mean an overflow, or a refused feature.
		rejected := turn{Reasoning: "Plan.", RejectedCall: "the input image exceeds maxLength"}
		c.step(rejected, turn{Status: 400, Code: "tool_use_failed", Error: "missing properties: 'path'"}, turn{Calls: reads("a")})
		c.holds(c.retries[0].Feedback, "the input image exceeds maxLength")
		c.holds(c.retries[1].Feedback, "missing properties: 'path'")
		c.equal("waits", len(c.waits), 0)

		c.limits.RetryForever = true
		_, _ = c.fails(slices.Repeat([]turn{rejected}, 4), "4 attempts", "exceeds maxLength")
	})
}

func TestAnEmptyReplyIsAskedForTwiceMore(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.equal("text", c.step(turn{Reasoning: "Hm."}, turn{}, turn{Text: "Yes."}).Message.Text(), "Yes.")
		_, _ = c.fails([]turn{{Reasoning: "Hm."}, {Text: " \n"}, {Reasoning: "Hm."}}, "no answer", "3 attempts")
	})
}

func TestRefusedReasoningStaysOutAfterADroppedAttempt(t *testing.T) {
	t.Parallel()
	c := newTalk(t, provider.Anthropic)
	c.step(turn{Reasoning: "Plan.", Calls: reads("a")})
	c.server.ForgetSignatures()
	c.server.ExpectRejections(1)
	c.step(turn{Text: "Half", Reset: true}, turn{Reasoning: "Hm."}, turn{Text: "Whole."})
	c.reopen()
	c.step(turn{Text: "Next."})
	c.extends(2)
}

func TestABudgetLowersTheModelsOutputLimitButNeverRaisesIt(t *testing.T) {
	t.Parallel()
	c := newTalk(t, provider.Anthropic)
	c.options.Facts.MaxOutput = 64_000
	c.reopen()
	for allowance, want := range map[int]string{0: "64000", 100_000: "64000", 50_000: "50000"} {
		c.request.OutputAllowance = allowance
		c.step(turn{Text: "Fine."})
		c.equal("max_tokens", c.last().Field("max_tokens"), want)
	}
}

func TestOutputIsWhatTheTotalBills(t *testing.T) {
	t.Parallel()
	const answer = `{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`
	const usage = `{"prompt_tokens":100,"completion_tokens":3,"total_tokens":143,"completion_tokens_details":{"reasoning_tokens":40}}`
	c := newTalk(t, provider.Chat)
	for _, last := range []string{`{"usage":` + usage + `}`, `{"x_groq":{"usage":` + usage + `}}`} {
		c.equal("usage", c.step(events(answer, last, "[DONE]")).Usage, llm.Usage{Input: 100, Output: 43, Reasoning: 40})
	}
}

func TestSlownessIsNotSilence(t *testing.T) {
	const limit = 2 * time.Second
	for name, test := range map[string]struct {
		options provider.Options
		turn    turn
		pause   time.Duration
	}{
		"a long stream": {provider.Options{FirstByte: limit, Idle: limit}, turn{Text: strings.Repeat("word ", 30), Gap: limit / 20}, 0},
		"a slow reader": {provider.Options{FirstByte: limit, Idle: limit}, turn{Text: "word", Gap: limit / 20}, limit * 3 / 2},
		"a late start": {provider.Options{Idle: limit}, turn{Do: func(request) turn {
			time.Sleep(limit * 3 / 2)
			return turn{Text: "word"}
		}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newTalk(t, provider.Chat, test.turn)
			c.options.FirstByte, c.options.Idle = test.options.FirstByte, test.options.Idle
			c.reopen()
			c.prompt()
			_, err := c.model.Stream(c.Context(), c.request, func(llm.Delta) { time.Sleep(test.pause) })
			c.must(err)
		})
	}
}

func TestALongEventArrivesIntact(t *testing.T) {
	eachDriver(t, func(c *talk) {
		text := strings.Repeat("가", 1<<18)
		if c.step(turn{Text: text}).Message.Text() != text {
			c.Error("the text changed")
		}
	})
}

func TestFramesWithoutDataAreSkippedAndPiecesJoined(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("가", 700_000)
	raw := []string{"\ufeff: PROCESSING\n\n", "retry: 100\n\n", "event: ping\n\n", "data: ping\n\n", "data: {\"choices\":\r\ndata: []}\r\n\r\n"}
	for piece := range slices.Chunk([]byte(`data: {"choices":[{"delta":{"content":"`+text+`"}}]}`+"\n\n"), 10_000) {
		raw = append(raw, string(piece))
	}
	c := newTalk(t, provider.Chat)
	reply := c.step(turn{Raw: append(raw, `data:{"choices":[{"finish_reason":"stop"}]}`)})
	if reply.Message.Text() != text {
		t.Error("the text changed")
	}
}

func TestAnEventOverTheLimitIsAnError(t *testing.T) {
	t.Parallel()
	raw := append([]string{"data: "}, slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 13)...)
	_, _ = newTalk(t, provider.Chat).fails([]turn{{Raw: raw}}, "over the limit of 12 MB")
}

// megabytes is a text of that size, in words of 64 KB.
func megabytes(n int) string { return strings.Repeat(strings.Repeat("x", 64<<10-1)+" ", 16*n) }

func TestAReplyOverTheLimitIsCutOffAndNotAskedForAgain(t *testing.T) {
	eachDriver(t, func(c *talk) {
		long := megabytes(5)
		for kind, endless := range map[string]turn{
			"text":      {Text: long},
			"thinking":  {Reasoning: long},
			"arguments": {Calls: []call{{Name: "read_file", Args: map[string]string{"path": long}}}},
		} {
			c.request.Messages = nil
			reply, err := c.try(endless)
			if err == nil || !strings.Contains(err.Error(), "reply is over the limit of 4 MB") || len(c.retries) > 0 {
				c.Fatalf("%s: %v, after %d retries", kind, err, len(c.retries))
			}
			shown := strings.Join(c.shown[llm.DeltaText], "") + strings.Join(c.shown[llm.DeltaReasoning], "")
			if len(shown) > 4<<20 || reply.Message != nil && (!reply.Message.Incomplete || len(reply.Message.Calls()) > 0) {
				c.Errorf("%s: %d bytes were shown, or the reply passes for whole", kind, len(shown))
			}
		}
	})
}

func TestTheLongestReplyOfARealModelArrivesWhole(t *testing.T) {
	eachDriver(t, func(c *talk) {
		if text := megabytes(2); c.step(turn{Text: text}).Message.Text() != text {
			c.Error("the text changed")
		}
	})
}

func TestEndlessReplayDataIsCutOffToo(t *testing.T) {
	t.Parallel()
	piece := strings.Repeat("x", 64<<10)
	for protocol, stream := range map[provider.Protocol][2]string{
		provider.Chat:      {`{}`, `{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"PIECE"}]}}]}`},
		provider.Anthropic: {`{"type":"content_block_start","content_block":{"type":"thinking"}}`, `{"type":"content_block_delta","delta":{"signature":"PIECE"}}`},
		provider.Gemini:    {`{}`, `{"candidates":[{"content":{"parts":[{"thoughtSignature":"PIECE"}]}}]}`},
		provider.Responses: {`{}`, `{"type":"response.output_item.done","output_index":INDEX,"item":{"type":"reasoning","encrypted_content":"PIECE"}}`},
	} {
		data := []string{stream[0]}
		for i := range 100 {
			data = append(data, strings.NewReplacer("PIECE", piece, "INDEX", strconv.Itoa(i)).Replace(stream[1]))
		}
		_, _ = newTalk(t, protocol).fails([]turn{events(data...)}, "reply is over the limit of 4 MB")
	}
}

func TestAnEventThatIsNotJSONFailsTheReply(t *testing.T) {
	eachDriver(t, func(c *talk) {
		_, _ = c.fails(slices.Repeat([]turn{events(`{"type":"response.completed","delta":"cut`, "[DONE]")}, 6), "not JSON")
	})
}

func TestAStreamLeftOpenAfterItsEndIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	c := newTalk(t, provider.Chat)
	stream := events(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`, "[DONE]")
	stream.Hang = true
	c.equal("text", c.step(stream).Message.Text(), "Hi")
}

func TestKeepAlivesAfterTheModelHasStoppedAreNotWaitedFor(t *testing.T) {
	t.Parallel()
	c := newTalk(t, provider.Chat)
	stream := events(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}`)
	stream.KeepAlive = 50 * time.Millisecond
	c.equal("text", c.step(stream).Message.Text(), "Hi")
}

func TestAnAnswerThatIsNoStreamIsExplained(t *testing.T) {
	eachDriver(t, func(c *talk) {
		_, _ = c.fails([]turn{{Raw: []string{"<html>Sign in</html>"}}}, "base URL")
		_, _ = c.fails([]turn{{Raw: []string{`{"error":"Unexpected endpoint"}`}}}, "Unexpected endpoint")
		_, _ = c.fails([]turn{{Status: 404, Error: "no such model"}}, "no such model", "ambit models")
	})
}

func TestTheKeyNeverFollowsARedirect(t *testing.T) {
	eachDriver(t, func(c *talk) {
		other := newTalk(c, provider.Chat)
		_, _ = c.fails([]turn{{Status: 307, Header: http.Header{"Location": {other.endpoint.BaseURL + "/chat/completions"}}}}, "another origin")
		c.equal("requests elsewhere", len(other.server.Requests()), 0)
	})
}
