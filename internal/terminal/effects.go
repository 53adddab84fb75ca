package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

// effects shows what an action does, with at most diffLines of each diff. With Whole, as for an approval, it shows every detail.
func (s *Screen) effects(effects tool.Effects, diffLines int) {
	whole := diffLines == Whole
	for _, path := range effects.SensitiveReads {
		s.say(bold, msg.New("effect.sensitive_read", "Read the sensitive file {path}", Name(path)))
	}
	s.files(effects.Files, diffLines)
	if effects.Command != nil {
		s.command(effects.Command)
		if whole {
			s.commandDetails(effects.Command)
		}
	}
	if effects.Commit != nil {
		s.commit(effects.Commit, diffLines)
	}
	if send := effects.Send; send != nil {
		s.say(bold, msg.New("effect.send", "Send to {host}", send.Host))
		s.block(plain, "  ", send.URL)
		s.block(plain, "  │ ", send.Content)
	}
	if effects.HostAccess != nil {
		s.hostAccess(effects.HostAccess)
	}
	if use := effects.Browser; use != nil {
		s.say(bold, msg.New("effect.browser", "In the browser, at {url}", Name(use.URL)))
		s.block(plain, "  │ ", use.Input)
	}
	if effects.Post != nil {
		s.post(effects.Post, whole)
	}
	if remote := effects.Remote; remote != nil {
		s.say(bold, msg.New("effect.remote", "Call {tool} on the MCP server {server}", Name(remote.Tool), Name(remote.Server)))
		s.block(plain, "  │ ", remote.Arguments)
		if whole {
			s.detail(dim, msg.New("effect.remote_hint", "The server carries this out, and undo does not cover what it does."))
		}
	}
	if effects.Schedule != nil {
		s.schedule(effects.Schedule)
	}
	if memory := effects.Memory; memory != nil {
		s.say(bold, msg.New("effect.memory", "Change the memory, which every conversation sees"))
		if whole && memory.Whole {
			s.detail(yellow, msg.New("effect.whole_memory", "Nothing of what it holds now is kept."))
		}
		s.diff(memory.File.Diff, diffLines)
	}
}

// detail writes a message under the heading that it belongs to.
func (s *Screen) detail(look style, m *msg.Message) {
	if m != nil {
		s.line(look, "  "+s.Text(m))
	}
}

// warnings lists the sentences that go with an action, in the user's language.
func (s *Screen) warnings(effects tool.Effects) (texts []string) {
	for _, warning := range warningMessages(effects) {
		texts = append(texts, s.Text(warning))
	}
	return texts
}

func warningMessages(effects tool.Effects) []*msg.Message {
	all := msg.BesideEach(effects.Warnings, effects.WarningsMsg)
	if len(effects.Unprotected) == 0 {
		return all
	}
	var places []*msg.Message
	for _, place := range effects.Unprotected {
		places = append(places, msg.New("effect.place", "{path} ({why})", Name(place.Path), msg.Beside(place.Why, place.WhyMsg)))
	}
	return append(all, msg.New("effect.unprotected", "Undo cannot save all of {places}. What a command destroys there may be lost for good.", places))
}

// File shows a change to one file, with at most diffLines of its diff and any further notes.
func (s *Screen) File(file tool.FileChange, diffLines int, notes ...string) {
	s.fileHeading(file, notes)
	s.diff(file.Diff, diffLines)
}

// files shows the changes that an action would make.
func (s *Screen) files(files []tool.FileChange, diffLines int) {
	for _, file := range files {
		s.fileHeading(file, nil)
		if diffLines == Whole {
			s.fileDetails(file)
		}
		s.diff(file.Diff, diffLines)
	}
}

func (s *Screen) fileHeading(file tool.FileChange, notes []string) {
	path := msg.Plain(Name(file.Name()))
	if file.From != "" {
		path = msg.New("effect.from_to", "{from} to {to}", Name(file.From), path)
	}
	heading := map[tool.Op]*msg.Message{
		tool.Create: msg.New("effect.create", "Create {path}", path),
		tool.Modify: msg.New("effect.modify", "Modify {path}", path),
		tool.Delete: msg.New("effect.delete", "Delete {path}", path),
		tool.Move:   msg.New("effect.move", "Move {path}", path),
	}[file.Op]
	if file.Added+file.Removed > 0 {
		notes = append(notes, fmt.Sprintf("+%d -%d", file.Added, file.Removed))
	}
	if file.Via != "" {
		notes = append(notes, s.Text(msg.New("effect.via", "through the link {path}", Name(file.Via))))
	}
	if file.Note != "" {
		notes = append(notes, s.Text(msg.Beside(file.Note, file.NoteMsg)))
	}
	s.endLine()
	s.write(bold, s.Text(cmp.Or(heading, path)))
	if len(notes) > 0 {
		s.write(dim, " ("+strings.Join(notes, "; ")+")")
	}
	s.endLine()
}

// fileDetails says what makes a file special, and why it has no diff.
func (s *Screen) fileDetails(file tool.FileChange) {
	if file.Sensitive {
		s.detail(yellow, msg.New("effect.sensitive", "This is a sensitive file."))
	}
	if file.ControlFile {
		s.detail(yellow, msg.New("effect.steers", "This file steers later runs."))
	}
	var remark *msg.Message
	switch {
	case strings.Contains(file.Diff, "\r\n"):
		remark = msg.New("effect.crlf", "It has lines that end in CRLF.")
	case file.Diff != "" || file.Note != "":
	case file.Sensitive:
		remark = msg.New("effect.withheld", "Its content is not shown.")
	case file.Added+file.Removed > 0:
		remark = msg.New("effect.too_much", "There is too much to show.")
	case file.Op == tool.Create || file.Op == tool.Delete:
		remark = msg.New("effect.empty", "It is an empty file.")
	case file.Before == file.After:
		remark = msg.New("effect.same_content", "The content is unchanged.")
	default:
		remark = msg.New("effect.invisible_change", "The bytes differ, but not the text that can be shown.")
	}
	s.detail(dim, remark)
}

// input shows what is typed, above the command that receives it.
func (s *Screen) input(input *tool.Input) {
	s.say(bold, msg.New("effect.input", "Type into terminal {id}", input.Terminal))
	if input.Text != "" {
		s.block(plain, "  │ ", strings.ReplaceAll(input.Text, "\n", "⏎\n"))
	}
	if len(input.Keys) > 0 {
		s.detail(plain, msg.New("effect.keys", "Keys: {keys}", Name(strings.Join(input.Keys, " "))))
	}
	if input.Earlier != "" {
		s.detail(plain, msg.New("effect.earlier_input", "Typed before, on the same line: {text}", Name(input.Earlier)))
	}
	s.detail(dim, msg.New("effect.receiver", "It goes to this running command:"))
}

func (s *Screen) command(command *tool.Command) {
	if command.Input != nil {
		s.input(command.Input)
	}
	if command.Script != "" {
		s.say(bold, msg.New("effect.script", "Run the script"))
		s.block(plain, "  │ ", command.Script)
	} else {
		s.line(bold, "$ "+proc.Join(command.Argv))
	}
	if len(command.Env) > 0 {
		s.detail(plain, msg.New("effect.env", "with {variables}", proc.Join(command.Env)))
	}
	if command.Stdin != "" {
		s.detail(plain, msg.New("effect.stdin", "with this input:"))
		s.block(plain, "  │ ", command.Stdin)
	}
	var notes []*msg.Message
	if command.Script == "" && len(command.Programs) == 1 {
		notes = append(notes, msg.Plain(Name(command.Programs[0].Executable)))
	}
	if command.Dir != "" {
		notes = append(notes, msg.New("effect.in_folder", "in {folder}", Name(command.Dir)))
	}
	if command.ReadOnly {
		notes = append(notes, msg.New("effect.read_only", "read-only"))
	}
	if command.Terminal {
		notes = append(notes, msg.New("effect.terminal", "in a terminal"))
	} else if command.Background {
		notes = append(notes, msg.New("effect.background", "in the background"))
	}
	s.detail(dim, msg.Join(" · ", append(notes, sandboxNote(command.Sandbox))...))
	if command.Unsandboxed {
		s.detail(yellow, msg.New("effect.unsandboxed", "Outside the sandbox, with your environment, your files and the network."))
	} else if command.Network {
		s.detail(yellow, msg.New("effect.network", "With network access."))
	}
}

// commandDetails adds what a command can reach, how long it may take, and what a script would run.
func (s *Screen) commandDetails(command *tool.Command) {
	var reach, limit *msg.Message
	switch {
	case command.Network || command.Unsandboxed || command.Sandbox != tool.SandboxFull:
	case command.Background:
		reach = msg.New("effect.no_network", "no network")
	default:
		reach = msg.New("effect.approved_hosts", "approved hosts only")
	}
	if command.TimeoutSeconds > 0 {
		limit = msg.New("effect.timeout", "time limit {time}", time.Duration(command.TimeoutSeconds)*time.Second)
	}
	s.detail(dim, msg.Join(" · ", reach, limit))
	if command.Script != "" && len(command.Programs) > 0 {
		s.detail(dim, msg.New("effect.programs", "Programs: {programs}", programs(command)))
	}
	if command.Dynamic != "" {
		s.line(dim, "  "+Name(s.Text(msg.New("effect.dynamic", "Not known in advance: {what}", msg.Beside(command.Dynamic, command.DynamicMsg)))))
	}
}

// programs lists each executable once.
func programs(command *tool.Command) (names []*msg.Message) {
	seen := map[string]bool{}
	for _, program := range command.Programs {
		name := msg.Plain(Name(program.Executable))
		if builtin, ok := strings.CutPrefix(program.Executable, "builtin:"); ok {
			name = msg.New("effect.builtin", "{name} (built into the shell)", Name(builtin))
		}
		if name != nil && !seen[program.Executable] {
			names, seen[program.Executable] = append(names, name), true
		}
	}
	return names
}

func sandboxNote(level tool.Sandbox) *msg.Message {
	return msg.New("effect.sandbox", "sandbox: {level}", SandboxLevel(level))
}

// SandboxLevel names a level of the sandbox.
func SandboxLevel(level tool.Sandbox) *msg.Message {
	return cmp.Or(map[tool.Sandbox]*msg.Message{
		tool.SandboxFull:    msg.New("effect.sandbox_full", "full"),
		tool.SandboxReduced: msg.New("effect.sandbox_reduced", "reduced"),
		tool.SandboxOff:     msg.New("effect.sandbox_off", "off"),
	}[level], msg.Plain(string(level)))
}

func (s *Screen) hostAccess(access *tool.HostAccess) {
	if len(access.Registries) > 0 {
		s.say(bold, msg.New("effect.registries", "Connect to the package registries, first to {host}", access.Host))
		s.block(dim, "  ", strings.Join(access.Registries, ", "))
	} else {
		s.say(bold, msg.New("effect.host", "Connect to {host}", access.Host))
		s.detail(dim, msg.New("effect.host_hint", "What it sends back is outside content, after which commands ask for every host."))
	}
	s.detail(plain, msg.New("effect.for_command", "for {command}", Name(access.Command)))
}

func (s *Screen) post(post *tool.Post, whole bool) {
	s.say(bold, msg.New("effect.post", "{action} · {service}, as {account}", msg.Beside(post.Action, post.ActionMsg), post.Service, Name(post.Account)))
	for _, detail := range post.Details {
		value := detailValue(detail, detail.Value)
		if value == nil && whole {
			value = msg.New("effect.nothing", "(none)")
		}
		if detail.Was != "" {
			value = msg.New("effect.was", "{value} (was: {was})", value, detailValue(detail, detail.Was))
		}
		s.line(plain, "  "+s.Text(msg.Beside(detail.Label, detail.LabelMsg))+": "+s.Text(value))
	}
	if unnamed := unnamedRecipients(post); whole && len(unnamed) > 0 {
		s.detail(plain, msg.New("effect.reaches", "Goes to: {recipients}", Name(strings.Join(unnamed, ", "))))
	}
	for _, file := range post.Attachments {
		s.detail(plain, msg.New("effect.attachment", "Attachment: {path} ({size})", Name(file.Path), humanize.Bytes(uint64(file.Size))))
	}
	for _, batch := range post.Batches {
		s.detail(bold, msg.New("effect.batch", "{change} ({count}):", msg.Beside(batch.Change, batch.ChangeMsg), len(batch.Mails)))
		for _, mail := range batch.Mails {
			s.line(plain, "    "+Name(mail.From)+" · "+Name(mail.Subject))
		}
	}
	s.block(bold, "  │ ", post.Title)
	s.block(plain, "  │ ", post.Body)
	if whole && post.Kind == tool.PostPayment {
		s.detail(yellow, msg.New("effect.payment", "A payment cannot be taken back."))
	}
}

// detailValue translates a visibility, which is the only detail with fixed values.
func detailValue(detail tool.Detail, value string) *msg.Message {
	var fixed *msg.Message
	if detail.LabelMsg != nil && detail.LabelMsg.Code == "detail.visibility" {
		fixed = map[string]*msg.Message{
			"PUBLIC":   msg.New("effect.public", "PUBLIC"),
			"private":  msg.New("effect.private", "private"),
			"internal": msg.New("effect.internal", "internal"),
		}[value]
	}
	return cmp.Or(fixed, msg.Plain(Name(value)))
}

// unnamedRecipients returns those who get a post although none of its details names them.
func unnamedRecipients(post *tool.Post) []string {
	var named []string
	for _, detail := range post.Details {
		for _, text := range []string{detail.Value, detail.Was} {
			named = append(named, text)
			named = append(named, strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",<>()", r) })...)
		}
	}
	return slices.DeleteFunc(slices.Clone(post.Recipients), func(recipient string) bool {
		return slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, recipient) })
	})
}

func (s *Screen) commit(commit *tool.Commit, diffLines int) {
	heading := []*msg.Message{msg.New("effect.commit", "Commit on {branch}", commit.Branch)}
	if commit.NewBranch {
		heading = append(heading, msg.New("effect.new_branch", "a new branch"))
	}
	if commit.Amends != "" {
		heading = append(heading, msg.New("effect.amends", "in place of {commit:.10s}", commit.Amends))
	}
	if commit.Signed {
		heading = append(heading, msg.New("effect.signed", "signed with your key"))
	}
	s.say(bold, msg.Join(", ", heading...))
	s.block(plain, "  │ ", commit.Message)
	s.files(commit.Files, diffLines)
	var hooks *msg.Message
	if len(commit.Hooks) > 0 {
		hooks = msg.New("effect.hooks", "runs the hooks {hooks}", proc.Join(commit.Hooks))
	}
	s.detail(dim, msg.Join(" · ", sandboxNote(commit.Sandbox), hooks))
}
