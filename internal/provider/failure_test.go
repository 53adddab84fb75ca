package provider_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"ambit/internal/agent"
	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/provider"
)

func busy(header, value string) turn {
	return turn{Status: 429, Header: http.Header{header: {value}}}
}

func TestRetriesAreBounded(t *testing.T) {
	eachDriver(t, func(c *talk) {
		reply, _ := c.fails(slices.Repeat([]turn{{Status: 502}, {Status: 429}}, 3), "HTTP 429", "6 attempts")
		if reply.Message != nil || len(c.waits) != 5 || !slices.IsSorted(c.waits) || c.waits[4] > 16*time.Second {
			c.Errorf("got %+v after waits of %v", reply.Message, c.waits)
		}
		c.holds(c.retries[0].Reason.Text, "HTTP 502")

		c.waits = nil
		_, _ = c.fails(slices.Repeat([]turn{busy("Retry-After", "170")}, 4), "4 attempts")
		c.equal("waits", len(c.waits), 3)
	})
}

func TestShortHintsAreObeyed(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.step(
			busy("Retry-After", "2"), busy("Retry-After", noon().Add(7*time.Second).Format(http.TimeFormat)), busy("Retry-After-Ms", "250"),
			events(`{"error":{"code":429,"message":"Slow down.","details":[{"retryDelay":"11s"}]}}`), turn{Text: "Fine."})
		c.equal("waits", c.waits, []time.Duration{2 * time.Second, 7 * time.Second, 250 * time.Millisecond, 11 * time.Second})
	})
}

func TestAWaitThatAMessageStatesIsObeyed(t *testing.T) {
	eachDriver(t, func(c *talk) {
		for words, want := range map[string]time.Duration{
			"Limit 30000 tokens per min, Used 29000. Please try again in 45.2s. Visit our site": 45200 * time.Millisecond,
			"Try again in 1m3s":                         63 * time.Second,
			"Please try again in 250ms.":                250 * time.Millisecond,
			"Please retry after 20 seconds":             20 * time.Second,
			"Wait 2 minutes and 5 seconds, then resend": 125 * time.Second,
		} {
			c.waits = nil
			c.step(turn{Text: "Half", Error: words, StreamStatus: 429}, turn{Status: 429, Error: words}, turn{Text: "Fine."})
			c.equal(words, c.waits, []time.Duration{want, want})
		}
	})
}

func TestAnUnattendedRunWaitsOutAnOutage(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.limits.RetryForever = true
		outage := slices.Repeat([]turn{{Status: 503}, busy("Retry-After-Ms", "1")}, 40)
		c.step(append(outage, busy("Retry-After", "21600"), turn{Text: "Fine."})...)
		if late := c.waits[10:80]; slices.Min(late) < 45*time.Second || slices.Max(late) > time.Minute || c.waits[80] != 6*time.Hour {
			c.Errorf("waits of %v", c.waits)
		}
		_, _ = c.fails(slices.Repeat([]turn{{Text: "This is paid for", Reset: true}}, 12), "12 attempts")
	})
}

func TestALongHintEndsTheRunWithTheResetTime(t *testing.T) {
	eachDriver(t, func(c *talk) {
		_, _ = c.fails([]turn{busy("Retry-After", "21600")}, "18:00 UTC on 2 January")
		_, _ = c.fails([]turn{busy("Retry-After", "1e300")}, "try again after")
		c.equal("waits", len(c.waits), 0)
	})
}

func TestWhatWaitingCannotCureIsNotRetried(t *testing.T) {
	eachDriver(t, func(c *talk) {
		_, _ = c.fails([]turn{{Status: 429, Code: "insufficient_quota"}}, "Add credit")
		_, _ = c.fails([]turn{{Status: 429, Code: "enforced_spend_limit_reached"}}, "spending limit")
		_, _ = c.fails([]turn{{Status: 500, Header: http.Header{"X-Should-Retry": {"false"}}}}, "HTTP 500")
		_, _ = c.fails([]turn{{Status: 400, Error: "bad request"}}, "bad request")
		c.equal("waits", len(c.waits), 0)
	})
}

func TestCancellingInterruptsTheWait(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.server.Add(busy("Retry-After", "60"))
		c.prompt()
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		retrier := agent.Retrier{Budget: agent.NewBudget(agent.Limits{}), Dropped: func(agent.Retry) { cancel() }}
		if _, err := retrier.Do(ctx, func() (llm.Reply, error) { return c.model.Stream(ctx, c.request, nil) }); !errors.Is(err, context.Canceled) {
			c.Errorf("error = %v", err)
		}
	})
}

func TestOverflowIsRecognised(t *testing.T) {
	eachDriver(t, func(c *talk) {
		for _, overflow := range []turn{
			{Overflow: true},
			{Status: 400, Error: "Prompt too long"},
			{Status: 400, Error: "Range of input length should be [1, 8]"},
			{Status: 400, Code: "exceed_context_size_error"},
			{Status: 400, Error: "This model's maximum context length is 8192 tokens; max_tokens: 1000"},
			{Error: "Too long.", Code: "context_length_exceeded"},
		} {
			if _, err := c.try(overflow); !errors.Is(err, llm.ErrContextOverflow) || errors.Is(err, llm.ErrPossibleOverflow) {
				c.Errorf("%+v: error = %v", overflow, err)
			}
		}
	})
}

func TestARefusalThatMayMeanOverflowIsTakenForOne(t *testing.T) {
	eachDriver(t, func(c *talk) {
		for _, refusal := range []turn{
			{Status: 413},
			{Status: 400, Error: "prompt token count of 9000 exceeds the limit of 8000"},
			{Status: 422, Error: "`inputs` tokens + `max_new_tokens` must be <= 8192"},
			{Status: 429, Error: "Request too large for this model on tokens per min: Limit 30000, Requested 50000."},
			{Error: "The conversation does not fit", StreamStatus: 400},
		} {
			_, err := c.fails([]turn{refusal}, "context window")
			c.lacks(err.Error(), "model's name")
			c.equal(err.Error(), errors.Is(err, llm.ErrPossibleOverflow), true)
		}
		c.step(turn{Status: 500, Error: "context deadline exceeded"}, turn{Status: 429, Error: "Too many tokens, please wait"}, turn{Text: "Fine."})
	})
}

func TestErrorsAndNoticesNeverHoldTheKey(t *testing.T) {
	eachDriver(t, func(c *talk) {
		echo := "echo " + key
		for _, turns := range [][]turn{
			{{Status: 503, Error: echo}, {Status: 403, Error: echo}},
			{{Text: "So far", Error: echo}, {RejectedCall: echo}, {Status: 403, Error: echo}},
			{{Status: 400, Error: strings.Repeat("x", 575) + key}},
			{events(`{"error":{"detail":"` + strings.ReplaceAll(key, "/", `\/`) + `"}}`)},
		} {
			_, err := c.fails(turns, "[key]")
			c.lacks(fmt.Sprint(err, c.notices(), c.retries), "dummy-key")
		}
		c.server.RequireKey("another")
		_, err := c.fails(nil, "ambit provider add")
		c.lacks(err.Error(), key)
		c.equal("unauthorized", errors.Is(err, llm.ErrUnauthorized), true)
		_, err = provider.ListModels(c.Context(), c.endpoint, c.options.HTTP)
		c.equal("unauthorized listing", errors.Is(err, llm.ErrUnauthorized), true)
		c.lacks(err.Error(), key)
	})
}

func TestAServersMessageIsOneShortPrintableLine(t *testing.T) {
	eachDriver(t, func(c *talk) {
		_, err := c.fails([]turn{{Status: 403, Error: "a\x1b[2J\nb\u202e" + strings.Repeat("c", 10_000)}}, "a [2J b c")
		if len(err.Error()) > 1000 {
			c.Errorf("the error has %d bytes", len(err.Error()))
		}
	})
}

func TestAStoppedLocalServerFailsAtOnce(t *testing.T) {
	eachDriver(t, func(c *talk) {
		c.options.HTTP = egress.New(egress.Config{Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
		}}).For("model")
		c.reopen()
		_, _ = c.fails(nil, c.endpoint.BaseURL, "Start the model server")
		c.equal("waits", len(c.waits), 0)
	})
}

func TestAServerThatCannotBeReachedIsWaitedForOnceItHasAnsweredOrIfNobodyAttends(t *testing.T) {
	eachDriver(t, func(c *talk) {
		refusals := 8
		c.options.HTTP = egress.New(egress.Config{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if refusals > 0 {
				refusals--
				return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		}}).For("model")
		c.reopen()
		c.limits.RetryForever = true
		c.step(turn{Text: "Up.", Header: http.Header{"Connection": {"close"}}})
		c.holds(c.retries[0].Reason.Text, "Start the model server")

		c.limits.RetryForever, refusals = false, 2
		c.step(turn{Text: "Up again."})
		c.equal("waits", len(c.waits), 10)
	})
}

func TestADroppedConnectionIsRetriedButABadCertificateIsNot(t *testing.T) {
	t.Parallel()
	drop := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	untrusted := httptest.NewUnstartedServer(drop)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	for phrase, server := range map[string]*httptest.Server{"6 attempts": httptest.NewServer(drop), "certificate": untrusted} {
		t.Cleanup(server.Close)
		c := newTalk(t, provider.Chat)
		c.endpoint.BaseURL = server.URL
		c.reopen()
		_, _ = c.fails(nil, phrase)
		c.equal("retried", len(c.waits) > 0, server.TLS == nil)
	}
}
