package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ambit/internal/redact"
	"ambit/internal/tool"
	"ambit/internal/truncate"
)

const (
	// maxEntries is how many console messages are held, and maxNews how many of each kind one result reports unasked.
	maxEntries = 200
	maxNews    = 10
	// maxMasked is how much of a message is searched for secrets, before it is cut to maxLogged characters.
	maxMasked = 16 << 10
	maxLogged = 600
)

// pageLog holds what pages have logged and done besides showing content. All its text is masked.
type pageLog struct {
	masker *redact.Masker

	mutex   sync.Mutex
	entries []entry
	notes   []string
	// blockedHosts were asked for in vain, and left has the URLs at which that kept a tab from opening a page.
	blockedHosts, left []string
}

type entry struct {
	text  string
	count int
	// unreported is set for a problem that no result has named.
	problem, unreported bool
}

func (e entry) String() string {
	if e.count > 1 {
		return fmt.Sprintf("%s (%d times)", e.text, e.count)
	}
	return e.text
}

// remoteObject is a value in a page.
type remoteObject struct {
	Type, Subtype, Description, ObjectID string
	Value                                json.RawMessage
	Preview                              struct {
		Properties []struct{ Name, Value string }
	}
}

func (o remoteObject) String() string {
	var text string
	if o.Type == "string" && json.Unmarshal(o.Value, &text) == nil {
		return text
	}
	if len(o.Preview.Properties) == 0 || o.Subtype != "" && o.Subtype != "array" {
		return cmp.Or(o.Description, string(o.Value), o.Type)
	}
	var members []string
	for _, property := range o.Preview.Properties {
		members = append(members, property.Name+": "+property.Value)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// consoleText joins the arguments of a console call. Like a browser, it puts them in place of %s and its kind in the first.
func consoleText(arguments []remoteObject) string {
	if len(arguments) == 0 {
		return ""
	}
	format, rest := arguments[0].String(), arguments[1:]
	var text strings.Builder
	for i := 0; i < len(format); i++ {
		if len(rest) == 0 || format[i] != '%' || i+1 == len(format) || !strings.ContainsRune("sdifoOc", rune(format[i+1])) {
			text.WriteByte(format[i])
			continue
		}
		i++
		if format[i] != 'c' { // that one takes a style
			text.WriteString(rest[0].String())
		}
		rest = rest[1:]
	}
	for _, argument := range rest {
		text.WriteString(" " + argument.String())
	}
	return text.String()
}

type exception struct {
	Text      string
	Exception remoteObject
}

func (l *pageLog) consoleEvent(method string, p eventParams) {
	switch method {
	case "Runtime.consoleAPICalled":
		l.add(p.Type == "error" || p.Type == "assert", p.Type+": "+consoleText(p.Args))
	case "Runtime.exceptionThrown":
		l.add(true, "uncaught: "+cmp.Or(p.ExceptionDetails.Exception.String(), p.ExceptionDetails.Text))
	case "Log.entryAdded":
		if p.Entry.Source != "network" && p.Entry.Level != "verbose" { // requests are followed by themselves
			l.add(p.Entry.Level == "error", p.Entry.Level+": "+p.Entry.Text)
		}
	}
}

func (l *pageLog) clean(text string) string {
	return truncate.End(l.masker.Mask(truncate.Head(text, maxMasked)), maxLogged)
}

func (l *pageLog) add(problem bool, text string) {
	text = l.clean(text)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.entries) - 1; last >= 0 && l.entries[last].text == text {
		l.entries[last].count++
		l.entries[last].unreported = problem
		return
	}
	if len(l.entries) == maxEntries { // ordinary messages go first
		oldest := max(slices.IndexFunc(l.entries, func(e entry) bool { return !e.problem }), 0)
		l.entries = slices.Delete(l.entries, oldest, oldest+1)
	}
	l.entries = append(l.entries, entry{text: text, count: 1, problem: problem, unreported: problem})
}

// note tells the model something with the next result.
func (l *pageLog) note(text string) {
	text = l.clean(text)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.notes = addFew(l.notes, text)
}

func (l *pageLog) blocked(host string, r request) {
	host, address := l.clean(host), l.clean(r.url)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r.leaves {
		l.left = addFew(l.left, address)
	} else {
		l.blockedHosts = addFew(l.blockedHosts, host)
	}
}

func addFew(list []string, item string) []string {
	if len(list) == maxNews || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// reset drops the messages of earlier pages.
func (l *pageLog) reset() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = nil
}

// news returns what no result has told yet, and the URLs of other sites that the page tried to go to.
func (l *pageLog) news() (text string, left []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var lines []string
	problems := 0
	for i, e := range l.entries {
		if !e.unreported {
			continue
		}
		l.entries[i].unreported = false
		if problems++; problems <= maxNews {
			lines = append(lines, e.String())
		}
	}
	if problems > maxNews {
		lines = append(lines, fmt.Sprintf("[%d more problems; use the action console]", problems-maxNews))
	}
	for _, note := range l.notes {
		lines = append(lines, "["+note+"]")
	}
	for _, address := range l.left {
		lines = append(lines, "[The page tried to go to another site, which was blocked. To go there, open "+address+" ]")
	}
	if len(l.blockedHosts) > 0 {
		lines = append(lines, "[Blocked hosts: "+strings.Join(l.blockedHosts, ", ")+". If the page needs one, open it again and name that in hosts]")
	}
	left = l.left
	l.notes, l.left, l.blockedHosts = nil, nil, nil
	return strings.Join(lines, "\n"), left
}

// all is the result of the action console.
func (l *pageLog) all() tool.Result {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var lines []string
	for i, e := range l.entries {
		l.entries[i].unreported = false
		lines = append(lines, e.String())
	}
	text := strings.Join(lines, "\n")
	if len(text) > maxShown {
		text = "[…]" + truncate.Tail(text, maxShown)
	}
	return tool.Result{Text: cmp.Or(text, "No console message or failed request since the page was opened.")}.WithSummary(tool.Lines(len(lines)))
}
