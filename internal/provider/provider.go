// Package provider opens a model at an endpoint. It picks the driver for the
// endpoint's protocol; the drivers are its subpackages, and package wire holds
// what they share.
package provider

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"ambit/internal/egress"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/provider/anthropic"
	"ambit/internal/provider/chat"
	"ambit/internal/provider/gemini"
	"ambit/internal/provider/ollama"
	"ambit/internal/provider/responses"
	"ambit/internal/provider/wire"
)

// Protocol names a wire protocol.
type Protocol string

// The protocols.
const (
	Responses Protocol = "responses"
	Chat      Protocol = "chat"
	Anthropic Protocol = "anthropic"
	Gemini    Protocol = "gemini"
)

// Ollama is Ollama's own API. Nobody chooses it: it takes the place of Chat where Describe finds that server.
const Ollama Protocol = chat.Ollama

// The runtimes of models on this device stand where a protocol does. They have no URL and no key, and package ondevice opens them.
const (
	Local   Protocol = "local"
	Browser Protocol = "browser"
)

// OnDevice reports whether p is such a runtime.
func (p Protocol) OnDevice() bool { return p == Local || p == Browser }

// Protocols lists every protocol that a service may speak.
func Protocols() []Protocol { return []Protocol{Responses, Chat, Anthropic, Gemini} }

// Endpoint is a model service.
type Endpoint struct {
	Protocol Protocol
	// BaseURL includes the version segment.
	BaseURL string
	// Key, Bearer, Header and Tokens are as in wire.Access.
	Key    string
	Bearer bool
	Header http.Header
	Tokens wire.TokenSource
	// ChatGPTPlan says that the tokens are a ChatGPT plan's, with which OpenAI takes a narrower kind of request.
	ChatGPTPlan bool
}

func (e Endpoint) access() wire.Access {
	return wire.Access{Key: strings.TrimSpace(e.Key), Bearer: e.Bearer, Header: e.Header, Tokens: e.Tokens}
}

// Secrets lists the endpoint's credentials.
func (e Endpoint) Secrets() []string { return e.access().Secrets() }

// Options are the settings of a model. HTTP and Model are required.
type Options = wire.Options

type driver struct {
	open   func(wire.Config) llm.Model
	models func(context.Context, wire.Config) ([]llm.ModelInfo, error)
}

func driverFor(protocol Protocol) (driver, error) {
	switch protocol {
	case Responses:
		return driver{responses.Open, chat.Models}, nil
	case Chat:
		return driver{chat.Open, chat.Models}, nil
	case Ollama:
		return driver{ollama.Open, chat.Models}, nil
	case Anthropic:
		return driver{anthropic.Open, anthropic.Models}, nil
	case Gemini:
		return driver{gemini.Open, gemini.Models}, nil
	default:
		return driver{}, msg.New("provider.unknown_protocol", "unknown protocol {protocol:q}: use responses, chat, anthropic or gemini", protocol)
	}
}

// Open returns a model for one conversation. It makes no request.
func Open(endpoint Endpoint, options Options) (llm.Model, error) {
	driver, config, err := configure(endpoint, options)
	if err != nil {
		return nil, err
	}
	if config.Model == "" {
		return nil, msg.New("provider.no_model", "no model is chosen: name one with --model (`ambit models` lists them)")
	}
	return driver.open(config), nil
}

// ListModels returns the models that an endpoint offers, sorted by id.
func ListModels(ctx context.Context, endpoint Endpoint, client egress.Doer) ([]llm.ModelInfo, error) {
	driver, config, err := configure(endpoint, Options{HTTP: client})
	if err != nil {
		return nil, err
	}
	if endpoint.onVertex() {
		return nil, errNoListing
	}
	models, err := driver.models(ctx, config)
	slices.SortFunc(models, func(a, b llm.ModelInfo) int { return strings.Compare(a.ID, b.ID) })
	return models, err
}

// Describe asks a server of either OpenAI protocol about one model.
func Describe(ctx context.Context, endpoint Endpoint, client egress.Doer, model string) (llm.ModelInfo, error) {
	_, config, err := configure(endpoint, Options{HTTP: client, Model: model})
	if err != nil {
		return llm.ModelInfo{}, err
	}
	models, err := chat.Models(ctx, config)
	if len(models) == 0 {
		return llm.ModelInfo{}, err
	}
	return models[0], err
}

// For returns the best way to reach a model at the endpoint.
func (e Endpoint) For(model llm.ModelInfo) Endpoint {
	if e.Protocol == Chat && model.Server == chat.Ollama {
		e.Protocol = Ollama
	}
	return e
}

func configure(endpoint Endpoint, options Options) (driver, wire.Config, error) {
	config := wire.Config{Options: options, Protocol: string(endpoint.Protocol), Access: endpoint.access()}
	config.Model = strings.TrimSpace(config.Model)
	endpoint.fitPlatform(&config)
	driver, err := driverFor(endpoint.Protocol)
	if err != nil {
		return driver, config, err
	}
	if strings.ContainsFunc(config.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return driver, config, msg.New("provider.key_characters", "the API key holds a line break or another character that no key has: copy it again")
	}
	config.BaseURL, _, err = CheckURL(endpoint.BaseURL)
	return driver, config, err
}

// CheckURL returns a base URL in normal form, and the origin that a key for it
// is bound to. It accepts HTTPS, or HTTP on loopback, without credentials, a
// query or a fragment. Its errors do not repeat the URL, which may hold a secret.
func CheckURL(base string) (normal, origin string, err error) {
	base = strings.TrimSpace(base)
	if strings.ContainsAny(base, "?#") {
		return "", "", msg.New("provider.url_query", "a provider's URL cannot have a query or a fragment: end it at the version, as in https://example.com/v1")
	}
	if !strings.Contains(base, "://") {
		return "", "", msg.New("provider.url_scheme", "a provider's URL starts with https://, or with http:// on this machine, as in http://localhost:11434/v1")
	}
	if normal, _, err = egress.NormalURL(base); err != nil {
		return "", "", msg.New("provider.url_unreadable", "a provider's URL looks like https://example.com/v1: {cause}", err)
	}
	parsed, err := url.Parse(normal)
	if err != nil {
		return "", "", msg.New("provider.url_form", "a provider's URL looks like https://example.com/v1")
	}
	if parsed.Scheme != "https" && !wire.Loopback(parsed.Hostname()) {
		return "", "", msg.New("provider.url_insecure", "a provider's URL must use https unless it is on this machine: for a server elsewhere, forward its port to localhost (ssh -L)")
	}
	return trimOperation(strings.TrimRight(normal, "/")), parsed.Scheme + "://" + parsed.Host, nil
}

// Hosted reports whether a checked base URL is off this machine. A model on this device has none.
func Hosted(baseURL string) bool {
	parsed, err := url.Parse(baseURL)
	return baseURL != "" && (err != nil || !wire.Loopback(parsed.Hostname()))
}

// trimOperation makes a base of the whole URL that a service's examples post to.
func trimOperation(address string) string {
	for _, operation := range []string{"/responses", "/messages"} {
		if strings.HasSuffix(address, "/v1"+operation) {
			return strings.TrimSuffix(address, operation)
		}
	}
	return strings.TrimSuffix(address, "/chat/completions")
}
