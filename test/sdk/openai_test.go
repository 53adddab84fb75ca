package sdk

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"ambit/internal/modeltest"
)

type openAI struct{ sdk openai.Client }

func newOpenAI(base string) openAI {
	return openAI{openai.NewClient(option.WithBaseURL(base), option.WithAPIKey(key), option.WithMaxRetries(0))}
}

func (c openAI) models(ctx context.Context) (ids []string, err error) {
	pages := c.sdk.Models.ListAutoPaging(ctx)
	for pages.Next() {
		ids = append(ids, pages.Current().ID)
	}
	return ids, pages.Err()
}

func (openAI) failure(err error) (int, string) {
	if failure, ok := errors.AsType[*openai.Error](err); ok {
		return failure.StatusCode, failure.Message
	}
	return 0, ""
}

type responsesClient struct {
	openAI
	input responses.ResponseInputParam
}

func newResponses(_ *testing.T, base string) client {
	return &responsesClient{newOpenAI(base), responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(question, "user")}}
}

func (c *responsesClient) next(ctx context.Context) (got reading, err error) {
	stream := c.sdk.Responses.NewStreaming(ctx, responses.ResponseNewParams{
		Model: modeltest.Model, Store: openai.Bool(false), Input: responses.ResponseNewParamsInputUnion{OfInputItemList: c.input},
	})
	defer stream.Close()
	var final responses.Response
	arguments := map[string]string{}
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			got.Text += event.Delta
		case responses.ResponseReasoningSummaryTextDeltaEvent:
			got.Reasoning += event.Delta
		case responses.ResponseFunctionCallArgumentsDeltaEvent:
			arguments[event.ItemID] += event.Delta
		case responses.ResponseCompletedEvent:
			final = event.Response
		case responses.ResponseIncompleteEvent:
			final = event.Response
		case nil:
			return got, errors.New("unknown event " + stream.Current().Type)
		}
	}
	var results responses.ResponseInputParam
	for _, item := range final.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseReasoningItem:
			c.input = append(c.input, responses.ResponseInputItemUnionParam{OfReasoning: new(item.ToParam())})
		case responses.ResponseOutputMessage:
			c.input = append(c.input, responses.ResponseInputItemUnionParam{OfOutputMessage: new(item.ToParam())})
		case responses.ResponseFunctionToolCall:
			got.Calls = append(got.Calls, modeltest.Call{ID: item.CallID, Name: item.Name, Args: arguments[item.ID]})
			c.input = append(c.input, responses.ResponseInputItemUnionParam{OfFunctionCall: new(item.ToParam())})
			result := responses.ResponseInputItemParamOfFunctionCallOutput(answer)
			result.OfFunctionCallOutput.CallID = openai.String(item.CallID)
			results = append(results, result)
		}
	}
	c.input = append(c.input, results...)
	got.Length = final.IncompleteDetails.Reason == "max_output_tokens"
	got.Usage = modeltest.Usage{
		Input: int(final.Usage.InputTokens), Cached: int(final.Usage.InputTokensDetails.CachedTokens),
		Output: int(final.Usage.OutputTokens), Reasoning: int(final.Usage.OutputTokensDetails.ReasoningTokens),
	}
	return got, stream.Err()
}

type chatClient struct {
	openAI
	messages []openai.ChatCompletionMessageParamUnion
}

func newChat(_ *testing.T, base string) client {
	return &chatClient{newOpenAI(base), []openai.ChatCompletionMessageParamUnion{openai.UserMessage(question)}}
}

func (c *chatClient) next(ctx context.Context) (got reading, err error) {
	stream := c.sdk.Chat.Completions.NewStreaming(ctx, openai.ChatCompletionNewParams{
		Model: modeltest.Model, Messages: c.messages,
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	})
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			return got, errors.New("the SDK refused a chunk")
		}
		for _, choice := range stream.Current().Choices {
			// Reasoning is an extension, which the SDK keeps as raw JSON.
			if text, err := strconv.Unquote(choice.Delta.JSON.ExtraFields["reasoning_content"].Raw()); err == nil {
				got.Reasoning += text
			}
		}
	}
	if stream.Err() != nil {
		return got, stream.Err()
	}
	choice := whole.Choices[0]
	got.Text, got.Length = choice.Message.Content, choice.FinishReason == "length"
	c.messages = append(c.messages, choice.Message.ToParam())
	for _, call := range choice.Message.ToolCalls {
		got.Calls = append(got.Calls, modeltest.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		c.messages = append(c.messages, openai.ToolMessage(answer, call.ID))
	}
	got.Usage = modeltest.Usage{
		Input: int(whole.Usage.PromptTokens), Cached: int(whole.Usage.PromptTokensDetails.CachedTokens),
		Output: int(whole.Usage.CompletionTokens), Reasoning: int(whole.Usage.CompletionTokensDetails.ReasoningTokens),
	}
	return got, nil
}
