package command

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"ambit/internal/egress"
	"ambit/internal/tool"
)

// maxRefusedHosts is how many hosts a command may be refused before any other is refused without a question.
const maxRefusedHosts = 10

// hostGate decides which hosts one command reaches through its proxy. Each host goes through the gate once.
type hostGate struct {
	proxy *egress.Proxy
	// ask takes a connection through the gate.
	ask func(tool.HostAccess) bool
	// registries is first called at the first connection.
	registries func() []string
	// asking is held while the gate decides. Connections to hosts that are decided do not wait for it.
	asking sync.Mutex

	mutex sync.Mutex
	// decisions says by host whether it is allowed.
	decisions map[string]bool
	refused   int
	// registriesRefused says that one registry was refused, which answers for the others.
	registriesRefused bool
	ended             bool
	notes             []string
}

// proxied reports whether a command reaches the network by host. One that no call waits for has nobody to
// ask, and its connections would outlast what the conversation was when they were allowed.
func (r *Runner) proxied(in tool.Invocation, p plan) bool {
	return p.byHost && !p.network && !p.unsandboxed && !p.background && in.Ask != nil && r.config.HTTP != nil
}

// serveProxy starts the proxy of a command that has a port for one. The command's time stands still while the user is asked.
func (r *Runner) serveProxy(ctx context.Context, in tool.Invocation, e *execution) {
	port := e.process.Proxy
	if port == nil {
		return
	}
	g := &hostGate{
		registries: sync.OnceValue(func() []string { return registryHosts(r.config.Sandbox.Mirrors()) }),
		decisions:  map[string]bool{},
	}
	g.ask = func(connection tool.HostAccess) (allowed bool) {
		connection.Command = e.label
		e.pauses.During(func() { allowed = in.Ask(ctx, "Connect to "+connection.Host, tool.Effects{HostAccess: &connection}) })
		return allowed
	}
	g.proxy = r.config.HTTP.Proxy(port, egress.ProxyConfig{
		Purpose: "the command " + r.config.Masker.Mask(filepath.Base(e.path)), User: port.User, Password: port.Password, Admit: g.admit,
	})
	e.hosts = g
}

func (g *hostGate) admit(host string) (egress.Admission, error) {
	registry := slices.Contains(g.registries(), host)
	if !registry && egress.IsPrivateLiteral("http://"+host) {
		g.note(privateHostNote(host))
		return egress.Admission{}, fmt.Errorf("%s: %w", host, egress.ErrPrivate)
	}
	allowed, decided := g.decision(host, registry)
	if !decided {
		allowed = g.decide(host, registry)
	}
	if !allowed {
		return egress.Admission{}, errors.New("this command may not connect to " + host + " without the user's approval")
	}
	return egress.Admission{MayBePrivate: registry}, nil
}

func privateHostNote(host string) string {
	return host + " is not a public address, so the proxy refused it. If the user wants it reached, call again with network: true"
}

func (g *hostGate) decision(host string, registry bool) (allowed, decided bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.ended {
		return false, true
	}
	allowed, decided = g.decisions[host]
	return allowed, decided || registry && g.registriesRefused || g.refused >= maxRefusedHosts
}

func (g *hostGate) decide(host string, registry bool) bool {
	g.asking.Lock()
	defer g.asking.Unlock()
	if allowed, decided := g.decision(host, registry); decided {
		return allowed
	}
	connection := tool.HostAccess{Host: host}
	if registry {
		connection.Registries = g.registries()
	}
	allowed := g.ask(connection)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.decisions[host] = allowed
	if !allowed {
		g.refused++
		g.registriesRefused = g.registriesRefused || registry
	}
	if allowed && g.ended {
		g.notes = append(g.notes, "the command ended before the user allowed "+host+". If it needed that, run it again")
	}
	return allowed && !g.ended
}

func (g *hostGate) note(text string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !slices.Contains(g.notes, text) && len(g.notes) < maxRefusedHosts {
		g.notes = append(g.notes, text)
	}
}

// commandEnded refuses all further connections. A question that waits stays: the user may be away
// for longer than a program's own patience, and the model should not go on as if they had said no.
func (g *hostGate) commandEnded() {
	if g == nil {
		return
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.ended = true
}

// networkUse is what a command did through its proxy.
type networkUse struct {
	// outside says that it heard from a host which is no registry.
	outside bool
	// notes are for the model.
	notes []string
}

// close waits for any question, and ends the proxy.
func (g *hostGate) close() (use networkUse) {
	if g == nil {
		return use
	}
	for _, host := range g.proxy.Close() {
		use.outside = use.outside || host.Answered && !slices.Contains(g.registries(), host.Host)
		if host.Failure.Holds(egress.ErrPrivate) {
			g.note(privateHostNote(host.Host))
		} else if host.Failure != nil {
			g.note(host.Host + ": " + host.Failure.Text)
		}
	}
	for _, note := range g.notes {
		use.notes = append(use.notes, "Network: "+note)
	}
	return use
}

// tried reports, after close, whether the command asked the proxy for any host.
func (g *hostGate) tried() bool { return len(g.decisions)+len(g.notes) > 0 }
