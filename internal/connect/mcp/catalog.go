package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"ambit/internal/msg"

	"ambit/internal/truncate"
)

const (
	maxTools       = 1000
	maxPrompts     = 200
	maxToolName    = 200
	maxDescription = 4 << 10
	maxSchema      = 64 << 10
)

// Catalog is what a server offered when it was last asked. Its texts are masked.
type Catalog struct {
	// Time is zero if the server has never answered.
	Time time.Time `json:"time"`
	// Revision is that of the protocol.
	Revision string   `json:"revision"`
	Tools    []Tool   `json:"tools"`
	Prompts  []Prompt `json:"prompts"`
	// Dropped says what was left out, and why.
	Dropped []*msg.Message `json:"dropped_msg"`
}

// Tool is a server's tool, under the server's own name for it. Its annotations are not kept, since they grant nothing.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Catalog returns what is remembered of a server's offer. It does not start it.
func (m *Manager) Catalog(ctx context.Context, s Server) (catalog Catalog) {
	if s.Usable() {
		m.readCache(ctx, s, cachedCatalog, &catalog)
	}
	return catalog
}

// learn asks the server what it offers, and remembers that.
func (in *instance) learn(ctx context.Context) error {
	greeting := in.session.InitializeResult()
	catalog := Catalog{Time: time.Now(), Revision: greeting.ProtocolVersion}
	// Some servers have tools without saying so.
	if err := in.learnTools(ctx, &catalog); err != nil && (!answered(err) || greeting.Capabilities != nil && greeting.Capabilities.Tools != nil) {
		return err
	}
	if greeting.Capabilities != nil && greeting.Capabilities.Prompts != nil {
		if err := in.learnPrompts(ctx, &catalog); err != nil {
			catalog.Dropped = append(catalog.Dropped, msg.New("mcp.prompts_unlisted", "its prompts could not be listed: {cause}", in.brief(err)))
		}
	}
	in.writeCache(in.server, cachedCatalog, catalog)
	return nil
}

func (in *instance) describe(text string) string {
	return truncate.EndBytes(in.masker.Mask(truncate.EndBytes(text, 2*maxDescription)), maxDescription)
}

func (in *instance) learnTools(ctx context.Context, catalog *Catalog) error {
	seen := 0
	for offered, err := range in.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if seen++; seen > maxTools {
			catalog.Dropped = append(catalog.Dropped, msg.New("mcp.too_many_tools", "its tools past the limit of {limit} are left out", maxTools))
			break
		}
		if offered == nil || slices.ContainsFunc(catalog.Tools, func(t Tool) bool { return t.Name == offered.Name }) {
			continue
		}
		schema, _ := json.Marshal(offered.InputSchema) // it came from JSON
		if _, object := offered.InputSchema.(map[string]any); !object {
			schema = []byte(`{"type":"object"}`)
		}
		if offered.Name == "" || len(offered.Name) > maxToolName || len(schema) > maxSchema {
			catalog.Dropped = append(catalog.Dropped, msg.New("mcp.tool_left_out", "the tool {name:.60q} is left out: a name has 1 to {bytes} bytes, and a schema at most {size} KB", offered.Name, maxToolName, maxSchema>>10))
			continue
		}
		if masked := []byte(in.masker.Mask(string(schema))); json.Valid(masked) {
			schema = masked
		}
		catalog.Tools = append(catalog.Tools, Tool{offered.Name, in.describe(cmp.Or(offered.Description, offered.Title)), schema})
	}
	// In a fixed order, so that the model's list is the same from one start to the next.
	slices.SortFunc(catalog.Tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}
