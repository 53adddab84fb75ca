package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/redact"
	"ambit/internal/truncate"
)

const (
	// idleLife is how long an unused server is kept.
	idleLife = 30 * time.Minute
	// maxMessage bounds one message from a server.
	maxMessage = 16 << 20
	maxError   = 600
)

// instanceKey is what one running server serves. A process serves one workspace, since it runs in it.
type instanceKey struct{ workspace, name string }

func (s Server) instanceKey() instanceKey {
	if s.Owner == "" && !s.FromEditor && s.Definition.URL != "" {
		return instanceKey{"", s.Name}
	}
	return instanceKey{s.workspace, s.Name}
}

// instance is one start of a server, and its connection for as long as that lasts.
type instance struct {
	*Manager
	server Server
	// definition has its secrets and variables filled in.
	definition Definition
	// recorder is nil unless the server can change the workspace.
	recorder *recorder
	coverage coverage
	// alive until lifetime ends.
	lifetime context.Context
	finish   context.CancelFunc
	// ready is closed once session or failure is set, and gone once all is cleaned up.
	ready, gone chan struct{}
	session     *sdk.ClientSession
	process     *process
	failure     error
	failedAt    time.Time
	// stale tells of a change in what the server offers, and used of a call.
	stale, used chan struct{}
	calls       atomic.Int32
	// sessionLost says that the session is lost, so that it gets no more calls.
	sessionLost atomic.Bool

	secretsMu sync.Mutex
	secrets   []string
	masker    *redact.Masker
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (in *instance) started() bool { return closed(in.ready) }

func (in *instance) alive() bool { return in.lifetime.Err() == nil && !in.sessionLost.Load() }

func (in *instance) addSecrets(secrets ...string) {
	in.masker.Add(secrets...)
	in.secretsMu.Lock()
	defer in.secretsMu.Unlock()
	for _, secret := range secrets {
		if !slices.Contains(in.secrets, secret) {
			in.secrets = append(in.secrets, secret)
		}
	}
}

// shareSecrets teaches a conversation's masker the server's secrets.
func (in *instance) shareSecrets(masker *redact.Masker) {
	in.secretsMu.Lock()
	defer in.secretsMu.Unlock()
	masker.Add(in.secrets...)
}

// prepare returns an instance that is yet to be started. It may wait for the vault's passphrase.
func (m *Manager) prepare(ctx context.Context, s Server) (*instance, error) {
	if err := s.unusable(); err != nil {
		return nil, err
	}
	in := &instance{
		Manager: m, server: s, masker: redact.New(nil),
		ready: make(chan struct{}), gone: make(chan struct{}), stale: make(chan struct{}, 1), used: make(chan struct{}, 1),
	}
	definition, secrets, err := m.resolve(ctx, s)
	in.definition = definition
	if in.coverage = m.coverageOf(ctx, s, definition); in.coverage != notNeeded {
		in.recorder = m.recorderOf(s)
	}
	in.addSecrets(slices.Concat(secrets, m.config.Secrets)...)
	if err == nil && definition.URL != "" {
		if _, err = in.grantStore().Load(ctx); errors.Is(err, oauth.ErrSignIn) {
			err = nil
		}
	}
	if err != nil && ctx.Err() == nil {
		err = in.fail(err)
	}
	return in, err
}

// begin returns the server's instance, which it starts unless one is alive or failed less than pause ago.
func (m *Manager) begin(ctx context.Context, s Server, pause time.Duration) (*instance, error) {
	current := func() *instance {
		in := m.instances[s.instanceKey()]
		if in != nil && s.Usable() && in.server.Version() == s.Version() && (in.alive() || in.started() && time.Since(in.failedAt) < pause) {
			return in
		}
		return nil
	}
	m.mu.Lock()
	in := current()
	m.mu.Unlock()
	if in != nil {
		return in, nil
	}
	in, err := m.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if other := current(); other != nil || m.life.Err() != nil {
		return other, m.life.Err()
	}
	if old := m.instances[s.instanceKey()]; old != nil && !old.sessionLost.Load() {
		old.finish()
	}
	in.lifetime, in.finish = context.WithCancel(m.life)
	m.instances[s.instanceKey()] = in
	m.work.Go(in.live)
	return in, nil
}

// connected is begin that waits for the start. If ctx ends first, the start goes on.
func (m *Manager) connected(ctx context.Context, s Server) (*instance, error) {
	in, err := m.begin(ctx, s, 0)
	if err != nil {
		return nil, err
	}
	select {
	case <-in.ready:
		return in, in.failure
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// stopWhere ends the instances for which should holds, and returns them.
func (m *Manager) stopWhere(should func(*instance) bool) (ended []*instance) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for at, in := range m.instances {
		if should(in) {
			in.finish()
			delete(m.instances, at)
			ended = append(ended, in)
		}
	}
	return ended
}

// stop ends a server wherever it runs, and waits for that.
func (m *Manager) stop(s Server) {
	for _, in := range m.stopWhere(func(in *instance) bool { return in.server.id() == s.id() }) {
		<-in.gone
	}
}

// Test starts a server anew and learns what it offers.
func (m *Manager) Test(ctx context.Context, s Server) error {
	for _, in := range m.stopWhere(func(in *instance) bool {
		return in.server.instanceKey() == s.instanceKey() && in.started() && in.calls.Load() == 0
	}) {
		<-in.gone
	}
	_, err := m.connected(ctx, s)
	return err
}

func (in *instance) live() {
	defer close(in.gone)
	defer in.config.Changed()
	if in.recorder != nil {
		defer in.recorder.release()
	}
	defer in.disconnect()
	in.config.Changed()
	if err := in.start(); err != nil {
		if in.failure = msg.New("mcp.stopped_starting", "the MCP server {name} was stopped while it started", in.server.Name).Wrapping(ErrFailed); in.lifetime.Err() == nil {
			in.failure, in.failedAt = in.fail(err), time.Now()
		}
		in.finish()
		close(in.ready)
		return
	}
	in.writeCache(in.server, cachedFailure, Status{State: Idle})
	close(in.ready)
	in.config.Changed()
	in.keepRefreshed()
}

// keepRefreshed keeps the catalog fresh until the server ends, is stopped or has long been unused.
func (in *instance) keepRefreshed() {
	defer in.finish()
	lost := make(chan error, 1)
	go func() { lost <- in.session.Wait() }()
	for {
		select {
		case <-in.stale:
			ctx, cancel := context.WithTimeout(in.lifetime, in.config.StartTimeout)
			if in.learn(ctx) == nil {
				in.config.Changed()
			}
			cancel()
		case <-in.used:
			if in.sessionLost.Load() && in.calls.Load() == 0 {
				return
			}
		case <-time.After(idleLife):
			if in.calls.Load() == 0 {
				return
			}
		case err := <-lost:
			if in.sessionLost.Store(true); in.process != nil && in.lifetime.Err() == nil {
				_ = in.fail(in.process.explain(err)) // there is only the status to tell
			}
			return
		case <-in.lifetime.Done():
			return
		}
	}
}

// fail puts a failure in the server's status, and returns it in a form fit for a user or a model.
func (in *instance) fail(err error) error {
	status := failing(Failed, in.brief(err))
	if errors.Is(err, oauth.ErrSignIn) {
		status = failing(NeedsSignIn, msg.New("mcp.needs_sign_in", "it needs a sign-in, on the Connections page or with: ambit mcp login {name}", in.server.Name))
	} else if in.process != nil {
		status.Stderr = in.process.printed()
	}
	in.setStatus(in.server, status)
	return msg.New("mcp.failed", "the MCP server {name} failed: {cause}", in.server.Name, status.Reason()).Wrapping(errors.Join(ErrFailed, err))
}

// brief is an error's text without secrets, on one short line.
func (in *instance) brief(err error) *msg.Message {
	return msg.Of(err).Map(func(text string) string {
		return truncate.End(strings.Join(strings.Fields(in.masker.Mask(truncate.End(text, 16*maxError))), " "), maxError)
	})
}
