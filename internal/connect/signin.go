package connect

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"ambit/internal/msg"
	"ambit/internal/oauth"
	"ambit/internal/store"
	"ambit/internal/vault"
)

const signInTimeout = 15 * time.Minute

// Choice is what the user says to connect a service.
type Choice struct {
	// Method is the service's best if empty.
	Method string
	// Values that are left out stay as they were, so that signing in again needs none.
	Values   Values
	ReadOnly bool
	// Opener is the origin of the page that opens a relay's sign-in, if a page does.
	Opener string
	// Discard agrees to lose the saved key, for another or for none.
	Discard bool
}

// SignIn is an attempt to connect.
type SignIn struct {
	Flow Flow
	// URL is the page to open, if any, and Code what to type there.
	URL, Code string

	// paste takes what the browser ended with, where it may not reach this process.
	paste  func(string) error
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Outcome says whether the sign-in has ended, and how.
func (s *SignIn) Outcome() (ended bool, _ error) {
	select {
	case <-s.done:
		return true, s.err
	default:
		return false, nil
	}
}

// Wait blocks until the sign-in has ended, and the connection is saved.
func (s *SignIn) Wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Paste takes the address at which the browser ended, or a relay's sealed answer.
// If that is not this sign-in's, it goes on waiting.
func (s *SignIn) Paste(text string) error {
	if s.paste == nil {
		return msg.New("connect.nothing_to_paste", "this sign-in takes nothing pasted").Wrapping(ErrInvalid)
	} else if err := s.paste(text); err != nil {
		return msg.Mark(err, ErrInvalid)
	}
	return nil
}

// SigningIn returns the service's latest sign-in, or nil.
func (m *Manager) SigningIn(name string) *SignIn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.signIns[name]
}

// signingIn names the connections that have a sign-in which is under way, or has failed.
func (m *Manager) signingIn() (names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, signIn := range m.signIns {
		if signIn == nil {
			continue
		} else if ended, err := signIn.Outcome(); !ended || err != nil {
			names = append(names, name)
		}
	}
	return names
}

// CancelSignIn gives up the service's sign-in, and forgets how it ended.
func (m *Manager) CancelSignIn(name string) { m.replaceSignIn(name, nil) }

func (m *Manager) replaceSignIn(name string, next *SignIn) {
	m.mu.Lock()
	earlier := m.signIns[name]
	m.signIns[name] = next
	m.mu.Unlock()
	if earlier != nil {
		earlier.cancel()
		<-earlier.done
	}
}

// attempt is a connection in the making.
type attempt struct {
	*Manager
	service Service
	method  Method
	choice  Choice
	values  Values
	// earlier is the revision of the connection that it set out to replace.
	earlier string
}

// Connect begins a sign-in, in place of any under way. It returns once there is a page
// for the user to open or, if the method needs none, once the connection is saved.
// An earlier connection stays as it is until the new one has been tested.
func (m *Manager) Connect(ctx context.Context, service Service, choice Choice) (*SignIn, error) {
	a, err := m.prepare(ctx, service, choice)
	if err != nil {
		return nil, err
	}
	m.CancelSignIn(service.Name)
	for _, name := range m.signingIn() {
		if (Service{Name: name}).Kind() == service.Kind() { // it may hold a fixed port
			m.CancelSignIn(name)
		}
	}
	life, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), signInTimeout, msg.New("connect.sign_in_timeout", "it was not completed within 15 minutes"))
	signIn, shown := &SignIn{Flow: a.method.Flow, cancel: cancel, done: make(chan struct{})}, make(chan struct{})
	go func() {
		defer m.config.Changed()
		defer close(signIn.done)
		defer cancel()
		grant, err := a.authorize(life, signIn, func() { close(shown) })
		if err == nil {
			err = a.save(life, grant)
		}
		signIn.err = err
	}()
	select {
	case <-shown:
		m.replaceSignIn(service.Name, signIn)
		return signIn, nil
	case <-ctx.Done():
		cancel()
	case <-signIn.done:
	}
	<-signIn.done
	return signIn, signIn.err
}

func (m *Manager) prepare(ctx context.Context, service Service, choice Choice) (*attempt, error) {
	earlier, err := m.Saved(ctx, service)
	if err != nil && !errors.Is(err, ErrNotConnected) {
		return nil, err
	}
	if earlier.OnlyCopy && !choice.Discard {
		return nil, service.OnlyCopyError()
	}
	a := &attempt{Manager: m, service: service, choice: choice, values: Values{}, earlier: earlier.Revision}
	if a.method, err = m.Method(ctx, service, choice.Method); err != nil {
		return nil, err
	}
	before, err := m.secrets(ctx, service, earlier)
	if err != nil && !errors.Is(err, vault.ErrNotFound) { // going on would drop the optional ones
		return nil, err
	}
	for _, field := range service.FieldsOf(a.method) {
		a.values[field.Name] = cmp.Or(before[field.Name], earlier.Settings[field.Name])
	}
	if err := service.mergeValues(a.method, a.values, choice.Values, true); err != nil {
		return nil, err
	}
	if key := service.keyField(); before[key] != "" && before[key] != a.values[key] && !choice.Discard {
		return nil, msg.New("connect.would_lose_key", "connecting again would delete Ambit's key to {account}, and the funds stay at that address. "+
			"If you have a copy of the key, agree with --discard (discard in the API)", earlier.Account.Name).Wrapping(ErrInvalid)
	}
	if secret := a.values[FieldClientSecret]; secret != "" && tidy(choice.Values[FieldClientSecret]) == "" && origin(service, a.values) != origin(service, earlier.Settings) {
		return nil, msg.New("connect.secret_other_host", "the saved client secret is for another host, so give the one for this host").Wrapping(ErrInvalid)
	}
	if a.values[FieldPassword] != "" && tidy(choice.Values[FieldPassword]) == "" && origin(service, a.values) != origin(service, earlier.Settings) {
		return nil, msg.New("connect.password_other_host", "the saved password is for another server, so give the one for this server").Wrapping(ErrInvalid)
	}
	if a.method.Flow == Manual {
		return a, nil
	}
	// So that the user does not sign in for nothing.
	return a, m.config.Vault.Probe(ctx)
}

// Method returns the service's method of that name, or its best if the name is empty.
func (m *Manager) Method(ctx context.Context, service Service, name string) (Method, error) {
	var names []string
	for _, method := range m.Methods(ctx, service) {
		if name == "" || strings.EqualFold(method.Name, strings.TrimSpace(name)) {
			return method, nil
		}
		names = append(names, method.Name)
	}
	return Method{}, msg.New("connect.unknown_method", "{service} has no method {name:.40q}; it has {names}", service.Title, name, names).Wrapping(ErrInvalid)
}

// save tests the credentials, and keeps them if they work.
func (a *attempt) save(ctx context.Context, grant oauth.Grant) (err error) {
	c := store.Connection{Name: a.service.Name, Method: a.method.Name, ReadOnly: a.choice.ReadOnly || a.method.ReadOnly, OnlyCopy: a.method.GeneratedSecret != ""}
	secrets := a.service.split(a.method, a.values, &c)
	if c.Account, err = a.service.Account(ctx, a.candidate(a.service, c, secrets, &grant)); errors.Is(err, oauth.ErrSignIn) {
		return msg.New("connect.token_refused", "{service} does not accept the token. Check that it was copied whole, and has not expired or been revoked", a.service.Title).Wrapping(ErrInvalid)
	} else if err != nil {
		return err
	}
	others, err := a.connected(ctx, a.service)
	if err != nil {
		return err
	}
	for _, other := range others {
		// Removing either would revoke the token of both, and a browser readily signs in to the account that it has.
		if other.Name != c.Name && other.Account.ID == c.Account.ID {
			return msg.New("connect.same_account", "{account} is already connected as {name}. Sign in with the other account", c.Account.Name, other.Name).Wrapping(ErrInvalid)
		}
	}
	if scope, _ := grant.Token.Extra("scope").(string); c.Account.Scopes == nil && scope != "" {
		c.Account.Scopes = Scopes(scope)
	}
	return a.withLock(ctx, a.service, func(ctx context.Context, now store.Connection) error {
		if now.OnlyCopy && now.Revision != a.earlier { // nobody has agreed to lose this one
			return a.service.OnlyCopyError()
		}
		return a.keep(ctx, c, secrets, grant)
	})
}

func (a *attempt) keep(ctx context.Context, c store.Connection, secrets Values, grant oauth.Grant) (err error) {
	if grants := a.grantStore(a.service, c, a.config.HTTP); grant.Token.AccessToken == "" {
		err = grants.Forget(ctx)
	} else {
		err = grants.Save(ctx, grant)
	}
	if err == nil {
		err = a.saveSecrets(ctx, a.service, secrets)
	}
	if err != nil {
		return err
	}
	return a.config.Store.SaveConnection(ctx, c, "connected as "+c.Account.Name)
}
