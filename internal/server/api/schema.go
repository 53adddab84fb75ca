package api

import (
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"ambit/internal/connect"
	"ambit/internal/event"
	"ambit/internal/llm"
	"ambit/internal/msg"
	"ambit/internal/policy"
	"ambit/internal/provider"
	"ambit/internal/tool"
)

const schemas = "#/components/schemas/"

// Event is an event of a conversation, in the form that `ambit run --json` prints.
type Event struct{ event.Event }

// Schema describes events as a union that their type tells apart.
func (Event) Schema(registry huma.Registry) *huma.Schema {
	union := &huma.Schema{Discriminator: &huma.Discriminator{PropertyName: "type", Mapping: map[string]string{}}}
	for _, payload := range slices.Concat(event.Stored(), event.Live()) {
		data := reflect.TypeOf(payload).Elem()
		name := schemaName(data, "") + "Event"
		registry.Map()[name] = &huma.Schema{Type: huma.TypeObject, Required: []string{"time", "type", "data"}, Properties: map[string]*huma.Schema{
			"seq":          {Type: huma.TypeInteger, Format: "int64", Description: "Absent from an event that is not stored."},
			"conversation": {Type: huma.TypeString},
			"run":          {Type: huma.TypeString},
			"time":         {Type: huma.TypeString, Format: "date-time"},
			"type":         {Type: huma.TypeString, Enum: []any{payload.Type()}},
			"data":         registry.Schema(data, true, ""),
		}}
		union.OneOf = append(union.OneOf, &huma.Schema{Ref: schemas + name})
		union.Discriminator.Mapping[payload.Type()] = schemas + name
	}
	registry.Map()["Event"] = union
	return &huma.Schema{Ref: schemas + "Event"}
}

// NewRegistry returns a registry that gives the API's types their public names.
func NewRegistry() huma.Registry { return huma.NewMapRegistry(schemas, schemaName) }

// schemaName is a type's name in the API: its name in Go, unless that clashes or was published otherwise.
func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[llm.Result]():
		return "CallResult"
	case reflect.TypeFor[tool.Result]():
		return "ToolResult"
	case reflect.TypeFor[msg.Message]():
		return "Msg"
	case reflect.TypeFor[llm.Tool]():
		return "ToolDefinition"
	case reflect.TypeFor[event.ContextUpdate]():
		return "News"
	case reflect.TypeFor[connect.Localized]():
		return "Words"
	}
	if strings.HasPrefix(t.Name(), "Page[") {
		return strings.TrimPrefix(huma.DefaultSchemaNamer(t, hint), "Page") + "Page"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

func words[T ~string](values ...T) []any {
	var all []any
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// enums gives the values of fields, by the name of their Go type or as Schema.field.
func enums() map[string][]any {
	return map[string][]any{
		"api.Code":            words(Codes()...),
		"event.Outcome":       words(event.Finished, event.Failed, event.Limited, event.Interrupted, event.Parked),
		"llm.DeltaKind":       words(llm.DeltaText, llm.DeltaReasoning, llm.DeltaCall, llm.DeltaNotice),
		"llm.Effort":          words(llm.Efforts()...),
		"llm.Kind":            words(llm.KindText, llm.KindReasoning, llm.KindImage, llm.KindCall, llm.KindResult),
		"llm.Role":            words(llm.User, llm.Assistant),
		"llm.Stop":            words(llm.StopEnd, llm.StopLength, llm.StopRefusal),
		"policy.Approval":     words(policy.Approvals()...),
		"policy.Mode":         words(policy.Modes()...),
		"provider.Protocol":   words(append(provider.Protocols(), provider.Local, provider.Browser)...),
		"tool.Op":             words(tool.Create, tool.Modify, tool.Delete, tool.Move),
		"tool.Sandbox":        words(tool.SandboxFull, tool.SandboxReduced, tool.SandboxOff),
		"RunStarted.approval": words(policy.Approvals()...),
		"RunStarted.mode":     words(policy.Modes()...),
		"Changed.topic": words(event.TopicLive, event.TopicConversations, event.TopicProviders, event.TopicPrices, event.TopicSettings, event.TopicVault, event.TopicWorkspaces, event.TopicRules,
			event.TopicExtensions, event.TopicMemory, event.TopicServers, event.TopicConnections, event.TopicGoals, event.TopicAutomations, event.TopicDevice, event.TopicHost),
	}
}

// AddEnums completes the registered schemas with the values of types whose packages know nothing of HTTP.
func AddEnums(registry huma.Registry) {
	known := enums()
	for name, schema := range registry.Map() {
		t := registry.TypeFromRef(schemas + name)
		if t == nil {
			continue
		}
		for _, field := range reflect.VisibleFields(t) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			values := slices.Concat(known[field.Type.String()], known[name+"."+key])
			if t == reflect.TypeFor[ConversationSettingsPatch]() && known[field.Type.Elem().String()] != nil {
				values = append(words(""), known[field.Type.Elem().String()]...)
			}
			if property := schema.Properties[key]; property != nil && len(values) > 0 {
				property.Enum = values
				property.PrecomputeMessages()
			}
		}
	}
}
