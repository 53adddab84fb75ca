package mcp

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

const (
	// lastWithHandshake is the newest revision that begins with initialize.
	lastWithHandshake = "2025-11-25"
	// closeTimeout is how long a server gets to take note of the end of its session.
	closeTimeout = 500 * time.Millisecond
)

// start connects, and learns what the server offers.
func (in *instance) start() error {
	ctx, cancel := context.WithTimeout(in.lifetime, in.config.StartTimeout)
	defer cancel()
	ctx, exchange := watched(ctx)
	var err error
	if in.definition.URL != "" {
		// Without the optional long-lived GET stream, which proxies stall and whose loss would end the session.
		transport := &sdk.StreamableClientTransport{Endpoint: in.definition.URL, HTTPClient: egress.HTTPClient(in), DisableStandaloneSSE: true, MaxRetries: 2, MaxEventSize: maxMessage}
		in.session, err = in.client().Connect(ctx, transport, nil)
	} else {
		err = in.startProcess(ctx)
	}
	if err == nil {
		err = in.learn(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return msg.New("mcp.start_timeout", "it did not answer within {time}", in.config.StartTimeout)
	}
	return exchange.explain(err)
}

// startProcess asks for the newest revision first. An older server may refuse
// that question, ignore it or end over it, and a newer one may just be slow to start.
func (in *instance) startProcess(ctx context.Context) error {
	var ignored atomic.Bool
	impatient := in.client()
	impatient.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "server/discover" {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, in.config.ProbeTimeout)
				defer cancel()
				defer func() { ignored.Store(ctx.Err() != nil) }()
			}
			return next(ctx, method, request)
		}
	})
	err := in.launch(ctx, impatient, "")
	switch {
	case err == nil || ctx.Err() != nil || in.process == nil:
		return err
	case ignored.Load():
		return in.launch(ctx, in.client(), "")
	}
	return in.launch(ctx, in.client(), lastWithHandshake)
}

func (in *instance) launch(ctx context.Context, client *sdk.Client, revision string) (err error) {
	if in.process, err = in.spawn(); err != nil {
		return err
	}
	// A process that does not read would hold a write for ever.
	defer context.AfterFunc(ctx, in.process.stop)()
	if in.session, err = client.Connect(ctx, in.process.transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}); err != nil {
		return in.process.explain(err)
	}
	return nil
}

// client offers the server nothing: no roots, no sampling and no elicitation.
func (in *instance) client() *sdk.Client {
	return sdk.NewClient(&sdk.Implementation{Name: "Ambit", Version: in.config.Version}, &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { nudge(in.stale) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { nudge(in.stale) },
	})
}

func (in *instance) disconnect() {
	if in.process != nil {
		in.process.stop()
	}
	if in.session != nil {
		done := make(chan struct{})
		go func() {
			defer close(done)
			in.session.Close()
		}()
		select {
		case <-done:
		case <-time.After(closeTimeout):
		}
	}
}
