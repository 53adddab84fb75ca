package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ambit/internal/document"
	"ambit/internal/event"
	"ambit/internal/extension"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/proc/sandbox"
	"ambit/internal/prompt"
	"ambit/internal/redact"
	"ambit/internal/store"
	"ambit/internal/workspace"
	"ambit/internal/workspace/attachment"
	"ambit/internal/workspace/disclosure"
)

// ErrEmptyMessage refuses a message with nothing in it.
var ErrEmptyMessage = msg.New("app.empty_message", "a message needs text or an attachment")

// AttachmentError says why something cannot be attached.
type AttachmentError struct {
	Name string
	error
}

func (e AttachmentError) Unwrap() error { return e.error }

// Source says what to attach: Content, a WorkspaceFile or a LocalFile.
type Source struct {
	// Name is what the model is told that Content is. Origin, if set, is the file that Content came from.
	Name, Origin string
	Content      []byte
	// Outside says that Content was written by others, which taints the conversation.
	Outside bool

	// WorkspaceFile is a path in the conversation's workspace. If a line is given, only that range is attached.
	WorkspaceFile      string
	StartLine, EndLine int

	// LocalFile is any path on this machine. Only the terminal may give one.
	LocalFile string
}

// Attach makes attachments for a conversation, by the one rule for them: text in UTF-8 or, with
// a byte order mark, UTF-16, documents and images; nothing from a sensitive file, or one that a rule denies; none of Ambit's own credentials.
// A conversation without a workspace also gets the files themselves, in its scratch folder.
func (a *App) Attach(ctx context.Context, record store.Conversation, sources []Source, given ...policy.Rule) ([]event.Attachment, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	unreadable, err := a.unreadablePaths(ctx, record.Workspace, given)
	if err != nil {
		return nil, err
	}
	masker := a.VaultMasker(ctx, record.MaskKey)
	a.maskNear(record.Workspace, sources, masker)
	var (
		all       []event.Attachment
		originals []original
	)
	for _, source := range sources {
		if err := source.check(record.Workspace, unreadable); err != nil {
			return nil, err
		}
		if source.LocalFile != "" {
			if source.Content, err = a.readLocalFile(source.LocalFile); err != nil {
				return nil, err
			}
		}
		originals = append(originals, original{len(all), source.Content})
		attached, err := a.attach(ctx, record.Workspace, source, masker)
		if err != nil {
			return nil, err
		}
		// The run masks whatever else looks like a secret.
		for _, each := range attached {
			each.Text, each.Outside = masker.MaskAdded(each.Text), source.Outside
			all = append(all, each)
		}
	}
	if hasScratch(record) {
		err = notAccepted(a.saveOriginals(record.ID, all, originals, masker))
	}
	return all, err
}

// maskNear has the values of the workspace's .env files masked as they would be if the model read the sources.
func (a *App) maskNear(dir string, sources []Source, masker *redact.Masker) {
	if dir == "" {
		return
	}
	record := disclosure.New(sandbox.New(a.sandboxConfig(dir, "")).DisclosureFile(), masker)
	for _, source := range sources {
		_, path := source.file(dir)
		if !workspace.Under(path, dir) {
			path = dir
		}
		record.MaskNear(dir, path)
	}
}

// file returns the name of the file that a source is or came from, or "", and its absolute path.
func (s Source) file(dir string) (name, path string) {
	name = cmp.Or(s.LocalFile, s.WorkspaceFile, s.Origin)
	if s.WorkspaceFile != "" && !filepath.IsAbs(name) {
		return name, filepath.Join(dir, name)
	}
	path, _ = filepath.Abs(name) // reading the file reports a failure
	return name, path
}

// check refuses a file that a rule denies. One that only needs approval has it, since the user attaches it.
func (s Source) check(dir string, unreadable workspace.PathRules) error {
	name, path := s.file(dir)
	if name == "" {
		return nil
	}
	target, _ := filepath.EvalSymlinks(path) // a pipe or an unsaved file has none
	for _, each := range []string{path, cmp.Or(target, path)} {
		if rule := unreadable.Find(each); rule != nil && !rule.Asks {
			return AttachmentError{name, rule.Refusal(name)}
		}
	}
	return nil
}

func (a *App) attach(ctx context.Context, dir string, source Source, masker *redact.Masker) (none []event.Attachment, _ error) {
	switch {
	case source.LocalFile != "":
		return a.newAttachments(ctx, masker, source.LocalFile, source.Content)
	case source.WorkspaceFile != "":
		return a.attachWorkspaceFile(ctx, dir, source, masker)
	case a.sensitiveName(source.Name) || source.Origin != "" && a.sensitiveFile(source.Origin):
		return none, SensitiveError{source.Name}
	}
	return a.newAttachments(ctx, masker, source.Name, source.Content)
}

func (a *App) attachWorkspaceFile(ctx context.Context, dir string, source Source, masker *redact.Masker) (none []event.Attachment, _ error) {
	name := source.WorkspaceFile
	if dir == "" {
		return none, AttachmentError{name, msg.New("app.attach_no_workspace", "{name} cannot be attached: this conversation has no workspace", name)}
	}
	file, err := a.ReadFile(dir, name)
	if err != nil {
		return none, err
	}
	if source.StartLine == 0 && source.EndLine == 0 {
		return a.newAttachments(ctx, masker, file.Name, file.Start)
	}
	// The whole text is masked before it is cut, since part of a secret cannot be recognised.
	text, isText := file.Text(masker)
	lines := slices.Collect(strings.Lines(text))
	first, last := max(source.StartLine, 1), min(cmp.Or(source.EndLine, len(lines)), len(lines))
	if !isText || first > last {
		return none, AttachmentError{name, msg.New("app.attach_no_lines", "{name} cannot be attached: it has no such lines", name)}
	}
	return a.newAttachments(ctx, masker, fmt.Sprintf("%s:%d-%d", file.Name, first, last), []byte(strings.Join(lines[first-1:last], "")))
}

func (a *App) newAttachments(ctx context.Context, masker *redact.Masker, name string, content []byte) ([]event.Attachment, error) {
	attached, err := attachment.OfFile(ctx, name, content, document.NewReader(a.Home), masker)
	if err != nil {
		return nil, AttachmentError{name, err}
	}
	return attached, nil
}

// Compose makes a message of what the user typed and attached. A slash command becomes what the model is sent for it.
func (a *App) Compose(ctx context.Context, dir, text string, attachments []event.Attachment) (event.UserMessage, error) {
	message := event.UserMessage{Text: strings.TrimSpace(text)}
	if len(message.Text) > attachment.MaxText {
		return message, attachment.TooLarge{Name: "the message", Limit: attachment.MaxText}
	}
	if message.Text == "" && len(attachments) == 0 {
		return message, ErrEmptyMessage
	}
	_, _, isCommand := extension.ParseSlashCommand(message.Text)
	if _, compacts := prompt.CompactCommand(message.Text); isCommand && !compacts {
		err := a.InLibrary(ctx, dir, func(l *extension.Library) error {
			restrictions, _, err := a.restrictions(ctx, l, dir, nil, nil)
			if err != nil {
				return err
			}
			if l.Workspace != nil {
				l.Workspace.SetRules(restrictions.Paths())
			}
			commands, problems := a.SlashCommands(ctx, l)
			message, err = extension.Expand(ctx, commands, problems, message)
			return err
		})
		if err != nil {
			return message, err
		}
	}
	message.Attachments = append(message.Attachments, attachments...)
	return message, nil
}
