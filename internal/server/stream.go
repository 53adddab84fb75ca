package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"ambit/internal/event"
	"ambit/internal/server/api"
	"ambit/internal/server/guard"
)

// heartbeat keeps proxies from closing a quiet stream, and finds out whether its reader and its token are still there.
const heartbeat = 20 * time.Second

func (s *Server) streamEvents(_ context.Context, in *api.Stream) (download, error) {
	after := in.After
	if in.LastEventID >= 0 {
		after = in.LastEventID
	}
	return download{mediaType: "text/event-stream", write: func(ctx context.Context, w io.Writer) error {
		return s.stream(ctx, w, after)
	}}, nil
}

// stream ends without an error when its subscription does: the reader then resumes from its last number.
func (s *Server) stream(ctx context.Context, w io.Writer, after int64) error {
	return s.withHeartbeat(ctx, w, func(ctx context.Context, send func([]byte) error) error {
		for e, ended := range s.App.Subscribe(ctx, after) {
			if ended != nil {
				break
			}
			if _, over := e.Data.(*event.RunFinished); over {
				s.noteActivity()
			}
			frame, err := frameOf(e)
			if err == nil {
				err = send(frame)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withHeartbeat lets write send frames, with a context that ends when the reader or its token has gone.
func (s *Server) withHeartbeat(ctx context.Context, w io.Writer, write func(ctx context.Context, send func([]byte) error) error) error {
	var (
		mutex   sync.Mutex
		beating sync.WaitGroup
	)
	send := func(frame []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		_, err := w.Write(frame)
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer beating.Wait()
	defer cancel()
	beating.Go(func() {
		defer cancel()
		s.beat(ctx, send)
	})
	return write(ctx, send)
}

func (s *Server) beat(ctx context.Context, send func([]byte) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(heartbeat):
			if s.Tokens.Check(ctx, guard.Token(ctx)) != nil || send([]byte(":\n\n")) != nil {
				return
			}
		}
	}
}

func frameOf(e event.Event) (frame []byte, _ error) {
	data, err := json.Marshal(e)
	if e.Seq > 0 {
		frame = fmt.Appendf(frame, "id: %d\n", e.Seq)
	}
	return fmt.Appendf(frame, "data: %s\n\n", data), err
}
