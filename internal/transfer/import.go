package transfer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/extension/memory"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/store"
)

// ErrBadExport says that what was given to Import is not a whole export.
var ErrBadExport = msg.New("import.refused", "nothing was imported")

var errUnknownRecord = msg.New("import.unknown_record", "a record is of no known kind")

// ImportOptions say how to take in an export.
type ImportOptions struct {
	// DryRun checks and reports, but changes nothing.
	DryRun bool
	// Permissions also adds what the report lists as such.
	Permissions bool
}

// Import takes in an export, or nothing of a faulty one. It adds and never replaces, so
// doing it again changes nothing, and no saved key can be pointed elsewhere.
// It holds the database's writer throughout, so source should be a local file.
func (h Home) Import(ctx context.Context, source io.Reader, options ImportOptions) (Report, error) {
	im := &importer{home: h, has: h.Library.Has(ctx), layout: extension.Layout{}}
	err := h.Store.Import(ctx, options.DryRun, func(in store.Importer) error {
		im.in = in
		if err := im.read(source); err != nil {
			return err
		}
		if !options.Permissions {
			return in.DryRun(im.permit)
		}
		return im.permit()
	})
	if err == nil && !options.DryRun {
		err = im.writeFiles(ctx)
	}
	return im.Report, err
}

type importer struct {
	Report
	home Home
	in   store.Importer
	// has tells the extensions that were here before. extensions and memory are what is yet to be written.
	has            func(extension.Portable) bool
	extensions     []extension.Portable
	extensionBytes int
	layout         extension.Layout
	memory         *memory.Change
	// newAutomation is the one whose runs follow, if it is new here.
	newAutomation string
	// permits are the lines that need consent.
	permits []line
	// conversation is the one whose events follow. Seqs maps their old numbers to
	// the new ones; it is nil for a conversation that is here already.
	conversation string
	seqs         map[int64]int64
}

func bad(cause error) error {
	return msg.New("error.because", "{what}: {cause}", ErrBadExport, cause)
}

func (im *importer) read(source io.Reader) error {
	// The first line is short, so some other large file is refused without being read.
	limited := &io.LimitedReader{R: source, N: 1 << 20}
	lines := json.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	var first line
	if err := lines.Decode(&first); err != nil || first.Format == 0 {
		return bad(msg.New("import.not_export", "this is not an export of all of Ambit's data"))
	} else if first.Format > exportFormat {
		return bad(msg.New("import.newer", "this export is from a newer Ambit; upgrade first"))
	}
	limited.N = math.MaxInt64
	for number := 2; ; number++ {
		var next line
		switch err := lines.Decode(&next); {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return bad(msg.New("import.cut_short", "the export is cut short; make it again"))
		case err != nil:
			return bad(msg.New("import.line", "line {line} cannot be read: {cause}", number, err))
		case next.End && lines.More():
			return bad(msg.New("import.after_end", "line {line} ends the export, but more follows", number))
		case next.End:
			return nil
		}
		checked := []line{next}
		// The preview prints these, and an earlier version may have left a secret in them.
		if next.MCP != nil || next.LanguageServers != nil || next.Workspace != nil || next.Rule != nil || next.Automation != nil {
			checked = im.home.withoutSecrets(next)
		}
		for _, l := range checked {
			if err := im.take(l); err != nil {
				return msg.New("import.at_line", "{cause} (line {line})", err, number)
			}
		}
	}
}

func (im *importer) take(l line) error {
	switch {
	case l.Event != nil:
		return im.event(*l.Event)
	case l.Queued != nil:
		return im.queued(*l.Queued)
	case l.Conversation != nil:
		return im.begin(*l.Conversation)
	case l.Price != nil:
		return im.price(*l.Price)
	case l.Automation != nil:
		return im.automation(*l.Automation)
	case l.Run != nil:
		return im.run(*l.Run)
	case l.Goal != nil:
		return im.goal(*l.Goal)
	case l.Settings != nil:
		im.permits = append(im.permits, l)
		return im.preferences(*l.Settings)
	case l.Memory != "":
		im.remember(l.Memory)
	case l.Extension != nil:
		return im.extension(*l.Extension)
	case l.SwitchedOff != nil:
		return im.switchOff(*l.SwitchedOff)
	case l.Notices != nil:
		return im.notices(*l.Notices)
	case l.Connection != nil:
		return im.connection(*l.Connection)
	case l.LeftOut != nil:
		return im.leftOut(*l.LeftOut)
	case l.LanguageServers != nil:
		im.permits = append(im.permits, l)
		if l.LanguageServers.Off {
			return im.languageServersOff()
		}
	case l.Rule != nil && !allows(l.Rule.Encoded):
		return im.rule(*l.Rule)
	case l.Provider != nil || l.Workspace != nil || l.Rule != nil || l.MCP != nil || l.Roots != nil:
		im.permits = append(im.permits, l)
	case l.Audit == nil: // the audit trail tells what happened on this machine
		return bad(errUnknownRecord)
	}
	return nil
}

func (im *importer) keptUnless(added bool, kind, name string) {
	if !added {
		im.Kept = append(im.Kept, Item{kind, name})
	}
}

func (im *importer) leftOut(item Item) error {
	kinds := []string{
		KindFile, KindLanguageServer, KindMCP, KindProvider, KindRecipe, KindRule, KindWallet,
		extension.PortableInstructions, extension.PortableSkill, extension.PortableCommand, extension.PortableAgent, extension.PortableHooks,
	}
	if !slices.Contains(kinds, item.Kind) {
		return bad(errUnknownRecord)
	}
	im.LeftOut = append(im.LeftOut, item)
	return nil
}

func (im *importer) preferences(theirs store.Settings) error {
	if !slices.Contains([]string{"", "light", "dark"}, theirs.Theme) || !slices.Contains([]string{"", "en", "ko"}, theirs.Language) {
		return bad(msg.New("import.appearance", "the theme or the language is unknown"))
	}
	return im.in.Settings(func(ours *store.Settings) {
		im.choose("theme", &ours.Theme, theirs.Theme)
		im.choose("language", &ours.Language, theirs.Language)
		im.switchOn("web_off", &ours.WebOff, theirs.WebOff)
		im.switchOn("provider_search_off", &ours.ProviderSearchOff, theirs.ProviderSearchOff)
		im.choose("search_gateway", &ours.SearchGateway, theirs.SearchGateway)
		im.switchOn("notifications", &ours.Notifications, theirs.Notifications)
		if theirs.Relay != "" && ours.Relay == "" {
			im.SignIn = append(im.SignIn, Item{KindRelay, theirs.Relay})
		}
	})
}

// choose takes a setting where none is chosen here.
func (im *importer) choose(name string, ours *string, theirs string) {
	switch item := (Item{KindSetting, name + "=" + theirs}); {
	case theirs == "" || theirs == *ours:
	case *ours == "":
		*ours, im.Added = theirs, append(im.Added, item)
	default:
		im.Kept = append(im.Kept, item)
	}
}

func (im *importer) switchOn(name string, ours *bool, theirs bool) {
	if theirs && !*ours {
		*ours, im.Added = true, append(im.Added, Item{KindSetting, name})
	}
}

func (im *importer) price(p store.Price) error {
	if p.Provider == "" || p.Model == "" || min(p.Input, p.Output, *cmp.Or(p.Cached, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)) < 0 {
		return bad(msg.New("import.price", "a price lacks its model or is negative"))
	}
	added, err := im.in.Price(p)
	if added {
		im.Prices++
	}
	im.keptUnless(added, KindPrice, p.Provider+" "+p.Model)
	return err
}

// begin keeps a conversation's model and run mode, but not an address or an approval mode of its own.
func (im *importer) begin(theirs exportedConversation) error {
	c, settings := theirs.Conversation, theirs.Settings
	fresh := store.NewConversation("")
	if id, _ := store.SplitAttempt(c.ID); len(id) != len(fresh.ID) || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return bad(msg.New("import.conversation_id", "{id:q} is not a conversation's id", c.ID))
	}
	if settings.Mode != "" && !slices.Contains(policy.Modes(), policy.Mode(settings.Mode)) {
		return bad(msg.New("import.mode", "{mode:q} is no run mode", settings.Mode))
	}
	c.MaskKey, settings.BaseURL, settings.Approval = fresh.MaskKey, "", ""
	added, err := im.in.Conversation(c, settings)
	if im.conversation, im.seqs = c.ID, nil; added {
		im.Conversations, im.seqs = im.Conversations+1, map[int64]int64{}
	} else {
		im.Existing++
	}
	return err
}

func (im *importer) event(theirs exportedEvent) (err error) {
	if im.conversation == "" {
		return bad(msg.New("import.early_event", "an event comes before any conversation"))
	}
	if im.seqs == nil {
		return nil
	}
	e := event.Event{Conversation: im.conversation, Run: theirs.Run, Time: theirs.Time, Data: event.Decode(theirs.Type, theirs.Data)}
	switch data := e.Data.(type) {
	case *event.Damaged:
		if theirs.Type != data.Type() {
			return bad(msg.New("import.event", "an event cannot be read: {problem}", data.Problem))
		}
	case *event.Restored, *event.Configured:
		return bad(msg.New("import.stray_event", "a {type} event belongs to no conversation", theirs.Type))
	case *event.Rewound:
		if data.To = im.seqs[data.To]; data.To == 0 {
			return bad(msg.New("import.rewind", "a rewind names no earlier event"))
		}
	case *event.Decision:
		data.Rules = nil // they would hold in later runs
	case *event.RunStarted:
		data.BaseURL = "" // a resumed conversation would be sent there
	}
	im.seqs[theirs.Seq], err = im.in.Event(e)
	return err
}

// queued puts a message back in its conversation's queue. Importing it starts no run.
func (im *importer) queued(message event.UserMessage) error {
	if im.conversation == "" || message.ID == "" {
		return bad(msg.New("import.queued", "a queued message lacks its conversation or its ID"))
	}
	if im.seqs == nil {
		return nil
	}
	_, err := im.in.Queued(im.conversation, message)
	return err
}
