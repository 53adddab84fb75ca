package prompt

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/llm"
	"ambit/internal/policy"
	"ambit/internal/tool"
)

var (
	//go:embed system.md
	system string
	//go:embed assistant.md
	assistantSystem string
	//go:embed subagent.md
	subagentSystem string
)

const (
	topicInstructions = "instructions"
	topicSituation    = "situation"
	topicDisplay      = "how answers are shown"
	// folderTopic starts the topics of nested instructions, which RunContext does not repeat.
	folderTopic = "folder "
)

// RunContext is how things stand at the start of a run.
type RunContext struct {
	Now time.Time
	// Zone, if known, is the IANA name of Now's zone.
	Zone string
	// Scratch is the path of the folder that a conversation without a workspace works in, if it has one.
	Scratch string
	// Workspace is empty for a conversation without one.
	Workspace string
	Trusted   bool
	// Added are further folders that may be read, and Writable those that may be changed too.
	Added, Writable []string
	Mode            policy.Mode
	// Instructions is the text of the user's and the workspace's instruction files.
	Instructions string
	// PinnedContext holds whatever else the model should always know, a topic each.
	PinnedContext []event.ContextUpdate
	// RichAnswers says that the user reads the answers where images, diagrams and formulas are drawn.
	RichAnswers bool
	// Role, if set, makes the model a subagent with these instructions.
	Role string
	// ResultLimit is set in small-model mode: the bytes of one result that the model is sent.
	ResultLimit int
}

// Update returns the events that bring the model up to date: a new prefix if
// the tools have changed, and a context update for whatever else has.
func (t *Transcript) Update(facts RunContext, tools []*tool.Tool) []event.Payload {
	var (
		updates     []event.Payload
		definitions []llm.Tool
	)
	for _, each := range tools {
		definitions = append(definitions, each.Definition())
	}
	facts.Now = t.timeToTell(facts)
	update := append([]event.ContextUpdate{{Topic: topicSituation, Text: situation(facts)}}, facts.PinnedContext...)
	if facts.RichAnswers && facts.Role == "" && facts.ResultLimit == 0 {
		update = append(update, event.ContextUpdate{Topic: topicDisplay, Text: display(facts)})
	}
	if t.prefix == nil || t.prefix.ResultLimit != facts.ResultLimit || !slices.EqualFunc(t.prefix.Tools, definitions, llm.Tool.Equal) {
		prefix := &event.Prefix{System: system, Instructions: facts.Instructions, Tools: definitions, ResultLimit: facts.ResultLimit}
		switch {
		case facts.Role != "":
			prefix.System = subagentSystem + "\n" + facts.Role + "\n"
		case facts.ResultLimit > 0:
			prefix.System = smallSystem
		case facts.Workspace == "":
			prefix.System = assistantSystem
		}
		updates = append(updates, prefix)
	} else {
		update = append(update, event.ContextUpdate{Topic: topicInstructions, Text: instructionsUpdate(facts.Instructions)})
	}
	for _, topic := range slices.Sorted(maps.Keys(t.updates)) {
		current := topic == topicInstructions || strings.HasPrefix(topic, folderTopic) ||
			slices.ContainsFunc(update, func(item event.ContextUpdate) bool { return item.Topic == topic })
		if t.updates[topic].Pinned && !current {
			updates = append(updates, &event.ContextUpdate{Topic: topic, Text: fmt.Sprintf("What you were told about %q no longer applies.", topic)})
		}
	}
	return append(updates, t.pendingUpdates("", update)...)
}

// timeToTell keeps the time that the model was last told while that is at most a minute behind, so that a quick exchange needs no update.
func (t *Transcript) timeToTell(facts RunContext) time.Time {
	now := facts.Now
	facts.Now = now.Add(-time.Minute)
	if told := t.updates[topicSituation]; told != nil && told.Text == situation(facts) {
		return facts.Now
	}
	return now
}

// NewInstructions returns those of some folders' instructions that the model has not been told.
func (t *Transcript) NewInstructions(instructions []event.ContextUpdate) []event.Payload {
	return t.pendingUpdates(folderTopic, instructions)
}

// ListsTool reports whether the model has been told of a tool.
func (t *Transcript) ListsTool(name string) bool {
	return t.prefix != nil && slices.ContainsFunc(t.prefix.Tools, func(each llm.Tool) bool { return each.Name == name })
}

// HasUpdate reports whether the model has had a context update on a topic.
func (t *Transcript) HasUpdate(topic string) bool { return t.updates[topic] != nil }

func (t *Transcript) pendingUpdates(family string, update []event.ContextUpdate) (fresh []event.Payload) {
	for _, item := range update {
		item.Topic, item.Pinned = family+item.Topic, true
		if told := t.updates[item.Topic]; told == nil || told.Text != item.Text {
			fresh = append(fresh, &item)
		}
	}
	return fresh
}

func instructionsUpdate(instructions string) string {
	if instructions == "" {
		return "The instructions from the user's files no longer apply."
	}
	return "The instructions from the user's files now read:\n\n" + instructions
}

// SubagentsUpdate lists the subagents that the model can delegate to.
func SubagentsUpdate(agents []extension.Agent) event.ContextUpdate {
	lines := []string{"Subagents:"}
	for _, agent := range agents {
		lines = append(lines, "- "+agent.Name+": "+strings.Join(strings.Fields(agent.Description), " "))
	}
	return event.ContextUpdate{Topic: "subagents", Text: strings.Join(lines, "\n")}
}

func display(facts RunContext) string {
	if facts.Workspace == "" || facts.Scratch != "" { // which is told how to hand files back
		return "Answers can show mermaid blocks and $TeX$."
	}
	return "Answers can show mermaid blocks, $TeX$ and ![](path) of an image in the workspace or $TMPDIR."
}

const onlyReading = "changes will be denied, and commands get a read-only workspace and no network."

const scratchFolder = `There is no workspace. The file tools and commands work in this conversation's own scratch folder, and see none of the user's files: %s
Attached files are there, under their name or the tag's file. Compute on those instead of retyping their data.
To hand over a file, write it there and link it by its relative path: [report](report.xlsx), or ![chart](chart.svg) for an image. An SVG chart needs no library; install others in a venv there.`

func situation(facts RunContext) string {
	now := facts.Now
	zone := cmp.Or(facts.Zone, now.Format("MST"))
	lines := []string{fmt.Sprintf("It is %s %s (%s). The system is %s.", now.Format("Monday, 2006-01-02 15:04"), zone, now.Format("-07:00"), runtime.GOOS)}
	switch {
	case facts.Scratch != "":
		lines = append(lines, fmt.Sprintf(scratchFolder, facts.Scratch))
	case facts.Workspace == "":
		lines = append(lines, "There is no workspace, so you have no file or command tools.")
	case !facts.Trusted:
		lines = append(lines, "The user has not trusted the current folder, so you have no file or command tools. If the task needs them, say so: `ambit trust` trusts it.")
	default:
		if facts.ResultLimit == 0 { // a small model would copy the path into its calls, and get it wrong
			lines = append(lines, "The workspace is "+facts.Workspace)
		}
		if len(facts.Writable) > 0 {
			lines = append(lines, "You can also read and change, by absolute path: "+strings.Join(facts.Writable, ", "))
		}
		if len(facts.Added) > 0 {
			lines = append(lines, "You can also read, by absolute path: "+strings.Join(facts.Added, ", "))
		}
	}
	switch facts.Mode {
	case policy.ModeAnswer:
		lines = append(lines, "Mode: answer. You can only read. Answer the question; "+onlyReading)
	case policy.ModePlan:
		lines = append(lines, "Mode: plan. You can only read. Investigate, then reply with a concrete plan; "+onlyReading)
	case policy.ModeAct:
		lines = append(lines, "Mode: act.")
		if facts.Role != "" {
			lines = append(lines, "The workspace is a worktree of your own. What you have changed when you end is applied to the user's. You cannot commit.")
		}
	}
	return strings.Join(lines, "\n")
}

// Nudge returns what lets a run carry on without a message: nothing, unless the model spoke last.
func (t *Transcript) Nudge() []event.Payload {
	if len(t.messages) > 0 && t.messages[len(t.messages)-1].Role == llm.User {
		return nil
	}
	return []event.Payload{&event.ContextUpdate{Topic: "resumed", Text: "The user asks you to carry on from where you stopped."}}
}

// RestoredUpdate tells the model that the user undid, or redid, its changes to these files.
func RestoredUpdate(restored *event.Restored) *event.ContextUpdate {
	what := "undid your changes"
	if restored.Redo {
		what = "redid your changes"
	} else if restored.From != 0 {
		what = "went back to one of their messages, and undid your later changes"
	}
	return &event.ContextUpdate{Topic: "restored", Text: fmt.Sprintf("The user %s to: %s. Read these again before relying on them.", what, fileList(restored.Files))}
}

// RewoundUpdate tells the model of files that still hold the changes of a part of the conversation that it no longer sees.
func RewoundUpdate(files []string) *event.ContextUpdate {
	const text = "The user dropped the conversation after this point, but what it changed in these files remains: %s. Read these before relying on them."
	return &event.ContextUpdate{Topic: "rewound", Text: fmt.Sprintf(text, fileList(files))}
}

func fileList(files []string) string {
	const shown = 30
	if len(files) > shown {
		files = append(files[:shown:shown], fmt.Sprintf("and %d more", len(files)-shown))
	}
	return strings.Join(files, ", ")
}
