package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/workspace"
)

const (
	// File is where a workspace declares its servers.
	File = ".mcp.json"
	// maxServers bounds the user's own servers, and those of a workspace.
	maxServers = 50
)

// declared lists the servers of a workspace's File. What cannot be used is listed as Invalid.
func (m *Manager) declared(ctx context.Context, dir string, own []Server) ([]Server, error) {
	entries, err := m.readEntries(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return []Server{{Name: File, Owner: dir, Status: failing(Invalid, err)}}, nil
	}
	trusted, err := m.config.Store.TrustedHashes(ctx, dir)
	var servers []Server
	for _, written := range slices.Sorted(maps.Keys(entries)) {
		s := Server{Name: usableName(written), Owner: dir}
		var problem error
		if s.whole, problem = parseEntry(entries[written]); problem == nil {
			problem = checkName(s.Name)
		}
		if slices.ContainsFunc(slices.Concat(own, servers), func(other Server) bool { return other.Name == s.Name }) {
			problem = msg.New("mcp.name_twice", "another server has that name; rename one of them")
		}
		s.Definition, s.Hash = s.whole.reviewed(), extension.Hash("mcp", s.Name, s.whole)
		switch {
		case problem != nil:
			s.Status = failing(Invalid, problem)
		case s.whole.Disabled:
			s.State = Disabled
		case !slices.Contains(trusted, s.Hash):
			s.State = Untrusted
		}
		servers = append(servers, s)
	}
	return servers, err
}

func (m *Manager) readEntries(dir string) (map[string]json.RawMessage, error) {
	folder, err := workspace.Open(dir)
	if err != nil {
		return nil, fs.ErrNotExist // a folder that is gone declares nothing
	}
	defer folder.Close()
	library := extension.Library{Config: extension.Config{Workspace: folder, Data: m.config.Home}}
	plain, err := library.ReadJSON(extension.File{Scope: extension.ScopeWorkspace, Path: File}, extension.MaxFile)
	if plain == nil {
		return nil, err
	}
	var file struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if json.Unmarshal(plain, &file) != nil || file.Servers == nil {
		return nil, msg.New("mcp.file_shape", `it must be shaped {"mcpServers": {"NAME": {…}}}`)
	}
	if len(file.Servers) > maxServers {
		return nil, msg.New("mcp.file_too_many", "it is over the limit of {limit} servers", maxServers)
	}
	return file.Servers, nil
}

// scalar is text that may have been written as a number, true or false.
type scalar string

func (s *scalar) UnmarshalJSON(written []byte) error {
	if strings.ContainsRune(`"{[n`, rune(written[0])) {
		return json.Unmarshal(written, (*string)(s))
	}
	*s = scalar(written)
	return nil
}

// parseEntry ignores fields that are meant for other programs.
func parseEntry(written json.RawMessage) (Definition, error) {
	var entry struct {
		Definition
		Type string            `json:"type"`
		Args []scalar          `json:"args"`
		Env  map[string]scalar `json:"env"`
	}
	if err := json.Unmarshal(written, &entry); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return Definition{}, msg.New("mcp.field_type", "its {field} cannot be a JSON {type}", strings.TrimPrefix(wrong.Field, "Definition."), wrong.Value)
		}
		return Definition{}, msg.New("mcp.not_object", `it must be an object with a "command" or a "url"`)
	}
	d := entry.Definition
	for _, argument := range entry.Args {
		d.Args = append(d.Args, string(argument))
	}
	d.Env = map[string]string{}
	for name, value := range entry.Env {
		d.Env[name] = string(value)
	}
	d.Command, d.URL = strings.TrimSpace(d.Command), strings.TrimSpace(d.URL)
	switch kind := strings.ToLower(strings.TrimSpace(entry.Type)); {
	case kind == "sse":
		return d, msg.New("mcp.sse", `the deprecated transport "sse" is not supported; use "http" with the server's streamable HTTP address, which often ends in /mcp`)
	case kind != "" && kind != "stdio" && !strings.HasSuffix(kind, "http"):
		return d, msg.New("mcp.type", `its type is {type:.20q}; use "stdio" or "http"`, entry.Type)
	}
	return d, d.check()
}
