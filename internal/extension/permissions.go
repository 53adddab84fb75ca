package extension

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/workspace"
)

// maxSettings leaves room for whatever else another agent's settings hold.
const maxSettings = 1 << 20

// Permissions are the restrictions of one file of another agent's settings. What such a file allows is never read.
type Permissions struct {
	File
	Restrictions policy.Restrictions
}

// Permissions loads permissions.deny and permissions.ask. An entry or a file that
// cannot be used is a Problem, and makes the tools that it may be about ask.
func (l *Library) Permissions() (all []Permissions, problems Problems) {
	for _, file := range l.SearchPaths("", l.Roots.Permissions) {
		if !file.FromOtherAgent {
			continue
		}
		restrictions, err := l.restrictionsIn(file, &problems)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems.Add(file, msg.New("permissions.unreadable", "{cause}. It may hold deny rules, so every tool asks", workspace.Cause(err)))
			restrictions = policy.Restrictions{{Name: file.Path + ", which cannot be read", Asks: true, Kind: policy.KindTool, Pattern: "*"}}
		}
		if len(restrictions) > 0 {
			all = append(all, Permissions{file, restrictions})
		}
	}
	return all, problems
}

func (l *Library) restrictionsIn(file File, problems *Problems) (all policy.Restrictions, _ error) {
	text, err := l.Read(file, maxSettings)
	if lower := strings.ToLower(text); err != nil || !strings.Contains(lower, "deny") && !strings.Contains(lower, `"ask"`) {
		return nil, err
	}
	standard, err := l.ReadJSON(file, maxSettings)
	if err != nil {
		return nil, err
	}
	var settings struct{ Permissions struct{ Deny, Ask []string } }
	if json.Unmarshal(standard, &settings) != nil {
		return nil, msg.New("permissions.not_lists", "permissions.deny and permissions.ask must be lists of strings")
	}
	for i, entry := range append(settings.Permissions.Deny, settings.Permissions.Ask...) {
		entry = strings.TrimSpace(entry)
		restrictions, err := l.translate(file, entry)
		problems.Add(File{Path: file.Path + " (" + entry + ")"}, err)
		for _, r := range restrictions {
			r.Name, r.Asks = entry+" in "+file.Path, err != nil || i >= len(settings.Permissions.Deny)
			all = append(all, r)
		}
	}
	return all, nil
}

// translate reads TOOL or TOOL(SPECIFIER). With an error, it returns the restrictions for the whole tool, if Ambit has that.
func (l *Library) translate(file File, entry string) (policy.Restrictions, error) {
	name, specifier, _ := strings.Cut(entry, "(")
	specifier, closed := strings.CutSuffix(specifier, ")")
	name, specifier = strings.TrimSpace(name), strings.TrimSpace(specifier)
	own, whole := l.wholeTool(name)
	switch {
	case whole == nil:
		return nil, msg.New("permissions.unknown_tool", "Ambit has no tool {name:q}", name)
	case !strings.Contains(entry, "(") || closed && (specifier == "" || specifier == "*" && own == "run_command"):
		return whole, nil
	}
	if r, ok := narrowed(file, own, specifier); ok && closed {
		return policy.Restrictions{r}, nil
	}
	return whole, msg.New("permissions.unsupported", "Ambit cannot match what is in its brackets, so every call of that tool asks")
}

// wholeTool returns Ambit's name for a tool, and the restrictions on all its calls.
func (l *Library) wholeTool(name string) (own string, _ policy.Restrictions) {
	if rest, isMCP := strings.CutPrefix(name, "mcp__"); isMCP {
		server, tool, hasTool := strings.Cut(rest, "__")
		if !hasTool {
			tool = "*"
		}
		return "", policy.Restrictions{{Kind: policy.KindMCP, Pattern: server + "/" + tool}}
	}
	matcher := regexp.MustCompile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "")), `\*`, ".*") + "$")
	var all policy.Restrictions
	add := func(tools string) {
		for tool := range strings.FieldsSeq(tools) {
			all = append(all, policy.Restriction{Kind: policy.KindTool, Pattern: tool})
		}
	}
	for theirs, ours := range l.Roots.Tools {
		if !matcher.MatchString(theirs) && name != ours {
			continue
		}
		switch own = ours; ours {
		case "edit_file", "write_file":
			add("edit_file write_file move_file delete_file apply_patch")
		case "read_file":
			add("read_file search git_diff symbols")
		default:
			add(ours)
		}
	}
	if strings.Contains(name, "*") {
		own = ""
		add(name)
	}
	return own, all
}

// narrowed returns the restriction for one of Ambit's tools with a specifier.
func narrowed(file File, tool, specifier string) (policy.Restriction, bool) {
	switch tool {
	case "run_command":
		// These name an argument of the other agent's tool, and no command.
		if name, _, _ := strings.Cut(specifier, ":"); slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "description"}, name) {
			return policy.Restriction{}, false
		}
		if prefix, isPrefix := strings.CutSuffix(specifier, ":*"); isPrefix {
			specifier = prefix + " *"
			// In curl http://host/:* the last word is not whole.
			if strings.ContainsAny(prefix[max(len(prefix)-1, 0):], "/:=") {
				specifier = prefix + "*"
			}
		}
		return policy.Restriction{Kind: policy.KindRun, Pattern: policy.CommandPattern(specifier)}, true
	case "read_file", "search", "list_files":
		return policy.Restriction{Kind: policy.KindRead, Pattern: pathPattern(file, specifier)}, policy.CheckPathPattern(specifier) == nil
	case "edit_file", "write_file":
		return policy.Restriction{Kind: policy.KindEdit, Pattern: pathPattern(file, specifier)}, policy.CheckPathPattern(specifier) == nil
	case "web_fetch":
		domain, isDomain := strings.CutPrefix(specifier, "domain:")
		host, err := policy.HostPattern(strings.TrimSpace(domain))
		return policy.Restriction{Kind: policy.KindFetch, Pattern: host}, isDomain && err == nil
	}
	return policy.Restriction{}, false
}

// pathPattern turns a pattern in the style of .gitignore into one of Ambit's.
func pathPattern(file File, pattern string) string {
	switch name := strings.TrimSuffix(strings.TrimSuffix(pattern, "/"), "/**"); {
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "/") && file.Scope == ScopeHome:
		return workspace.EscapePattern(path.Dir(file.Path)) + pattern
	case strings.HasPrefix(pattern, "/"):
		return "." + pattern
	case strings.Contains(name, "/") || name == "~" || name == "." || name == "**":
		return pattern
	default:
		return "**/" + name
	}
}
