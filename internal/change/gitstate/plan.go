package gitstate

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"ambit/internal/msg"
)

// Request asks for values to go from what the journal last saw (Before) to what they should be (After).
type Request struct {
	Changes []Change
	// Began is when the run began. Only what was pushed since then is left alone.
	Began time.Time
	// Broken holds the values that someone else changed between two steps of the run.
	Broken map[Key]bool
	// Tied holds the index's paths that must go together with HEAD and the operation.
	Tied map[string]bool
	// Obstacle, if set, is why HEAD, the index and the operation must stay as they are.
	Obstacle *msg.Message
	// FilesLeft says that some of the run's files are not restored.
	FilesLeft bool
}

// Plan is what can be done of a Request.
type Plan struct {
	// Changes start from the present State. They include the values that are as they should be already.
	Changes []Change
	// Left and Pushed say what is left alone, and why. What was pushed stays for good, so it is no conflict.
	Left, Pushed []*msg.Message
	// CheckoutLeft says that HEAD, the index and the operation are among those.
	CheckoutLeft bool
}

// Plan decides what to put back. HEAD, its branch, the index and the operation in progress go together or not at all.
func (r *Repository) Plan(ctx context.Context, now *State, request Request) (Plan, error) {
	p := planner{Request: request, now: now, left: map[Key]*msg.Message{}}
	for _, c := range request.Changes {
		if err := p.consider(ctx, r, c); err != nil {
			return Plan{}, err
		}
	}
	plan := Plan{}
	if obstacle := p.checkoutObstacle(); obstacle != nil {
		plan.CheckoutLeft = true
		p.leaveCheckout(obstacle)
	}
	var reasons []*msg.Message
	names := map[*msg.Message][]Change{}
	for _, c := range request.Changes {
		value, reason := now.Values[c.Key], p.left[c.Key]
		if reason == nil && c.Kind == Stash && c.After == "" && value != "" && (p.FilesLeft || plan.CheckoutLeft) {
			reason = msg.New("git.stash_needed", "not all files were restored, and the entry may hold their only copy")
		}
		if reason == nil {
			c.Before = value
			plan.Changes = append(plan.Changes, c)
			continue
		}
		at := slices.IndexFunc(reasons, func(known *msg.Message) bool { return known.Text == reason.Text })
		if at < 0 {
			at, reasons = len(reasons), append(reasons, reason)
		}
		names[reasons[at]] = append(names[reasons[at]], c)
	}
	for _, reason := range reasons {
		plan.leave(Parts(names[reason]), reason)
	}
	return plan, nil
}

func (p *Plan) leave(parts []*msg.Message, reason *msg.Message) {
	list := &p.Left
	if reason.Holds(pushed(Change{})) {
		list = &p.Pushed
	}
	if len(parts) == 1 && reason.Holds(parts[0]) {
		*list = append(*list, reason)
	} else if len(parts) > 0 {
		*list = append(*list, msg.New("git.left", "{parts}: {reason}", parts, reason))
	}
}

func pushed(c Change) *msg.Message { return msg.New("git.pushed", "{part} was pushed", partName(c)) }

type planner struct {
	Request
	now *State
	// left holds the reason for each value that stays.
	left map[Key]*msg.Message
}

func (p *planner) consider(ctx context.Context, r *Repository, c Change) error {
	switch value := p.now.Values[c.Key]; {
	case c.same(value, c.After):
	case p.Broken[c.Key]:
		p.left[c.Key] = msg.New("git.between_steps", "someone else changed {part} between two steps of the run", partName(c))
	case !c.same(value, c.Before) && c.Kind == Index:
		p.left[c.Key] = msg.New("git.staged_since", "what is staged for some files has changed since")
	case !c.same(value, c.Before) && c.Kind == Operation:
		p.left[c.Key] = msg.New("git.operation_since", "a merge, rebase or the like has been begun, continued or ended since")
	case !c.same(value, c.Before):
		p.left[c.Key] = movedSince(c)
	case c.Kind == Ref && p.now.Elsewhere[c.Name]:
		p.left[c.Key] = elsewhere(c)
	case c.Kind == Ref && c.Before != "":
		_, base := splitHead(p.change(Head).After)
		drops, err := r.dropsPushed(ctx, c, base, p.Began)
		if drops {
			p.left[c.Key] = pushed(c)
		}
		return err
	}
	return nil
}

func movedSince(c Change) *msg.Message {
	return msg.New("git.moved_since", "{part} has moved since", partName(c))
}

func elsewhere(c Change) *msg.Message {
	return msg.New("git.elsewhere", "{part} is checked out in another working tree", partName(c))
}

// change returns that of Head or Operation. If the Request has none, it stays as it is.
func (p *planner) change(kind Kind) Change {
	key := Key{Kind: kind}
	if at := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Key == key }); at >= 0 {
		return p.Changes[at]
	}
	return Change{Key: key, Before: p.now.Values[key], After: p.now.Values[key]}
}

// checkoutObstacle is why HEAD, the index and the operation must stay, or nil.
func (p *planner) checkoutObstacle() *msg.Message {
	if !slices.ContainsFunc(p.Changes, func(c Change) bool { return c.IsCheckout() }) {
		return nil
	}
	branch, commit := splitHead(p.change(Head).After)
	target := Change{Key: Key{Ref, branch}}
	for _, key := range []Key{target.Key, {Kind: Head}, {Kind: Operation}, {Ref, rebasedBranch(p.change(Operation).After)}} {
		if p.left[key] != nil {
			return p.left[key]
		}
	}
	tip := p.now.Values[target.Key]
	for _, c := range p.Changes {
		if c.Key == target.Key {
			tip = c.After
		}
		if c.Kind == Index && p.Tied[c.Name] && p.left[c.Key] != nil {
			return p.left[c.Key]
		}
	}
	switch {
	case branch != "" && tip != commit:
		return movedSince(target)
	case p.now.Elsewhere[branch]:
		return elsewhere(target)
	}
	return p.Obstacle
}

// leaveCheckout also leaves the branches that are, were or would be checked out, and the refs of an operation.
func (p *planner) leaveCheckout(reason *msg.Message) {
	head, operation := p.change(Head), p.change(Operation)
	branches := []string{
		headTarget(head.Before), headTarget(head.After), headTarget(p.now.Values[head.Key]),
		rebasedBranch(operation.Before), rebasedBranch(operation.After), rebasedBranch(p.now.Values[operation.Key]),
	}
	for _, c := range p.Changes {
		belongs := slices.Contains(branches, c.Name) || strings.HasPrefix(c.Name, "refs/bisect/") || strings.HasPrefix(c.Name, "refs/rewritten/")
		if c.IsCheckout() || c.Kind == Ref && belongs && p.left[c.Key] == nil && p.now.Values[c.Key] != c.After {
			p.left[c.Key] = reason
		}
	}
}

// dropsPushed says that a ref would lose a commit that went to a remote during the run or later. A commit that came from
// there does not count. For a ref that would be deleted, base is where the run started.
func (r *Repository) dropsPushed(ctx context.Context, c Change, base string, began time.Time) (bool, error) {
	span := []string{c.Before}
	if c.After != "" {
		base = c.After
	}
	if base != "" {
		span = append(span, "^"+base)
	}
	dropped, err := r.lines(ctx, span, "rev-list", "--timestamp", "--stdin")
	if err != nil || len(dropped) == 0 {
		return false, err
	}
	local, err := r.lines(ctx, span, "rev-list", "--timestamp", "--stdin", "--not", "--remotes")
	if err != nil || len(local) == len(dropped) {
		return false, err
	}
	slices.Sort(local)
	for _, line := range dropped {
		if _, isLocal := slices.BinarySearch(local, line); !isLocal && leadingTime(line) > began.Unix() {
			return true, nil
		}
	}
	// An older commit may have been fetched, so only the record of a push counts.
	moves, err := r.lines(ctx, nil, "log", "--walk-reflogs", "--remotes", "--date=unix", "--format=%gd %H %gs")
	if err != nil {
		return false, err
	}
	for _, move := range moves {
		_, move, _ = strings.Cut(move, "@{")
		if fields := strings.SplitN(move, " ", 3); len(fields) == 3 && fields[2] == "update by push" && leadingTime(move) >= began.Unix() {
			span = append(span, "^"+fields[1])
		}
	}
	unpushed, err := r.lines(ctx, span, "rev-list", "--stdin")
	return len(unpushed) < len(dropped), err
}

func leadingTime(text string) int64 {
	seconds, _ := strconv.ParseInt(text[:max(strings.IndexAny(text, " }"), 0)], 10, 64)
	return seconds
}

// BringsFiles says that on the way from before, the index took files of another branch or of an operation.
// Starting a branch and committing to it does not.
func (r *Repository) BringsFiles(ctx context.Context, before *State, changes []Change) bool {
	if !Switches(changes) {
		return false
	}
	_, from := splitHead(changes[0].Before)
	_, to := splitHead(changes[0].After)
	if !changes[1].IsNone() || from == "" || to == "" {
		return true
	}
	all, err := r.lines(ctx, nil, "rev-list", from+"..."+to)
	made, alsoErr := r.lines(ctx, slices.Concat([]string{to, "^" + from}, excluding(before.refs())), "rev-list", "--stdin", "--not", "--remotes")
	return err != nil || alsoErr != nil || len(made) < len(all)
}

// Switches says that changes, in order, lead to another branch, or begin, continue or end an operation.
func Switches(changes []Change) bool {
	if len(changes) < 2 || changes[0].Kind != Head || changes[1].Kind != Operation {
		return false
	}
	return headTarget(changes[0].Before) != headTarget(changes[0].After) || !changes[1].IsNone()
}
