package workspace

import (
	"path"
	"strings"
)

// These patterns are in lower case, and apply to one name of a path.
const (
	cacheNames  = `__pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .hypothesis .gradle .turbo .nx .cache .vite .vite-temp .ds_store .eslintcache *.tsbuildinfo`
	reportNames = `*.log .coverage .coverage.* coverage coverage.out coverage.xml cover.out *.lcov lcov.info htmlcov .nyc_output junit*.xml test-results playwright-report`
)

// InCache reports whether a path with slashes is, or is in, what a development tool keeps as its cache.
func InCache(rel string) bool { return hasName(cacheNames, rel) }

// InReport reports whether a path with slashes is, or is in, what tests usually write: a log, or a report of results or coverage.
func InReport(rel string) bool { return hasName(reportNames, rel) }

func hasName(patterns, rel string) bool {
	for name := range strings.SplitSeq(strings.ToLower(rel), "/") {
		for pattern := range strings.FieldsSeq(patterns) {
			if matched, _ := path.Match(pattern, name); matched {
				return true
			}
		}
	}
	return false
}
