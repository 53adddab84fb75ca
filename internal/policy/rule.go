package policy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ambit/internal/egress"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// Kind says what a Rule allows. Besides these, each tool.Op is a kind.
type Kind string

// The kinds of Rule. Each command kind also allows what those before it allow.
const (
	KindEdit        Kind = "edit" // every operation on files
	KindRun         Kind = "run"
	KindNetwork     Kind = "network"
	KindUnsandboxed Kind = "unsandboxed"
	KindCommit      Kind = "commit"
	KindFetch       Kind = "fetch"
	KindHost        Kind = "host"
	KindRegistries  Kind = "registries"
	KindBrowser     Kind = "browser"
	KindPost        Kind = "post"
	KindMCP         Kind = "mcp"
	KindMemory      Kind = "memory"
	KindNoUndo      Kind = "no-undo"
)

// prefixMark follows the kind of a rule that allows further arguments.
const prefixMark = "-prefix"

// RuleForms shows how rules are written.
const RuleForms = `  edit:src/**              change matching files (or create:, modify:, delete:, move:)
  run:go test ./...        run exactly this command
  run-prefix:go test       run it with any further arguments
  run@web:npm test         run it in the folder web
  host:api.example.com     let commands connect to exactly this host
  registries               let commands connect to the package registries and your mirrors
  network:npm install      run it with the whole network (also network-prefix:)
  unsandboxed:git push     run it outside the sandbox (also unsandboxed-prefix:)
  grant:port:5432          give commands this sandbox grant; see ambit trust grant --help
  commit                   make Git commits
  fetch:example.com        fetch pages from exactly this host
  browser                  open and use pages on the sandbox's own localhost in the browser
  post:slack_post/#dev     use this tool of a connection on exactly this channel, address or repository
  mcp:github/get_issue     call this tool of this MCP server (mcp:github/* for all of its tools)
  memory                   add to the memory, or edit a part of it
  no-undo:data             let commands run although undo cannot save all of data (no-undo:. for anywhere)
  deny:run-prefix:git push never do this, whatever else allows it (ask: to ask every time); see ambit rules deny --help`

// Rule is a saved permission. Its JSON form is stored.
type Rule struct {
	Kind Kind `json:"kind"`
	// Pattern is a path pattern, a path, a host, TOOL/RECIPIENT or SERVER/TOOL.
	Pattern string `json:"pattern,omitempty"`
	// Identity, if set, binds the rule to one account of a connection, or to one definition of an MCP server.
	Identity string `json:"identity,omitempty"`
	// Program is the command, with all the variables that it is given.
	Program tool.Program `json:"program,omitzero"`
	// Prefix lets more arguments follow those of Program, or any tool's name follow SERVER/.
	Prefix bool `json:"prefix,omitempty"`
	// Dir is the command's working directory; empty for the workspace's root.
	Dir string `json:"dir,omitempty"`
}

// NamesPath reports whether the Pattern is one of files.
func (r Rule) NamesPath() bool { return r.forFiles() || r.Kind == KindNoUndo }

// NeedsWorkspace reports whether what r allows can be done only in a trusted folder.
func (r Rule) NeedsWorkspace() bool {
	return !r.Restricts() && !slices.Contains([]Kind{KindFetch, KindPost, KindMCP, KindMemory}, r.Kind)
}

// Resolver finds the executable that argv names when run in a workspace's folder dir.
type Resolver func(argv []string, dir string) (tool.Program, error)

// ParseRule reads a rule in one of the RuleForms.
func ParseRule(text string, resolve Resolver) (Rule, error) {
	head, body, _ := strings.Cut(text, ":")
	head, dir, _ := strings.Cut(strings.TrimSpace(head), "@")
	head, prefix := strings.CutSuffix(head, prefixMark)
	rule, body := Rule{Kind: Kind(head), Prefix: prefix}, strings.TrimSpace(body)
	var err error
	switch plain := !prefix && dir == ""; {
	case plain && rule.Restricts():
		rule.Pattern = body
		_, err = parseRestriction(body)
	case rule.rank() > 0:
		if rule.Dir = path.Clean(dir); rule.Dir == "." {
			rule.Dir = ""
		}
		rule.Program, err = parseProgram(body, rule.Dir, resolve)
	case plain && rule.forFiles():
		rule.Pattern, err = parsePattern(body)
	case plain && rule.Kind == KindFetch:
		rule.Pattern, err = parseHost(body)
	case plain && rule.Kind == KindHost:
		rule.Pattern, err = parseCommandHost(body)
	case plain && rule.Kind == KindGrant:
		rule.Pattern, err = parseGrant(body)
	case plain && rule.Kind == KindPost:
		rule.Pattern, err = parseRecipient(body)
	case plain && rule.Kind == KindMCP:
		rule.Pattern, rule.Prefix, err = parseRemote(body)
	case plain && rule.Kind == KindNoUndo && body != "":
		rule.Pattern, err = parsePlace(body)
	case plain && rule.bare() && body == "":
	default:
		err = msg.New("rule.unknown_form", "it has none of these forms:\n{forms}", RuleForms)
	}
	if err != nil {
		return Rule{}, msg.New("rule.unusable", "cannot use the rule {rule:q}: {cause}", text, err)
	}
	return rule, nil
}

func parseProgram(line, dir string, resolve Resolver) (tool.Program, error) {
	// With a word before them, leading NAME=value words are plain words too.
	words, err := proc.Split("env " + line)
	if err != nil {
		return tool.Program{}, err
	}
	words = words[1:]
	start := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	if start < 0 {
		return tool.Program{}, msg.New("rule.no_command", "it names no command")
	}
	program, err := resolve(words[start:], dir)
	program.Env = slices.Sorted(slices.Values(words[:start]))
	return program, err
}

func parsePattern(pattern string) (string, error) {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	pattern = path.Clean(pattern)
	if pattern == "." || strings.HasPrefix(pattern, "../") || !doublestar.ValidatePattern(pattern) {
		return "", msg.New("rule.no_pattern", "it needs a path pattern relative to the workspace, such as src/**/*.go")
	}
	return pattern, nil
}

func parseHost(host string) (string, error) {
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	address, normal, err := egress.NormalURL(host)
	if err != nil || strings.Contains(normal, "*") || !strings.HasSuffix(strings.TrimSuffix(address, "/"), "://"+normal) {
		return "", msg.New("rule.no_host", "it needs one whole host and no path, such as docs.example.com")
	}
	return normal, nil
}

func parseRecipient(text string) (string, error) {
	if name, recipient, _ := strings.Cut(text, "/"); name == "" || recipient == "" || strings.Contains(text, "*") {
		return "", msg.New("rule.no_recipient", "it needs TOOL/RECIPIENT with one exact recipient, such as gmail_send/ana@example.com")
	}
	// Connections give recipients in lower case.
	name, recipient, _ := strings.Cut(strings.ToLower(text), "/")
	return strings.TrimSuffix(name, ":"+tool.DefaultAccount) + "/" + recipient, nil
}

func parseRemote(text string) (pattern string, all bool, _ error) {
	server, name, _ := strings.Cut(text, "/")
	switch {
	case server != "" && name == "*":
		return server + "/", true, nil
	case server == "" || name == "" || strings.Contains(text, "*"):
		return "", false, msg.New("rule.no_tool", "it needs SERVER/TOOL, or SERVER/* for all of a server's tools")
	}
	return text, false, nil
}

// String is the rule as ParseRule reads it.
func (r Rule) String() string {
	switch {
	case r.bare():
		return string(r.Kind)
	case r.Kind == KindMCP && r.Prefix:
		return string(r.Kind) + ":" + r.Pattern + "*"
	case r.rank() == 0:
		return string(r.Kind) + ":" + r.Pattern
	}
	head := string(r.Kind)
	if r.Prefix {
		head += prefixMark
	}
	if r.Dir != "" {
		head += "@" + r.Dir
	}
	return head + ":" + proc.Join(slices.Concat(r.Program.Env, r.Program.Argv))
}

// Encode returns the rule's stored form.
func (r Rule) Encode() string {
	encoded, _ := json.Marshal(r) // a Rule holds only strings and a boolean
	return string(encoded)
}

// DecodeRule reads a stored rule. One that is damaged allows nothing.
func DecodeRule(encoded string) Rule {
	var rule Rule
	if json.Unmarshal([]byte(encoded), &rule) != nil {
		return Rule{Kind: "damaged"}
	}
	return rule
}

// MatchRules returns a matcher of the stored rules about some MCP servers, or with KindPost some tools of a connection.
func MatchRules(kind Kind, names ...string) func(encoded string) (text string, matches bool) {
	return func(encoded string) (string, bool) {
		rule := DecodeRule(encoded)
		name, _, _ := strings.Cut(rule.Pattern, "/")
		return rule.String(), rule.Kind == kind && slices.Contains(names, name)
	}
}

// rank ranks the command kinds from 1; any other kind has 0.
func (r Rule) rank() int {
	return slices.Index([]Kind{KindRun, KindNetwork, KindUnsandboxed}, r.Kind) + 1
}

// bare reports whether the rule is no more than its kind.
func (r Rule) bare() bool {
	return r.Kind == KindCommit || r.Kind == KindMemory || r.Kind == KindRegistries || r.Kind == KindBrowser
}

func (r Rule) forFiles() bool {
	return r.Kind == KindEdit || slices.Contains([]tool.Op{tool.Create, tool.Modify, tool.Delete, tool.Move}, tool.Op(r.Kind))
}

// need is one thing that an action does, which one rule must cover.
type need struct {
	// Rule is the narrowest rule that covers it.
	Rule
	// path is the file, for a need that concerns one.
	path string
	// whole says that path is a folder, and the need concerns all that may be in it.
	whole bool
}

func (r Rule) covers(n need) bool {
	switch {
	case n.forFiles():
		deepEnough := !n.whole || strings.HasSuffix("/"+r.Pattern, "/**")
		return (r.Kind == KindEdit || r.Kind == n.Kind) && deepEnough && doublestar.MatchUnvalidated(r.Pattern, n.path)
	case n.rank() > 0:
		argv := n.Program.Argv
		if r.Prefix {
			argv = argv[:min(len(argv), len(r.Program.Argv))]
		}
		// A script's echo is the shell's own, which nobody can have replaced.
		same := r.Program.Executable == n.Program.Executable || strings.HasPrefix(n.Program.Executable, "builtin:")
		return same && r.rank() >= n.rank() && r.Dir == n.Dir &&
			slices.Equal(r.Program.Argv, argv) && slices.Equal(r.Program.Env, n.Program.Env)
	case n.Kind == KindNoUndo:
		return r.Kind == KindNoUndo && within(n.Pattern, r.Pattern)
	case n.Kind == KindMCP, n.Kind == KindPost:
		named := r.Pattern == n.Pattern || r.Prefix && strings.HasPrefix(n.Pattern, r.Pattern)
		return r.Kind == n.Kind && named && (r.Identity == "" || r.Identity == n.Identity)
	}
	return r.Kind == n.Kind && r.Pattern == n.Pattern
}

func fileNeeds(files []tool.FileChange) []need {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	var needs []need
	for _, file := range files {
		for _, name := range []string{file.From, file.Path} {
			if name == "" {
				continue
			}
			n := need{Rule: Rule{Kind: Kind(file.Op), Pattern: literal.Replace(name)}, path: name, whole: file.Files > 0}
			if n.whole {
				n.Pattern += "/**"
			}
			needs = append(needs, n)
		}
	}
	return needs
}

// commandNeeds returns nothing for a command that no rule can describe.
func commandNeeds(command *tool.Command) []need {
	if command.Dynamic != "" || command.Stdin != "" || command.Input != nil {
		return nil
	}
	kind := KindRun
	if command.Unsandboxed {
		kind = KindUnsandboxed
	} else if command.Network {
		kind = KindNetwork
	}
	var needs []need
	for _, program := range command.Programs {
		program.Env = slices.Sorted(slices.Values(slices.Concat(command.Env, program.Env)))
		needs = append(needs, need{Rule: Rule{Kind: kind, Program: program, Dir: command.Dir}})
	}
	return needs
}
