// Package catalog is the table of hosted models: limits, prices, reasoning levels and image support.
//
// A table is text that is searched in place, so looking a model up decodes one line and nothing
// is done at start. The first line is the table's time. Each other line has three fields, separated by tabs:
// the service and the model's plain name, its id, and its llm.ModelInfo as JSON.
//
// The built-in table is written by ./generate, from the sources credited in LICENSE.
package catalog

import (
	_ "embed"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"ambit/internal/llm"
)

//go:embed models.tsv
var builtIn string

// Catalog is the built-in table, under a refreshed one if there is one.
type Catalog struct {
	// tables has the newest first.
	tables []string
}

// Open returns the catalog with the refreshed table at path, unless that is missing, damaged or older than the built-in one.
func Open(path string) Catalog {
	content, _ := os.ReadFile(path) // the built-in table does without
	if refreshed := string(content); timeOf(refreshed).After(timeOf(builtIn)) {
		return Catalog{[]string{refreshed, builtIn}}
	}
	return Catalog{[]string{builtIn}}
}

// Time says how old the newest table is.
func (c Catalog) Time() time.Time { return timeOf(c.tables[0]) }

func timeOf(table string) time.Time {
	first, _, _ := strings.Cut(table, "\n")
	at, _ := time.Parse(time.RFC3339, first) // a damaged table is older than any
	return at
}

// Entry is what the table says of a model at an endpoint. Zero means unknown.
type Entry struct {
	llm.ModelInfo
	// HigherRateAbove is the prompt size above which the model's rates rise. It is known even where Price is not.
	HigherRateAbove int
}

// Lookup returns the entry for a model at a base URL.
//
// Where the service is unknown, or has no entry, the maker's is taken, with its list price. On this machine that
// holds only for closed models, which can only be behind a proxy, and without the price.
func (c Catalog) Lookup(baseURL, id string) Entry {
	service, local := serviceAt(baseURL)
	if local && llm.FamilyOf(id) == "" {
		return Entry{}
	}
	if info, ok := c.find(service, id); ok {
		return entry(info, llm.FromTable, true)
	}
	for _, maker := range makers() {
		if info, ok := c.find(maker, id); ok {
			// Every host of an open model sets a price of its own.
			return entry(info, llm.FromMaker, !local && llm.FamilyOf(id) != "")
		}
	}
	return Entry{}
}

// IDs lists the models of the service at a base URL, sorted.
func (c Catalog) IDs(baseURL string) (ids []string) {
	service, _ := serviceAt(baseURL)
	for _, table := range c.tables {
		for line := range strings.Lines(table) {
			if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 && strings.HasPrefix(line, service+" ") {
				ids = append(ids, fields[1])
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func entry(info llm.ModelInfo, source llm.Source, priced bool) Entry {
	found := Entry{ModelInfo: info, HigherRateAbove: info.Price.HigherRateAbove()}
	found.Source = source
	if priced && found.Price != nil {
		found.Price.Source = source
	} else {
		found.Price = nil
	}
	return found
}

// find returns a service's entry with that id, or else its shortest id with the same plain name.
func (c Catalog) find(service, id string) (llm.ModelInfo, bool) {
	if service == "" {
		return llm.ModelInfo{}, false
	}
	var nearestID, nearest string
	start := "\n" + key(service, id) + "\t"
	for _, table := range c.tables {
		for {
			var more bool
			if _, table, more = strings.Cut(table, start); !more {
				break
			}
			line, _, _ := strings.Cut(table, "\n")
			listed, facts, _ := strings.Cut(line, "\t")
			if nearestID != id && (listed == id || nearestID == "" || len(listed) < len(nearestID)) {
				nearestID, nearest = listed, facts
			}
		}
	}
	var info llm.ModelInfo
	if nearest == "" || json.Unmarshal([]byte(nearest), &info) != nil {
		return llm.ModelInfo{}, false
	}
	return info, true
}

func key(service, id string) string { return service + " " + plainName(id) }
