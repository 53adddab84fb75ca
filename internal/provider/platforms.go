package provider

import (
	"net/url"
	"strings"

	"ambit/internal/msg"
	"ambit/internal/provider/wire"
)

var errNoListing = msg.New("provider.vertex_no_list", "there is no list of a Vertex project's models. Take a model's ID from the Model Garden, and give it with --model")

// onVertex goes by the path, which is the same in every region and behind a gateway.
func (e Endpoint) onVertex() bool {
	return strings.Contains(e.BaseURL, "/locations/") && strings.Contains(e.BaseURL, "/publishers/")
}

// fitPlatform sets up what differs where a protocol is spoken by other means than its vendor's own API and key.
func (e Endpoint) fitPlatform(config *wire.Config) {
	config.Bearer = config.Bearer || e.onVertex()
	switch {
	case e.Protocol == Anthropic && e.onVertex():
		config.Rewrite = forVertex(config.Model)
	case e.Protocol == Responses && e.ChatGPTPlan:
		config.Rewrite, config.NoOutputBound = forChatGPTPlan, true
	}
}

// forVertex moves the model to the path, and the version to the body.
func forVertex(model string) func(*wire.Head) {
	return func(head *wire.Head) {
		head.Path = "/models/" + url.PathEscape(model) + ":streamRawPredict"
		head.Fields["anthropic_version"] = "vertex-2023-10-16"
		delete(head.Fields, "model")
	}
}

// forChatGPTPlan declares the tools in the first item of the input, and leaves out the fields that a plan refuses.
func forChatGPTPlan(head *wire.Head) {
	if tools, ok := head.Fields["tools"]; ok {
		head.First = wire.Object{"type": "additional_tools", "role": "developer", "tools": tools}
	}
	delete(head.Fields, "tools")
	delete(head.Fields, "max_output_tokens")
	delete(head.Fields, "temperature")
}
