package code

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/tools/code/lsp"
	"ambit/internal/tools/files"
	"ambit/internal/workspace"
)

const (
	// A result has at most maxLines lines, each of which quotes at most maxLine bytes.
	maxLines = 300
	maxLine  = 160
	maxHover = 1500
)

type input struct {
	Path     string `json:"path" alias:"file_path file filename"`
	Symbol   string `json:"symbol,omitempty" alias:"name symbol_name"`
	Line     int    `json:"line,omitempty"`
	RenameTo string `json:"rename_to,omitempty" alias:"new_name"`
}

func spec(consent tool.Consent) tool.Spec {
	return tool.Spec{
		Name: "symbols", Aliases: "lsp", Connection: tool.ConnectionWorkspace, Consent: consent, Keywords: "outline definition references usages callers",
		Description: "Outline a code file; or give a symbol in it for its definition and references, or to rename it everywhere.",
	}
}

// Reader returns the tool symbols without its renaming.
func (m *Manager) Reader() *tool.Tool {
	reader := tool.New(spec(tool.PreApproved), m.prepare)
	reader.Description = "Outline a code file; or give a symbol in it for its definition and references."
	return reader
}

// Tool returns the tool symbols. A rename joins the drafts of fileTools; any other call is a read.
func (m *Manager) Tool(fileTools []*tool.Tool) *tool.Tool {
	reader := m.Reader()
	symbols := files.NewRewriter(spec(tool.AlwaysAsk), fileTools, m.rename)
	symbols.Variant = func(arguments string) *tool.Tool {
		var in input
		if json.Unmarshal([]byte(arguments), &in) == nil && in.RenameTo == "" {
			return reader
		}
		return nil
	}
	return symbols
}

func (m *Manager) prepare(_ context.Context, in input) (*tool.Action, error) {
	if in.RenameTo != "" {
		return nil, errors.New("you can only read. Leave out rename_to")
	}
	file, server, err := m.open(in.Path)
	if err != nil {
		return nil, err
	}
	name := file.path.Name()
	title := msg.New("title.outline", "Outline {path}", oneLine(name, maxLine))
	if in.Symbol != "" {
		title = msg.New("title.symbol", "Look up {symbol:.80q} in {path}", in.Symbol, oneLine(name, maxLine))
	}
	return &tool.Action{Title: title.Text, TitleMsg: title, Reads: name, Run: func(ctx context.Context, _ tool.Invocation) (result tool.Result, _ error) {
		err := server.ask(ctx, name, in.Symbol, func(ctx context.Context, file source) (err error) {
			if in.Symbol == "" {
				result, err = server.outline(ctx, file)
			} else {
				result, err = server.lookUp(ctx, file, in)
			}
			return err
		})
		result.Text = m.Masker.Mask(result.Text)
		return result, err
	}}, nil
}

// open returns a file that a call names, with its server.
func (m *Manager) open(name string) (source, *instance, error) {
	file, err := m.read(name)
	if err != nil {
		return file, nil, fmt.Errorf("%q cannot be used: %w. Name one source file of the workspace", name, workspace.Cause(err))
	}
	server := m.instanceFor(m.Servers(), file.path.Abs)
	if server == nil {
		return file, nil, fmt.Errorf("no language server that works here takes %s. Use search, read_file and edits", file.path.Name())
	}
	return file, server, nil
}

// ask is use for a question about a file. The server is shown the files that have the symbol's
// name too, since it may know only the projects of the files that it has been shown.
func (in *instance) ask(ctx context.Context, name, symbol string, question func(context.Context, source) error) error {
	answered := false
	err := in.use(ctx, func(ctx context.Context) error {
		if _, word := splitName(symbol); word != "" && !in.wholeProject {
			mentioning, err := in.related(ctx, word, true)
			if err == nil {
				_, err = in.show(ctx, mentioning...)
			}
			if err != nil {
				return err
			}
		}
		file, err := in.manager.read(name)
		if err != nil {
			return err
		}
		if err := in.client.Show(ctx, file.path.Abs, languageOf(name), file.String()); err != nil {
			return err
		}
		err = question(ctx, file)
		if isRefusal(err) {
			mask, failed := in.quoteMask(ctx)
			if failed != nil {
				return failed
			}
			err = fmt.Errorf("%s refuses: %s", in.Name, oneLine(mask(err.Error()), maxHover))
		}
		answered = !in.client.Ended() && ctx.Err() == nil
		return err
	})
	if err != nil && !answered && ctx.Err() == nil {
		return fmt.Errorf("%w. Use search, read_file and edits", err)
	}
	return err
}

func (in *instance) outline(ctx context.Context, file source) (tool.Result, error) {
	symbols, err := in.client.Symbols(ctx, file.path.Abs)
	if err != nil {
		return tool.Result{}, err
	}
	masked := in.manager.masked(file.Text)
	var lines []string
	var list func(symbols []lsp.Symbol, indent string)
	list = func(symbols []lsp.Symbol, indent string) {
		for _, s := range symbols {
			span := fmt.Sprint(s.Range.Start.Line + 1)
			if s.Range.End.Line > s.Range.Start.Line {
				span += fmt.Sprint("-", s.Range.End.Line+1)
			}
			// The declaration's own line says more than a server's name and kind, and in the same way for all servers.
			line := indent + span + ": " + oneLine(strings.TrimRight(masked.Line(s.Selection.Start.Line), " {"), maxLine)
			if len(lines) == 0 || strings.TrimSpace(lines[len(lines)-1]) != strings.TrimSpace(line) {
				lines = append(lines, line)
			}
			if s.Kind.HasMembers() && s.Range.End.Line > s.Range.Start.Line {
				list(s.Children, indent+"  ")
			}
		}
	}
	list(symbols, "")
	if len(lines) == 0 {
		return tool.Result{Text: "It declares nothing."}.WithSummary(tool.Lines(0)), nil
	}
	return tool.Result{Text: joinLines(lines, "Use search for the rest")}.WithSummary(tool.Lines(len(lines))), nil
}

func (in *instance) lookUp(ctx context.Context, file source, call input) (tool.Result, error) {
	m := in.manager
	found, err := in.locate(ctx, file, call.Symbol, call.Line)
	if err != nil {
		return tool.Result{}, err
	}
	hover, err := in.client.Hover(ctx, found.at)
	if err != nil && !isRefusal(err) {
		return tool.Result{}, err
	}
	references, err := in.client.References(ctx, found.at)
	if err != nil && !isRefusal(err) {
		return tool.Result{}, err
	}
	mask, failed := in.quoteMask(ctx)
	if failed != nil {
		return tool.Result{}, failed
	}
	lines := append([]string{"Definition:"}, m.listPlaces(found.definitions)...)
	if hover = mask(hover); hover != "" {
		lines = append(lines, oneLine(hover, maxHover))
	}
	uses := m.listPlaces(usesOf(references, found.definitions))
	if err != nil {
		lines = append(lines, "References: "+in.Name+" cannot list them. Use search.")
	} else {
		lines = append(append(lines, fmt.Sprintf("References (%d):", len(uses))), uses...)
	}
	summary := msg.Plural(len(uses), msg.New("summary.one_reference", "1 reference"), msg.New("summary.references", "{count} references", len(uses)))
	return tool.Result{Text: joinLines(lines, "Use search with a path for the rest")}.WithSummary(summary), nil
}

// usesOf returns one reference for each line that is not a definition's.
func usesOf(references, definitions []lsp.Location) (uses []lsp.Location) {
	seen := map[lsp.Location]bool{}
	lineOf := func(at lsp.Location) lsp.Location {
		at.Character = 0
		return at
	}
	for _, at := range definitions {
		seen[lineOf(at)] = true
	}
	for _, at := range references {
		if !seen[lineOf(at)] {
			seen[lineOf(at)], uses = true, append(uses, at)
		}
	}
	return uses
}

// listPlaces quotes each place's line, if that is in the workspace. It leaves out the files that need approval.
func (m *Manager) listPlaces(places []lsp.Location) (lines []string) {
	var (
		file   source
		masked lsp.Text
		err    error
	)
	for i, at := range places {
		if i == 0 || at.Path != places[i-1].Path {
			file, err = m.read(at.Path)
			masked = m.masked(file.Text)
		}
		if err == nil {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", oneLine(file.path.Name(), maxMessage), at.Line+1, oneLine(masked.Line(at.Line), maxLine)))
		} else if !errors.Is(err, errWithheld) {
			lines = append(lines, fmt.Sprintf("%s:%d", oneLine(at.Path, maxMessage), at.Line+1))
		}
	}
	return lines
}

func joinLines(lines []string, advice string) string {
	if more := len(lines) - maxLines; more > 0 {
		lines = append(lines[:maxLines], fmt.Sprintf("[%d more lines. %s.]", more, advice))
	}
	return strings.Join(lines, "\n")
}
