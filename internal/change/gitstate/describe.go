package gitstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/msg"
)

const (
	branchPrefix = "refs/heads/"
	// mostParts is how many refs are named singly.
	mostParts = 8
)

// Parts names what the changes touch, each part once. HEAD is not named if it only followed its branch.
func Parts(changes []Change) (parts []*msg.Message) {
	refs := 0
	for _, c := range changes {
		if c.IsNone() || c.Kind == Head && headTarget(c.Before) == headTarget(c.After) {
			continue
		}
		name := partName(c)
		if c.Kind == Ref {
			refs++
		}
		if c.Kind == Ref && refs > mostParts {
			name = msg.New("git.more_refs", "more branches or tags")
		}
		if !slices.ContainsFunc(parts, func(known *msg.Message) bool { return known.Text == name.Text }) {
			parts = append(parts, name)
		}
	}
	return parts
}

func partName(c Change) *msg.Message {
	branch, isBranch := strings.CutPrefix(c.Name, branchPrefix)
	tag, isTag := strings.CutPrefix(c.Name, "refs/tags/")
	switch {
	case c.Kind == Head:
		return msg.Plain("HEAD")
	case c.Kind == Operation:
		return msg.New("git.operation", "the {command} in progress", cmp.Or(operationName(c.After), operationName(c.Before)))
	case c.Kind == Index:
		return msg.New("git.index", "the index")
	case c.Kind == Stash:
		return msg.New("git.stash", "the stash")
	case isBranch:
		return msg.New("git.branch", "branch {name}", branch)
	case isTag:
		return msg.New("git.tag", "tag {name}", tag)
	}
	return msg.Plain(c.Name)
}

// Texts shows the changed values before and after, a line each, to be read as a diff.
func Texts(changes []Change) (before, after string) {
	var old, current strings.Builder
	for _, c := range changes {
		if !c.IsNone() {
			old.WriteString(c.line(c.Before))
			current.WriteString(c.line(c.After))
		}
	}
	return old.String(), current.String()
}

func (k Key) line(value string) string {
	switch {
	case value == "" || k.Kind == Operation && operationName(value) == "":
		return ""
	case k.Kind == Head:
		branch, commit := splitHead(value)
		return fmt.Sprintf("HEAD: %s at %.10s\n", cmp.Or(strings.TrimPrefix(branch, branchPrefix), "detached"), cmp.Or(commit, "no commit"))
	case k.Kind == Operation:
		return operationName(value) + " in progress\n"
	case k.Kind == Ref:
		return fmt.Sprintf("%s: %.10s\n", partName(Change{Key: k}).Text, value)
	case k.Kind == Stash:
		return fmt.Sprintf("stash %.10s: %s\n", k.Name, value)
	}
	if entries := parseIndexValue(value); entries[0].stage == "0" {
		return fmt.Sprintf("index %q: %s %.10s\n", k.Name, entries[0].mode, entries[0].object)
	}
	return fmt.Sprintf("index %q: in conflict\n", k.Name)
}
