package mcp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/redact"
	"ambit/internal/truncate"
)

// Prompt is a server's prompt.
type Prompt struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Arguments   []Argument `json:"arguments"`
}

// Argument is something that a prompt takes.
type Argument struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// Command is the prompt's name as a slash command, without the slash.
func (p Prompt) Command(s Server) string { return strings.ToLower(s.Name + ":" + usableName(p.Name)) }

// Hint says which arguments the prompt takes, such as "city=… [state=…]".
func (p Prompt) Hint() string {
	var words []string
	for _, argument := range p.Arguments {
		if argument.Required {
			words = append(words, argument.Name+"=…")
		} else {
			words = append(words, "["+argument.Name+"=…]")
		}
	}
	return strings.Join(words, " ")
}

func (in *instance) learnPrompts(ctx context.Context, catalog *Catalog) error {
	for offered, err := range in.session.Prompts(ctx, nil) {
		if err != nil {
			return err
		}
		if len(catalog.Prompts) == maxPrompts {
			catalog.Dropped = append(catalog.Dropped, msg.New("mcp.too_many_prompts", "its prompts past the limit of {limit} are left out", maxPrompts))
			break
		}
		if offered == nil {
			continue
		}
		prompt := Prompt{Name: truncate.End(offered.Name, maxToolName), Description: in.describe(cmp.Or(offered.Description, offered.Title))}
		for _, argument := range offered.Arguments {
			if argument != nil {
				prompt.Arguments = append(prompt.Arguments, Argument{truncate.End(argument.Name, maxToolName), argument.Required})
			}
		}
		catalog.Prompts = append(catalog.Prompts, prompt)
	}
	return nil
}

// bind takes NAME=value words, and gives the others to the remaining arguments in order. A lone argument gets the whole line.
func (p Prompt) bind(line string) (map[string]string, error) {
	line = strings.TrimSpace(line)
	words, err := proc.Split(line)
	if len(p.Arguments) == 1 && line != "" && (err != nil || len(words) > 1) {
		words, err = []string{line}, nil
	}
	if err != nil && line != "" {
		return nil, msg.New("mcp.prompt_arguments", "its arguments cannot be read ({cause}). Put quotes around each value", err)
	}
	values := map[string]string{}
	var rest []string
	for _, word := range words {
		if name, value, named := strings.Cut(word, "="); named && slices.ContainsFunc(p.Arguments, func(a Argument) bool { return a.Name == name }) {
			values[name] = value
		} else {
			rest = append(rest, word)
		}
	}
	for _, argument := range p.Arguments {
		if _, given := values[argument.Name]; !given && len(rest) > 0 {
			values[argument.Name], rest = rest[0], rest[1:]
		} else if !given && argument.Required {
			return nil, msg.New("mcp.prompt_needs", "it needs {name}. It takes: {hint}", argument.Name, p.Hint())
		}
	}
	if len(rest) > 0 && len(p.Arguments) > 0 {
		return nil, msg.New("mcp.prompt_too_many", "it got too many arguments; put quotes around a value with spaces. It takes: {hint}", p.Hint())
	}
	return values, nil
}

// Expand gets a prompt from its server. What the server wrote is attached, as outside content.
func (m *Manager) Expand(ctx context.Context, s Server, p Prompt, arguments string) (event.UserMessage, error) {
	values, err := p.bind(arguments)
	if err != nil {
		return event.UserMessage{}, msg.Mark(err, ErrInvalid)
	}
	masker := redact.New(nil)
	result, err := ask(ctx, m, s, masker, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.Name, Arguments: values})
	})
	if err != nil {
		return event.UserMessage{}, err
	}
	c := m.newContent(masker)
	for _, message := range result.Messages {
		if message == nil {
			continue
		}
		if message.Role == "assistant" {
			c.texts = append(c.texts, "[the assistant's part]")
		}
		c.add(ctx, message.Content)
	}
	name := p.Command(s)
	message := event.UserMessage{
		Text:        strings.TrimSpace("Do as the attached prompt says. I chose it from the MCP server " + s.Name + ".\n\n" + arguments),
		Attachments: []event.Attachment{{Name: name, Text: c.text(), Outside: true}},
	}
	for _, picture := range c.images {
		message.Attachments = append(message.Attachments, event.Attachment{Name: name, Image: &picture, Outside: true})
	}
	return message, nil
}
