package guide

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/kept"
	"ambit/internal/llm"
	"ambit/internal/tools/command"
)

// maxLookups bounds the words of a conversation that are tried as paths for one step.
const maxLookups = 2000

// Workspace says what there is to work on.
type Workspace interface {
	// Files returns the paths of those nearest the top.
	Files(context.Context) []string
	// IsFile reports whether the file tools would find a file by this name.
	IsFile(name string) bool
	// TestCommand returns the project's likely one, or nothing.
	TestCommand(context.Context) string
	// Installed reports whether there is a program of this name.
	Installed(program string) bool
}

// situation is what a conversation and its workspace hold before a step.
type situation struct {
	// request is what the user has asked for.
	request string
	// files are those that the model can mean, and named those of them that the request names outside a command.
	files, named []string
	// usual is the project's likely test command, and quotes says that the request quotes a command of its own.
	usual  string
	quotes bool
	// results are the texts of those in view, the latest first.
	results []string
	// informed says that the model has been shown something to answer from.
	informed bool
	// forwards says that it has been told of a tool to run with call_tool.
	forwards bool
}

func (g *Guide) look(ctx context.Context, request llm.Request) situation {
	s := situation{request: g.config.Request()}
	var texts []string
	for _, message := range slices.Backward(request.Messages) {
		for _, part := range message.Parts {
			switch {
			case part.Result != nil:
				texts, s.results = append(texts, part.Result.Text), append(s.results, part.Result.Text)
			case part.Call != nil:
				// A listing alone invites a guess from the names.
				s.informed = s.informed || part.Call.Name != "list_files" || g.progress.steps > 1
				s.forwards = s.forwards || part.Call.Name == "find_tools"
			case message.Role == llm.User:
				s.informed, texts = s.informed || len(message.Parts) > 1, append(texts, part.Text) // it has an attachment
			}
		}
	}
	s.forwards = s.forwards || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, callTool) })
	workspace := g.config.Workspace
	if workspace == nil {
		return s
	}
	s.files = knownFiles(ctx, workspace, texts)
	s.usual = workspace.TestCommand(ctx)
	prose := codeSpan().ReplaceAllStringFunc(s.request, func(span string) string {
		if isCommand(strings.Trim(span, "`"), workspace) {
			s.quotes = true
			return ""
		}
		return span
	})
	for _, name := range pathsIn(prose) {
		if file := s.resolve(name); slices.Contains(s.files, file) && !slices.Contains(s.named, file) {
			s.named = append(s.named, file)
		}
	}
	return s
}

var codeSpan = pattern("`[^`\n]+`")

// isCommand tells a command from other code that a user quotes.
func isCommand(code string, workspace Workspace) bool {
	first, _, more := strings.Cut(code, " ")
	return workspace.Installed(first) || strings.HasPrefix(first, "./") && (more || workspace.IsFile(first))
}

// resolve returns the one file that has a bare name, or else the name.
func (s situation) resolve(name string) string {
	var found []string
	for _, file := range s.files {
		if path.Base(file) == name {
			found = append(found, file)
		}
	}
	if len(found) != 1 {
		return name
	}
	return found[0]
}

// knownFiles returns the files that the texts name, in their order, and then those near the top.
func knownFiles(ctx context.Context, workspace Workspace, texts []string) (files []string) {
	tried := map[string]bool{}
	for _, text := range texts {
		for _, name := range pathsIn(text) {
			if !tried[name] && len(tried) < maxLookups && (outside(name) || workspace.IsFile(name)) {
				files = append(files, name)
			}
			tried[name] = true
		}
	}
	files = append(files, without(workspace.Files(ctx), files)...)
	files = slices.DeleteFunc(files, command.IsBuildArtifact)
	return files[:min(len(files), maxChoices)]
}

// outside reports whether a name is of a kept text or in the commands' temporary folder, which only the file tools can look up.
func outside(name string) bool {
	return strings.HasPrefix(name, kept.Dir+"/") || strings.HasPrefix(name, "/tmp/")
}

// pathsIn returns the pieces of a text that may be paths. One with a space is
// found where it is quoted or starts a line, as in a listing or a search's result.
func pathsIn(text string) (names []string) {
	add := func(name string) {
		name = strings.TrimPrefix(strings.TrimRight(strings.TrimSpace(name), "."), "./")
		if strings.ContainsAny(name, "./") && !strings.Contains(name, "\t") {
			names = append(names, name)
		}
	}
	for line := range strings.Lines(text) {
		start, _, _ := strings.Cut(line, ":")
		add(start)
		for quoted := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("\"'`", r) }) {
			add(quoted)
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`:,;()[]<>=?!", r) }) {
			add(word)
			// Korean joins its particles to the name.
			add(strings.TrimRightFunc(word, func(r rune) bool { return r > unicode.MaxASCII }))
		}
	}
	return names
}
