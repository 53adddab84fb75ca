package llama

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox"
)

// origin stands for whichever server is running, so that a model's replay data outlasts a restart.
const origin = "http://localhost"

// The pace of loading.
const (
	pollEvery   = 25 * time.Millisecond
	reportEvery = 20 * time.Second
	loadLimit   = 15 * time.Minute
)

var (
	errGone    = errors.New(program + " does not answer")
	errLoading = errors.New(program + " is loading")
)

// server is one run of llama-server.
type server struct {
	load    load
	address address
	key     string
	client  *egress.Client
	process *proc.Process
	// life ends when the process has.
	life context.Context
	// log may be read only after that.
	log tail
}

func (r *Runner) start(ctx context.Context, wanted load) (*server, error) {
	path, err := Find(r.config.Environ)
	if err != nil {
		return nil, err
	}
	s := &server{load: wanted, key: rand.Text()}
	if s.address, err = newAddress(r.config.Dir); err != nil {
		return nil, msg.New("device.no_socket", "cannot make a socket for {program}: {cause}", program, err)
	}
	cmd := r.command(ctx, path, s)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(path), &s.log, &s.log // it loads libraries from where it runs, so never from a workspace
	if s.process, err = sandbox.StartTied(r.life, cmd); err != nil {
		s.address.remove()
		return nil, msg.New("program.not_started", "cannot start {path}: {cause}", path, err)
	}
	s.client = egress.New(egress.Config{Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, s.address.network, s.address.name)
	}})
	var ended func()
	s.life, ended = context.WithCancel(context.Background())
	go func() {
		_, _ = s.process.Wait() // obituary asks again
		ended()
	}()
	return s, nil
}

func (s *server) stop() {
	s.client.Close()
	s.process.Stop()
	s.address.remove()
}

// Do sends a request with the key. Nothing leaves the machine, so it is not audited.
func (s *server) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+s.key)
	request.Close = true // the server drops a kept connection within seconds
	return s.client.For("model").Do(request)
}

// health returns nil, errLoading, errGone or the error of ctx.
func (s *server) health(ctx context.Context) error {
	if s.life.Err() != nil {
		return errGone
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, origin+"/health", nil)
	if err != nil {
		return err
	}
	response, err := s.Do(request)
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	} else if err != nil {
		return errGone
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		return errLoading
	}
	return nil
}

// await polls until the model is loaded, since the server has no other way to tell.
func (s *server) await(ctx context.Context, notify func(*msg.Message)) error {
	began, poll, report := time.Now(), time.Tick(pollEvery), time.Tick(reportEvery)
	for s.health(ctx) != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.life.Done():
			return s.exitError(msg.New("device.not_loaded", "could not load {name}. If memory ran out, lower --context-window or choose a smaller model; if the model is new, update llama.cpp", s.load.name))
		case <-report:
			if time.Since(began) > loadLimit {
				return s.exitError(msg.New("device.load_timeout", "did not load {name} within {time}. Choose a smaller model", s.load.name, loadLimit))
			}
			notify(msg.New("loading.still", "Still loading {name}, after {time}.", s.load.name, time.Since(began).Round(time.Second)))
		case <-poll:
		}
	}
	notify(msg.New("loading.done", "Loaded in {time}.", time.Since(began).Round(100*time.Millisecond)))
	return nil
}

// exitError ends the process if it has not ended, and says what happened with the end of its log.
func (s *server) exitError(what *msg.Message) *msg.Message {
	select {
	case <-s.life.Done():
	case <-time.After(proc.GracePeriod): // one that is dying gets to say why
	}
	s.process.Stop()
	exit, _ := s.process.Wait()
	how := fmt.Sprintf("exit status %d", exit.Code)
	if exit.Signal != "" {
		how = exit.Signal
	}
	return msg.New("device.server_ended", "{program} {what}. It ended with {how}, and its log with:\n{log}", program, what, how, strings.ReplaceAll(s.log.String(), s.key, "[key]"))
}

// tail keeps the end of a log.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	const limit = 2000
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(len(t.kept)-limit, 0):]
	return len(data), nil
}

func (t *tail) String() string {
	const lines = 12
	all := bytes.Split(bytes.TrimSpace(t.kept), []byte("\n"))
	return strings.ToValidUTF8(string(bytes.Join(all[max(len(all)-lines, 0):], []byte("\n"))), "")
}
