package sdk

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"ambit/internal/modeltest"
)

type anthropicClient struct {
	sdk      anthropic.Client
	messages []anthropic.MessageParam
}

func newAnthropic(_ *testing.T, base string) client {
	return &anthropicClient{
		anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(strings.TrimSuffix(base, "v1")), option.WithAPIKey(key), option.WithMaxRetries(0)),
		[]anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
	}
}

func (c *anthropicClient) next(ctx context.Context) (got reading, err error) {
	stream := c.sdk.Messages.NewStreaming(ctx, anthropic.MessageNewParams{Model: modeltest.Model, MaxTokens: 1024, Messages: c.messages})
	defer stream.Close()
	var whole anthropic.Message
	for stream.Next() {
		if err := whole.Accumulate(stream.Current()); err != nil {
			return got, err
		}
	}
	var results []anthropic.ContentBlockParamUnion
	for _, block := range whole.Content {
		switch block := block.AsAny().(type) {
		case anthropic.TextBlock:
			got.Text += block.Text
		case anthropic.ThinkingBlock:
			got.Reasoning += block.Thinking
		case anthropic.ToolUseBlock:
			got.Calls = append(got.Calls, modeltest.Call{ID: block.ID, Name: block.Name, Args: string(block.Input)})
			results = append(results, anthropic.NewToolResultBlock(block.ID, answer, false))
		}
	}
	c.messages = append(c.messages, whole.ToParam(), anthropic.NewUserMessage(results...))
	got.Length = whole.StopReason == anthropic.StopReasonMaxTokens
	got.Usage = modeltest.Usage{
		Input: int(whole.Usage.InputTokens + whole.Usage.CacheReadInputTokens), Cached: int(whole.Usage.CacheReadInputTokens),
		Output: int(whole.Usage.OutputTokens), Reasoning: int(whole.Usage.OutputTokensDetails.ThinkingTokens),
	}
	return got, stream.Err()
}

func (c *anthropicClient) models(ctx context.Context) (ids []string, err error) {
	pages := c.sdk.Models.ListAutoPaging(ctx, anthropic.ModelListParams{})
	for pages.Next() {
		ids = append(ids, pages.Current().ID)
	}
	return ids, pages.Err()
}

func (*anthropicClient) failure(err error) (int, string) {
	if failure, ok := errors.AsType[*anthropic.Error](err); ok {
		return failure.StatusCode, failure.RawJSON()
	}
	return 0, ""
}
