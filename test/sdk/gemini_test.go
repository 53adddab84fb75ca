package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"google.golang.org/genai"

	"ambit/internal/modeltest"
)

type geminiClient struct {
	sdk      *genai.Client
	contents []*genai.Content
}

func newGemini(t *testing.T, base string) client {
	sdk, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		APIKey: key, Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: strings.TrimSuffix(base, "v1beta"), APIVersion: "v1beta"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return &geminiClient{sdk, genai.Text(question)}
}

func (c *geminiClient) next(ctx context.Context) (got reading, err error) {
	said, results := &genai.Content{Role: genai.RoleModel}, &genai.Content{Role: genai.RoleUser}
	for chunk, err := range c.sdk.Models.GenerateContentStream(ctx, modeltest.Model, c.contents, nil) {
		if err != nil {
			return got, err
		}
		for _, candidate := range chunk.Candidates {
			got.Length = candidate.FinishReason == genai.FinishReasonMaxTokens
			for _, part := range candidate.Content.Parts {
				switch call := part.FunctionCall; {
				case call != nil:
					arguments, err := json.Marshal(call.Args)
					if err != nil {
						return got, err
					}
					got.Calls = append(got.Calls, modeltest.Call{ID: call.ID, Name: call.Name, Args: string(arguments)})
					response := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": answer}}
					results.Parts = append(results.Parts, &genai.Part{FunctionResponse: response})
				case part.Text == "":
					continue
				case part.Thought:
					got.Reasoning += part.Text
				default:
					got.Text += part.Text
				}
				said.Parts = append(said.Parts, part)
			}
		}
		if usage := chunk.UsageMetadata; usage != nil {
			got.Usage = modeltest.Usage{
				Input: int(usage.PromptTokenCount), Cached: int(usage.CachedContentTokenCount),
				Output: int(usage.CandidatesTokenCount + usage.ThoughtsTokenCount), Reasoning: int(usage.ThoughtsTokenCount),
			}
		}
	}
	c.contents = append(c.contents, said, results)
	return got, nil
}

func (c *geminiClient) models(ctx context.Context) (ids []string, err error) {
	for model, err := range c.sdk.Models.All(ctx) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, model.Name)
	}
	return ids, nil
}

func (*geminiClient) failure(err error) (int, string) {
	failure, _ := errors.AsType[genai.APIError](err)
	return failure.Code, failure.Message
}
