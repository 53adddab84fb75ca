package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"ambit/internal/event"
	"ambit/internal/llm"
)

// SaveModelInfo keeps what a listing said about an endpoint's models. A size that it leaves out stays as it was.
// A provider that was saved with the size of an earlier listing follows the new one.
func (s *Store) SaveModelInfo(ctx context.Context, baseURL string, models []llm.ModelInfo) error {
	const follow = `UPDATE providers SET context_window = ?3 WHERE base_url = ?1 AND model = ?2 AND ?3 > 0 AND context_window > 0
		AND context_window = (SELECT tokens FROM context_windows WHERE base_url = ?1 AND model = ?2)`
	const keep = `INSERT INTO context_windows VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT
		DO UPDATE SET tokens = iif(?3 > 0, ?3, tokens), parameters = ?4, no_tools = ?5, server = ?6, facts = ?7`
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, m := range models {
			facts, err := json.Marshal(llm.ModelInfo{MaxOutput: max(m.MaxOutput, 0), Efforts: m.Efforts, ThinkingBudget: m.ThinkingBudget, Images: m.Images, Price: m.Price})
			if err != nil {
				return err
			}
			if m.ContextWindow <= 0 && m.Server == "" && string(facts) == "{}" {
				continue
			}
			if _, err := tx.ExecContext(ctx, follow, baseURL, m.ID, m.ContextWindow); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, keep, baseURL, m.ID, max(m.ContextWindow, 0), m.Parameters, m.NoTools, m.Server, string(facts)); err != nil {
				return err
			}
		}
		return nil
	})
}

// ListedModels names the models of which SaveModelInfo kept something.
func (s *Store) ListedModels(ctx context.Context, baseURL string) ([]string, error) {
	return query(ctx, s, scanOne[string], "SELECT model FROM context_windows WHERE base_url = ? ORDER BY model", baseURL)
}

// Model returns what SaveModelInfo kept of a model, which may be nothing.
func (s *Store) Model(ctx context.Context, baseURL, model string) (llm.ModelInfo, error) {
	return firstOrZero(query(ctx, s, func(rows *sql.Rows, m *llm.ModelInfo) error {
		var facts sql.RawBytes
		if err := rows.Scan(&m.ID, &m.ContextWindow, &m.Parameters, &m.NoTools, &m.Server, &facts); err != nil {
			return err
		}
		return json.Unmarshal(facts, m)
	}, "SELECT model, tokens, parameters, no_tools, server, facts FROM context_windows WHERE base_url = ? AND model = ?", baseURL, model))
}

// Price is what the user says that a model costs, in US dollars for a million tokens. Where Cached or CacheWrite is nil, Input holds.
type Price struct {
	Provider   string   `json:"provider"`
	Model      string   `json:"model"`
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	Cached     *float64 `json:"cached,omitempty"`
	CacheWrite *float64 `json:"cache_write,omitempty"`
}

// Rates returns the price's figures.
func (p Price) Rates() llm.Rates {
	return llm.Rates{Input: p.Input, Output: p.Output, Cached: p.Cached, CacheWrite: p.CacheWrite}
}

// Prices lists the prices that the user has set.
func (s *Store) Prices(ctx context.Context) ([]Price, error) {
	return query(ctx, s, func(rows *sql.Rows, p *Price) error {
		return rows.Scan(&p.Provider, &p.Model, &p.Input, &p.Output, &p.Cached, &p.CacheWrite)
	}, "SELECT provider, model, input, output, cached, cache_write FROM prices ORDER BY provider, model")
}

// SavePrice sets a model's price.
func (s *Store) SavePrice(ctx context.Context, p Price) error {
	return s.exec(ctx, "REPLACE INTO prices VALUES (?, ?, ?, ?, ?, ?)", p.Provider, p.Model, p.Input, p.Output, p.Cached, p.CacheWrite)
}

// RemovePrice forgets a model's price.
func (s *Store) RemovePrice(ctx context.Context, provider, model string) error {
	return s.execFound(ctx, "DELETE FROM prices WHERE provider = ? AND model = ?", provider, model)
}

// Spending is the tokens that went to one model.
type Spending struct {
	Provider, Model string
	BaseURL         string `json:"base_url"`
	Usage           llm.Usage
	// Requests holds the parts of Usage, since a request's size can choose its rates.
	Requests []llm.Usage `json:"-"`
}

// Spent totals a conversation's requests by model, in the order of first use.
func (s *Store) Spent(ctx context.Context, conversation string) ([]Spending, error) {
	// Only these fields of the events are decoded.
	type spendingEvent struct {
		Spending
		Agent string
		Reply *struct{ Usage llm.Usage }
	}
	steps, err := query(ctx, s, func(rows *sql.Rows, step *spendingEvent) error {
		var data sql.RawBytes
		if err := rows.Scan(&data); err != nil {
			return err
		}
		_ = json.Unmarshal(data, step) // a damaged record counts for nothing
		return nil
	}, "SELECT data FROM events WHERE conversation = ? AND type IN (?, ?, ?, ?, ?) ORDER BY seq", conversation,
		new(event.RunStarted).Type(), new(event.Reply).Type(), new(event.Compacted).Type(), new(event.Delegated).Type(), new(event.Retry).Type())
	var (
		totals []Spending
		ofRun  Spending
	)
	for _, step := range steps {
		current := ofRun
		if step.Reply != nil {
			step.Usage = step.Reply.Usage
		}
		if step.Agent != "" {
			current.Provider, current.Model = step.Provider, step.Model
		} else if step.Model != "" {
			ofRun = step.Spending
		}
		if step.Usage.Total() == 0 {
			continue
		}
		i := slices.IndexFunc(totals, func(total Spending) bool { return total.Provider == current.Provider && total.Model == current.Model })
		if i < 0 {
			i, totals = len(totals), append(totals, current)
		}
		totals[i].Usage = totals[i].Usage.Add(step.Usage)
		totals[i].Requests = append(totals[i].Requests, step.Usage)
	}
	return totals, err
}
