package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"ambit/internal/llm"
	"ambit/internal/msg"
)

// largestWindow is far above any real limit.
const largestWindow = 1 << 30

// Table is a table in the making: the models of each service, by id.
type Table map[string]map[string]llm.ModelInfo

// Encode writes a table as of a time. It refuses an id or a figure that cannot be real.
func (t Table) Encode(at time.Time) ([]byte, error) {
	var lines []string
	for service, models := range t {
		for id, info := range models {
			if err := check(id, info); err != nil {
				return nil, msg.New("catalog.bad_model", "{service}'s model {id:q} {cause}", service, id, err)
			}
			facts, err := json.Marshal(info)
			if err != nil {
				return nil, err
			}
			lines = append(lines, fmt.Sprintf("%s\t%s\t%s\n", key(service, id), id, facts))
		}
	}
	slices.Sort(lines)
	return []byte(at.UTC().Format(time.RFC3339) + "\n" + strings.Join(lines, "")), nil
}

func check(id string, info llm.ModelInfo) error {
	switch {
	case id == "" || strings.ContainsFunc(id, unicode.IsControl):
		return msg.New("catalog.no_id", "has no usable id")
	case info.ContextWindow <= 0 || info.MaxOutput < 0 || max(info.ContextWindow, info.MaxOutput) > largestWindow:
		return msg.New("catalog.bad_limits", "has a window of {window} and an output limit of {output} tokens", info.ContextWindow, info.MaxOutput)
	case info.Price != nil && !info.Price.Plausible():
		return msg.New("catalog.bad_price", "has a price that cannot be real")
	}
	return nil
}

// KnownPrice returns a model's price, or nil where a source gives zeros because it has none.
func KnownPrice(id string, price llm.Price) *llm.Price {
	if price.Input == 0 && price.Output == 0 && !strings.HasSuffix(id, ":free") {
		return nil
	}
	return &price
}
