package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/store"
	"ambit/internal/workspace/attachment"
)

func (s *Server) compose(ctx context.Context, c store.Conversation, draft api.NewMessage) (event.UserMessage, error) {
	attachments, err := s.attach(ctx, c, draft.Attachments)
	if err != nil {
		return event.UserMessage{}, err
	}
	message, err := s.App.Compose(ctx, c.Workspace, draft.Text, attachments)
	message.ID = draft.ID
	return message, err
}

func (s *Server) attach(ctx context.Context, c store.Conversation, all []api.NewAttachment) ([]event.Attachment, error) {
	var sources []app.Source
	for _, given := range all {
		name := cmp.Or(given.Path, given.Name, "attachment")
		if given.Text != "" && given.Data != nil || given.Path != "" && (given.Text != "" || given.Data != nil) {
			return nil, api.Fail(api.InvalidAttachment, msg.New("api.attachment_sources", "{name} cannot be attached: give only one of text, data and path", name)).With(api.Params{Name: name})
		}
		sources = append(sources, app.Source{
			Name: name, Content: append(given.Data, given.Text...), WorkspaceFile: given.Path, StartLine: given.StartLine, EndLine: given.EndLine,
		})
	}
	return s.App.Attach(ctx, c, sources)
}

// checkAttachments refuses a message's JSON at its first attachment that is too large, without decoding the others.
func checkAttachments(body string) *api.Error {
	all := cmp.Or(gjson.Get(body, "attachments").Raw, gjson.Get(body, "message.attachments").Raw)
	for _, given := range gjson.Parse(all).ForEach {
		if len(given.Raw) <= attachment.MaxText {
			continue
		}
		name := fmt.Sprintf("%.1000s", cmp.Or(given.Get("name").Str, "attachment")) // it is not validated yet
		data, _ := base64.StdEncoding.DecodeString(given.Get("data").Str)           // decoding the body reports a failure
		err := attachment.CheckSize(name, append(data, given.Get("text").Str...))
		if large, ok := errors.AsType[attachment.TooLarge](err); ok {
			return tooLarge(err, large)
		}
	}
	return nil
}
