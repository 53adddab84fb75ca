package transfer

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/connect/mcp"
	"ambit/internal/extension"
	"ambit/internal/policy"
	"ambit/internal/redact"
	"ambit/internal/store"
)

// Each pattern's first group is a secret that only its place gives away.
var (
	// inAnyText also fit instructions, which are full of commands and links.
	inAnyText = []*regexp.Regexp{
		regexp.MustCompile(`\bcurl\b[^\n|;]*?\s(?:-[a-zA-Z]*u|--user|--proxy-user)[ =]?["']?[\w.@+-]*:([^\s"'$<\\{][^\s"'\\]*)`),
		regexp.MustCompile(`(?i)\b(?:bearer|authorization: *(?:basic|token)) +([a-z._~+/-]*\d[\w.~+/-]{5,}=*|[\w.~+/-]{5,}\d[\w.~+/-]*=*)`),
		regexp.MustCompile(`(?i)https?://[^\s"']*?(?:hook|/bot)[^\s"']*?[/:=]([\w-]{20,})`),
	}
	inCommands = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(?:^|\s)--?[\w-]*(?:key|token|secret|password|passwd|pass)[ =]["']?([^\s"'$\\/~.-][^\s"'\\]{3,})`),
		regexp.MustCompile(`(?i)(?:key|token|secret|cookie): +([^\s"'$\\]{8,})`),
	}
	// These places also hold names and ports, so a value counts only if it mixes letters and digits.
	mixedInCommands = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|\s)-p ["']?([\w!#%*+=^@-]{6,})(?:["'\s]|$)`),
		regexp.MustCompile(`https?://[^\s"'/]+/(?:[^\s"']*[/=])?([\w-]{20,})`),
	}
)

// scrubber replaces saved credentials and recognisable secrets with mcp.Redacted.
type scrubber struct {
	masker *redact.Masker
	// commands says that the texts are command lines.
	commands bool
}

// find returns the secrets of a text in order. They may overlap.
func (s scrubber) find(text string) []redact.Span {
	spans := s.masker.Find(text)
	add := func(patterns []*regexp.Regexp, mixed bool) {
		for _, pattern := range patterns {
			for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
				value := text[at[2]:at[3]]
				if !mixed || strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != strings.ToUpper(value) {
					spans = append(spans, redact.Span{Start: at[2], End: at[3]})
				}
			}
		}
	}
	if add(inAnyText, false); s.commands {
		add(inCommands, false)
		add(mixedInCommands, true)
	}
	spans = slices.DeleteFunc(spans, func(span redact.Span) bool {
		value := text[span.Start:span.End]
		return (value == mcp.Redacted || strings.Contains(value, "${")) && !s.masker.HoldsAdded(value)
	})
	slices.SortFunc(spans, func(a, b redact.Span) int { return a.Start - b.Start })
	return spans
}

// text masks a text. before is what precedes it on a command line.
func (s scrubber) text(before, text string) string {
	var masked strings.Builder
	done := 0
	for _, span := range s.find(before + text) {
		start, end := max(span.Start-len(before), 0), span.End-len(before)
		if end <= done {
			continue
		}
		if start >= done {
			masked.WriteString(text[done:start] + mcp.Redacted)
		}
		done = end
	}
	return masked.String() + text[done:]
}

// walk masks each string of decoded JSON. A list is read as the words of a command.
func (s scrubber) walk(value any, before string, found *bool) any {
	switch v := value.(type) {
	case string:
		masked := s.text(before, v)
		*found = *found || masked != v
		return masked
	case []any:
		before = ""
		for i, each := range v {
			v[i] = s.walk(each, before, found)
			if word, ok := each.(string); ok {
				before += word + " "
			}
		}
	case map[string]any:
		for name, each := range v {
			v[name] = s.walk(each, "", found)
		}
	}
	return value
}

// scrub returns a copy of a record with its secrets masked, and whether it had any.
func scrub[T any](s scrubber, record T) (masked T, found bool) {
	encoded, _ := json.Marshal(record) // every record of an export is JSON
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree)
	if tree = s.walk(tree, "", &found); !found {
		return record, false
	}
	encoded, _ = json.Marshal(tree)
	_ = json.Unmarshal(encoded, &masked) // only strings have changed
	return masked, true
}

// withoutSecrets is the check that every definition passes. What can come switched off is masked; the rest is left out and named.
func (h Home) withoutSecrets(l line) []line {
	prose, commands := scrubber{h.Masker, false}, scrubber{h.Masker, true}
	var left []line
	leave := func(holds bool, kind, name string) bool {
		if holds {
			left = append(left, line{LeftOut: &Item{kind, name}})
		}
		return holds
	}
	leaveRule := func(encoded string) bool {
		rule := policy.DecodeRule(encoded)
		masked, found := scrub(commands, rule)
		// A restriction is not given up on a guess.
		return leave(found && (!rule.Restricts() || h.Masker.HoldsAdded(rule.Pattern)), KindRule, masked.String())
	}
	var found bool
	switch {
	case l.MCP != nil:
		if l.MCP, found = scrub(commands, l.MCP); found {
			l.MCP.HadSecrets, l.MCP.Definition.Disabled = true, true
		}
	case l.Automation != nil:
		a := *l.Automation
		a.Name = prose.text("", a.Name)
		a.Definition, _ = scrub(prose, a.Definition)
		a.Grants = slices.DeleteFunc(slices.Clone(a.Grants), leaveRule)
		l.Automation = &a
	case l.Run != nil:
		l.Run, _ = scrub(prose, l.Run)
	case l.Memory != "":
		l.Memory = prose.text("", l.Memory)
	case l.Connection != nil:
		l.Connection, _ = scrub(prose, l.Connection)
	case l.LanguageServers != nil:
		servers := *l.LanguageServers
		servers.Own = slices.DeleteFunc(slices.Clone(servers.Own), func(s store.LanguageServer) bool {
			_, found := scrub(commands, s.Argv)
			return leave(found, KindLanguageServer, s.Name)
		})
		l.LanguageServers = &servers
	case l.Workspace != nil:
		if _, found = scrub(commands, l.Workspace.Recipe); leave(found, KindRecipe, l.Workspace.Workspace) {
			l.Workspace = &exportedWorkspace{Trust: l.Workspace.Trust, Grants: l.Workspace.Grants}
		}
	case l.Rule != nil && leaveRule(l.Rule.Encoded),
		l.Provider != nil && leave(len(prose.find(l.Provider.BaseURL)) > 0, KindProvider, l.Provider.Name),
		l.Extension != nil && leave(h.holdsSecret(*l.Extension), l.Extension.Kind, l.Extension.Name):
		return left
	}
	return append(left, l)
}

func (h Home) holdsSecret(p extension.Portable) bool {
	s := scrubber{h.Masker, p.Kind == extension.PortableHooks}
	return slices.ContainsFunc(p.Files, func(file extension.PortableFile) bool {
		if s.commands && json.Valid(file.Content) { // its commands are read without JSON's escapes
			if _, found := scrub(s, json.RawMessage(file.Content)); found {
				return true
			}
		}
		return len(s.find(string(file.Content))) > 0
	})
}
