package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"ambit/internal/llm"
	"ambit/internal/provider/fit"
	"ambit/internal/provider/wire"
)

// The local servers that tell of their models outside the OpenAI protocols, as ModelInfo.Server names them.
const (
	Ollama   = "ollama"
	LlamaCpp = "llamacpp"
	LMStudio = "lmstudio"
)

// local asks such a server. What it does not answer stays unknown.
type local struct {
	client *wire.Client
	root   string
}

func (l local) get(ctx context.Context, path string) gjson.Result {
	var body json.RawMessage
	_ = l.client.Get(ctx, l.root+path, &body)
	return gjson.ParseBytes(body)
}

func (l local) llamaCpp(ctx context.Context, models []llm.ModelInfo) {
	props := l.get(ctx, "/props")
	window := int(props.Get("default_generation_settings.n_ctx").Int())
	if window <= 0 {
		return
	}
	// Older builds give only the template.
	noTools := props.Get("chat_template").Str != "" && !strings.Contains(props.Get("chat_template").Str, "tools") && !props.Get("chat_template_tool_use").Exists()
	if said := props.Get("chat_template_caps.supports_tools"); said.IsBool() {
		noTools = !said.Bool()
	}
	for i := range models {
		models[i].Server, models[i].ContextWindow, models[i].NoTools = LlamaCpp, window, noTools
	}
}

func (l local) ollama(ctx context.Context, models []llm.ModelInfo) {
	loaded := map[string]int{}
	for _, running := range l.get(ctx, "/api/ps").Get("models").Array() {
		loaded[running.Get("name").Str] = int(running.Get("context_length").Int())
	}
	var asking errgroup.Group
	asking.SetLimit(4)
	for i := range models {
		model := &models[i]
		model.ContextWindow = cmp.Or(loaded[model.ID], loaded[model.ID+":latest"], model.ContextWindow)
		asking.Go(func() error {
			var shown json.RawMessage
			err := l.client.PostJSON(ctx, l.root+"/api/show", wire.Object{"model": model.ID}, &shown)
			readShown(gjson.ParseBytes(shown), model)
			return err
		})
	}
	_ = asking.Wait() // each failure leaves one model less known
}

// readShown gives an Ollama model the context to ask for: what fits this machine,
// or more where the user has set more for the model or has it loaded so.
func readShown(shown gjson.Result, model *llm.ModelInfo) {
	facts := shown.Get("model_info").Map()
	if len(facts) == 0 {
		return
	}
	model.Server, model.Parameters = Ollama, facts["general.parameter_count"].Int()
	if can := shown.Get("capabilities"); can.IsArray() {
		model.NoTools = !can.Get(`#(=="tools")`).Exists()
	}
	shape := fit.ShapeOf(model.Parameters/8*5, func(key string) (numbers []int64) { // most have about five bits a weight
		for _, number := range facts[facts["general.architecture"].Str+"."+key].Array() {
			numbers = append(numbers, number.Int())
		}
		return numbers
	})
	var set int
	if words := strings.Fields(shown.Get("parameters").Str); slices.Contains(words[:max(len(words)-1, 0)], "num_ctx") {
		set, _ = strconv.Atoi(words[slices.Index(words, "num_ctx")+1])
	}
	window := max(shape.Window(fit.Memory()), set, model.ContextWindow)
	if shown.Get("remote_host").Str != "" || strings.HasSuffix(model.ID, "cloud") {
		window = max(window, shape.Trained) // it does not run here
	}
	model.ContextWindow = min(window, cmp.Or(shape.Trained, window))
}

// lmStudio knows a size only for a model that is loaded.
func (l local) lmStudio(ctx context.Context, models []llm.ModelInfo) {
	told := map[string]llm.ModelInfo{}
	for _, entry := range l.get(ctx, "/api/v1/models").Get("models").Array() {
		info := llm.ModelInfo{Parameters: parameters(entry.Get("params_string").Str), NoTools: entry.Get("capabilities.trained_for_tool_use").Type == gjson.False}
		info.ContextWindow = int(entry.Get("loaded_instances.0.config.context_length").Int())
		told[entry.Get("key").Str] = info
		for _, instance := range entry.Get("loaded_instances").Array() {
			info.ContextWindow = int(instance.Get("config.context_length").Int())
			told[instance.Get("id").Str] = info
		}
	}
	if len(told) == 0 { // before version 0.4
		for _, entry := range l.get(ctx, "/api/v0/models").Get("data").Array() {
			told[entry.Get("id").Str] = llm.ModelInfo{ContextWindow: int(entry.Get("loaded_context_length").Int())}
		}
	}
	for i, model := range models {
		if info, ok := told[model.ID]; ok {
			info.ID, info.Server = model.ID, LMStudio
			models[i] = info
		}
	}
}

// parameters reads a count such as 270M, 7B, 8x7B or 26B-A4B, or returns zero.
func parameters(text string) int64 {
	text, _, _ = strings.Cut(strings.ToUpper(text), "-")
	count := 1.0
	for unit, worth := range map[string]float64{"M": 1e6, "B": 1e9, "T": 1e12} {
		if number, ok := strings.CutSuffix(text, unit); ok {
			for factor := range strings.SplitSeq(number, "X") {
				n, _ := strconv.ParseFloat(factor, 64)
				count *= n
			}
			return int64(count * worth)
		}
	}
	return 0
}
