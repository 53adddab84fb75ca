package transfer

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ambit/internal/store"
)

// carried is the fate of what an export holds and an import adds.
const carried = ""

// inventory lists all that a data folder holds. What is not carried has its reason, and a line in docs/moving.md.
func inventory() map[string]string {
	const (
		secret  = "a secret, or of no use without one"
		undo    = "undo data"
		made    = "made again when it is needed"
		process = "about the processes or the folders of one machine"
		runs    = "where an automation stands on one machine"
	)
	return map[string]string{
		"table automations": carried, "table conversations": carried, "table events": carried, "table goal_entries": carried,
		"table goals": carried, "table grants": carried, "table mcp_servers": carried, "table messages": carried,
		"table prices": carried, "table providers": carried, "table rules": carried, "table settings": carried,
		"table switched_off": carried, "table trust": carried, "table worktree_recipes": carried,
		"table connections": secret, "table connection_notes": secret, "table passes": secret,
		"table context_windows": made, "table indexed": made, "table mcp_notes": made, "table words": made,
		"table automation_files": runs, "table automation_notices": runs, "table automation_payloads": runs,
		"table automation_runs": carried, "table automation_spending": runs,
		"table worktrees":      process,
		"table rule_resets":    "about conversations' own rules, which an import drops",
		"table trusted_hashes": "a preview could not show what a hash allows, so hooks are reviewed again",

		"setting general": carried, "setting language_servers": carried, "setting notices": carried, "setting roots": carried,
		"field Settings.DefaultProvider": carried, "field Settings.Language": carried, "field Settings.Notifications": carried,
		"field Settings.Search": carried, "field Settings.Theme": carried, "field Settings.WebOff": carried, "field Settings.Relay": secret,
		"field Settings.ProviderSearchOff": carried, "field Settings.SearchGateway": carried,
		"field LanguageServers.Off": carried, "field LanguageServers.Own": carried,
		"field NoticeChannels.Desktop": carried, "field NoticeChannels.WebhookHost": secret,
		"opt-out skill": carried, "opt-out hash": carried, "opt-out guard": "goes with the trust of a hook",

		"file changes": undo, "file kept": "long outputs, which are kept for a short time only",
		"file shown":     "copies of files that a conversation showed, which stay behind as the files themselves do",
		"file providers": secret, "file models": "downloaded again", "file models.tsv": made, "file pdf-engine": made,
		"file mcp": "the servers' own files, which may hold their secrets", "file sandbox": process, "file locks": process,
		"file scratch": "the files of a conversation, which stay behind as those of a workspace do; the export names each folder",
		"file run":     process, "file service.log": process, "file subagents": process, "file workbench.json": process,
	}
}

// inSource returns the first group of each match of a pattern in the program's files under internal/dir.
func inSource(t *testing.T, dir, pattern string) (found []string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	must(t, filepath.WalkDir(filepath.Join("..", dir), func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := os.ReadFile(name)
		for _, match := range expression.FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
		return err
	}))
	return found
}

// rowCounts returns the number of rows in each of Ambit's tables.
func rowCounts(t *testing.T, h Home) map[string]int {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(h.Library.Data, "*.db"))
	db, err := sql.Open("sqlite", files[0])
	must(t, err)
	defer db.Close()
	var names string
	must(t, db.QueryRowContext(t.Context(), `SELECT group_concat(name, ' ') FROM pragma_table_list
		WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'goose%'`).Scan(&names))
	counts := map[string]int{}
	for name := range strings.FieldsSeq(names) {
		var count int
		must(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+name).Scan(&count))
		counts[name] = count
	}
	return counts
}

func TestAllThatIsStoredIsCarriedOrDeclared(t *testing.T) {
	t.Parallel()
	stored := map[string]bool{}
	note := func(kind string, names ...string) {
		for _, name := range names {
			stored[kind+" "+name] = true
		}
	}
	for table := range rowCounts(t, newHome(t)) {
		note("table", table)
	}
	note("setting", inSource(t, "store", `(?:FROM settings WHERE name = '|INTO settings VALUES \('|updateSetting\([\w., ]+")(\w+)`)...)
	note("opt-out", inSource(t, "store", `OptOut = "(\w+)"`)...)
	for _, settings := range []any{store.Settings{}, store.LanguageServers{}, store.NoticeChannels{}} {
		for field := range reflect.TypeOf(settings).Fields() {
			note("field", reflect.TypeOf(settings).Name()+"."+field.Name)
		}
	}
	note("file", inSource(t, "", `Join\((?:a|app|rt\.app|s\.App|cl|m\.config)\.Home, "([\w.-]+)"`)...)
	note("file", inSource(t, "store", `Join\(s\.dir, "([\w.-]+)"`)...)
	for _, dir := range []string{"document", "server/instance", "proc/sandbox/base_config.go"} {
		note("file", inSource(t, dir, `Join\(home, "([\w.-]+)"`)...)
	}
	declared := inventory()
	for name := range stored {
		if _, known := declared[name]; !known {
			t.Errorf("the %s would be dropped in silence: export it, or say in inventory why it stays behind", name)
		}
	}
	for name := range declared {
		if !stored[name] {
			t.Errorf("the inventory has the %s, which is gone", name)
		}
	}
}

func TestEachCarriedTableArrivesWhole(t *testing.T) {
	t.Parallel()
	from, _ := fullHome(t)
	to := newHome(t)
	_, err := to.Import(t.Context(), strings.NewReader(exportOf(t, from)), ImportOptions{Permissions: true})
	must(t, err)
	arrived := rowCounts(t, to)
	for table, count := range rowCounts(t, from) {
		// The events include each machine's own audit trail.
		if fate, known := inventory()["table "+table]; known && fate == carried && (count == 0 || arrived[table] != count && table != "events") {
			t.Errorf("%s: %d of %d rows arrived; fullHome must fill it, and an import bring it", table, arrived[table], count)
		}
	}
}
