package acp

import (
	"context"
	"errors"
	"slices"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"ambit/internal/app"
	"ambit/internal/event"
	"ambit/internal/policy"
	"ambit/internal/session"
	"ambit/internal/store"
	"ambit/internal/terminal"
)

// inOwnWords is what the model is told for an answer that has to be typed, for which a permission request has no field.
const inOwnWords = "(The user will answer in their next message. End your reply with the question.)"

func option[T ~string](id T, kind sdk.PermissionOptionKind, name string) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Kind: kind, Name: name}
}

// choose returns the id of the option that the user picked. Anything else is no answer.
func (c *chat) choose(ctx context.Context, about sdk.ToolCallUpdate, options []sdk.PermissionOption) (string, error) {
	reply, err := c.agent.editor().RequestPermission(ctx, sdk.RequestPermissionRequest{SessionId: c.id, ToolCall: about, Options: options})
	if err != nil {
		return "", err
	}
	picked := reply.Outcome.Selected
	if picked == nil || !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == picked.OptionId }) {
		return "", errors.New("the question was not answered")
	}
	return string(picked.OptionId), nil
}

// asker is a chat's session.Approver.
type asker struct {
	chat *chat
	view *view
}

func (a asker) Approve(ctx context.Context, question *event.Question) (session.Answer, error) {
	if question.Prompt != "" {
		text, err := a.askQuestion(ctx, question)
		return session.Answer{Hash: question.Hash, Choice: session.Yes, Reason: text}, err
	}
	options := []sdk.PermissionOption{option(session.Yes, sdk.PermissionOptionKindAllowOnce, "Allow")}
	if len(question.Rules) > 0 {
		options = append(options,
			option(session.ThisConversation, sdk.PermissionOptionKindAllowAlways, "Allow in this conversation"),
			option(session.Always, sdk.PermissionOptionKindAllowAlways, "Always allow"))
	}
	options = append(options, option(session.No, sdk.PermissionOptionKindRejectOnce, "Deny"))
	choice, err := a.chat.choose(ctx, request(question.Calls[0], question.Title, a.view.describe(question)), options)
	return session.Answer{Hash: question.Hash, Choice: session.Choice(choice)}, err
}

// askQuestion passes on a question of the model's.
func (a asker) askQuestion(ctx context.Context, question *event.Question) (string, error) {
	if len(question.Choices) == 0 {
		return inOwnWords, nil
	}
	var options []sdk.PermissionOption
	for i, choice := range question.Choices {
		options = append(options, option(strconv.Itoa(i), sdk.PermissionOptionKindAllowOnce, terminal.Name(choice)))
	}
	options = append(options, option("other", sdk.PermissionOptionKindRejectOnce, "Something else"))
	picked, err := a.chat.choose(ctx, request(question.Calls[0], "The model asks: "+question.Title, verbatim(question.Prompt)), options)
	if i, notNumber := strconv.Atoi(picked); notNumber == nil {
		return question.Choices[i], nil
	}
	return inOwnWords, err
}

func request(call, title string, content []sdk.ToolCallContent) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(call), Title: sdk.PatchSet(terminal.Name(title)), Content: sdk.PatchSet(content)}
}

// ensureTrust asks, once a session, about a folder that is not trusted.
func (c *chat) ensureTrust(ctx context.Context) error {
	dir := c.record.Workspace
	if trust, err := c.agent.App.Trust(ctx, dir); err != nil || trust.Trusted() || c.declined {
		return err
	}
	auto, err := c.agent.App.DescribeAuto(ctx, dir)
	if err != nil {
		return err
	}
	call, title := sdk.ToolCallId("trust-"+store.NewID()), "Do you trust "+terminal.Name(dir)+"?"
	content := verbatim("Ambit will follow its AGENTS.md, send the model what it reads there, and work in it.\nWhat it changes can be undone.")
	c.send(sdk.StartToolCall(call, title, sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(content)))
	// Editors that approve by themselves take the first, so that is the narrowest.
	picked, err := c.choose(ctx, request(string(call), title, content), []sdk.PermissionOption{
		option(policy.ApproveAsk, sdk.PermissionOptionKindAllowAlways, "Trust, and ask before each change and command"),
		option(policy.ApproveEdits, sdk.PermissionOptionKindAllowAlways, "Trust, and change files without asking"),
		option(policy.ApproveAuto, sdk.PermissionOptionKindAllowAlways, "Trust, in auto mode: "+auto.Text),
		option(session.No, sdk.PermissionOptionKindRejectOnce, "Go on without this folder"),
	})
	if c.declined = picked == string(session.No); err == nil && !c.declined {
		err = c.agent.App.SetTrust(ctx, dir, app.Trust{Approval: policy.Approval(picked)})
	}
	if c.send(sdk.UpdateToolCall(call, sdk.WithUpdateStatus(ended(err != nil || c.declined)))); err != nil || c.declined {
		return err
	}
	if err := c.offerRepository(ctx); err != nil {
		return err
	}
	if err := c.changeModes(ctx, func(m *session.Modes) { m.Approval = "" }); err != nil { // the folder's
		return err
	}
	c.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: c.currentMode(ctx)}})
	c.listCommands(ctx)
	return nil
}

// offerRepository asks whether runs may change the whole repository of which the folder is a part.
func (c *chat) offerRepository(ctx context.Context) error {
	top := c.agent.App.RepositoryToOffer(ctx, c.record.Workspace)
	if top == "" {
		return nil
	}
	call, title := sdk.ToolCallId("repository-"+store.NewID()), "Work in the whole repository, "+terminal.Name(top)+"?"
	content := verbatim("Ambit can then change its other folders too, and use Git in the sandbox.\nWhat it changes can be undone.")
	c.send(sdk.StartToolCall(call, title, sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(content)))
	const whole = "whole"
	picked, err := c.choose(ctx, request(string(call), title, content), []sdk.PermissionOption{
		option(session.No, sdk.PermissionOptionKindRejectOnce, "Only this folder"),
		option(whole, sdk.PermissionOptionKindAllowAlways, "The whole repository"),
	})
	if err == nil && picked == whole {
		err = c.agent.App.Store.AddGrant(ctx, c.record.Workspace, app.WriteDirGrant(top))
	}
	c.send(sdk.UpdateToolCall(call, sdk.WithUpdateStatus(ended(err != nil))))
	return err
}
