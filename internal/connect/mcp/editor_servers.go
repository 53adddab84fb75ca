package mcp

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"ambit/internal/extension"
)

// SetEditorServers adds an editor's servers to those of a workspace, while that is trusted, in place of any
// that it supplied before. Neither they nor their secrets are stored.
func (m *Manager) SetEditorServers(workspace string, definitions map[string]Definition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.editorServers[workspace] = definitions
}

func (m *Manager) editorServersOf(workspace string, others []Server) (servers []Server) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, written := range slices.Sorted(maps.Keys(m.editorServers[workspace])) {
		s := Server{Name: usableName(written), FromEditor: true, whole: m.editorServers[workspace][written]}
		s.Definition, s.Hash = s.whole.shown(func(string, string) bool { return true }), extension.Hash("lent mcp", s.Name, s.whole)
		problem := cmp.Or(checkName(s.Name), s.whole.check())
		if slices.ContainsFunc(slices.Concat(others, servers), func(other Server) bool { return other.Name == s.Name }) {
			problem = errors.New("another server has that name")
		} else if len(servers) >= maxServers {
			problem = errors.New("there are too many")
		}
		if problem != nil {
			s.Status = failing(Invalid, problem)
		}
		servers = append(servers, s)
	}
	return servers
}
