package command

import (
	"maps"
	"slices"
	"sync"
)

// stringSet is safe for concurrent use.
type stringSet struct {
	mu  sync.Mutex
	has map[string]bool
}

// first adds text, and reports whether it was new.
func (s *stringSet) first(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.has == nil {
		s.has = map[string]bool{}
	}
	isNew := !s.has[text]
	s.has[text] = true
	return isNew
}

func (s *stringSet) list() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.has))
}
