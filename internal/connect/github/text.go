package github

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
)

// field returns a value that is fit to share a line.
func field(from gjson.Result, path string) string { return connect.Line(from.Get(path).String(), 300) }

// joined puts the parts that are not empty on one line.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// labelled lists values after a label, or is empty if there are none.
func labelled(label string, values gjson.Result) string {
	var names []string
	for _, value := range values.Array() {
		names = append(names, connect.Line(value.String(), 100))
	}
	if names == nil {
		return ""
	}
	return label + " " + strings.Join(names, ", ")
}

// quoted marks each line of what somebody wrote, so that it cannot pose as somebody else's.
func quoted(text gjson.Result) string {
	var out strings.Builder
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSpace(text.String()))) {
		out.WriteString(strings.TrimRight("> "+line, " \n") + "\n")
	}
	return out.String()
}

// author names who wrote something. GitHub calls a deleted account ghost.
func author(item gjson.Result) string { return cmp.Or(field(item, "user.login"), "ghost") }

// refOf returns where an issue is now, which after a transfer or a renaming is not where it was asked for.
func refOf(issue gjson.Result) ref {
	owner, name := path.Split(issue.Get("repository_url").String())
	return ref{path.Base(owner) + "/" + name, int(issue.Get("number").Int())}
}

func isPull(issue gjson.Result) bool { return issue.Get("pull_request").IsObject() }

// headline describes an issue or pull request in two lines.
func headline(issue gjson.Result) string {
	kind, state := "issue", field(issue, "state")
	if isPull(issue) {
		kind = "pull request"
	}
	if issue.Get("pull_request.merged_at").String() != "" {
		state = "merged"
	} else if issue.Get("draft").Bool() {
		state += " draft"
	}
	return fmt.Sprintf("%s [%s %s] %s\n  %s\n", refOf(issue), state, kind, field(issue, "title"), joined(
		"by "+author(issue), labelled("assigned to", issue.Get("assignees.#.login")), labelled("labels", issue.Get("labels.#.name")),
		"comments "+field(issue, "comments"), "updated "+field(issue, "updated_at"), field(issue, "html_url"),
	))
}

// text describes each item of a page, and says how to go on.
func (l listing) text(items gjson.Result, none string, describe func(gjson.Result) string) string {
	var out strings.Builder
	for _, item := range items.Array() {
		out.WriteString(describe(item))
	}
	if out.Len() == 0 && l.number > 1 {
		out.WriteString("There is nothing on this page.\n")
	} else if out.Len() == 0 {
		out.WriteString(none + "\n")
	}
	if l.partial {
		out.WriteString("[Organisations that require single sign-on are left out, since the token is not authorised for them]\n")
	}
	if l.more {
		fmt.Fprintf(&out, "[There is more: call again with page %d]\n", l.number+1)
	}
	return out.String()
}
