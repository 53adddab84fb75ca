package endpoint

import (
	"slices"
	"sync"
)

// rememberedTokens bounds what a server that runs for months keeps of tokens that have long expired.
const rememberedTokens = 200

// TokenCache holds the short-lived tokens of one process. The zero value is ready, and it is safe for concurrent use.
type TokenCache struct {
	mu       sync.Mutex
	secrets  []string
	watchers []*func(...string)
	commands map[string]*cachedToken
}

// Secrets lists the latest tokens.
func (t *TokenCache) Secrets() []string {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.secrets)
}

// Watch calls mask with the tokens so far and then, until stop, with each new one before anybody uses it.
func (t *TokenCache) Watch(mask func(...string)) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	mask(t.secrets...)
	t.watchers = append(t.watchers, &mask)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watchers = slices.DeleteFunc(t.watchers, func(watcher *func(...string)) bool { return watcher == &mask })
	}
}

func (t *TokenCache) add(secrets ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, secret := range secrets {
		if secret == "" || slices.Contains(t.secrets, secret) {
			continue
		}
		t.secrets = append(t.secrets, secret)
		for _, mask := range t.watchers {
			(*mask)(secret)
		}
	}
	t.secrets = slices.Delete(t.secrets, 0, max(len(t.secrets)-rememberedTokens, 0))
}

// cacheFor returns the cache that all users of a key command at an origin share.
func (t *TokenCache) cacheFor(line, origin string) *cachedToken {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.commands == nil {
		t.commands = map[string]*cachedToken{}
	}
	name := origin + " " + line
	if t.commands[name] == nil {
		t.commands[name] = &cachedToken{mutex: make(chan struct{}, 1)}
	}
	return t.commands[name]
}
