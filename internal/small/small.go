// Package small fits the tools to a model with few parameters or a small window.
//
// Such a model is offered a handful of tools, in few words, picked by the words
// of the first request. The list then stays as it is, so that each request
// extends the last; the other tools are reached through find_tools and call_tool.
package small

import (
	"context"
	"fmt"
	"slices"

	"ambit/internal/event"
	"ambit/internal/msg"
	"ambit/internal/tool"
	"ambit/internal/tools/finder"
)

const (
	// A model is small with fewer parameters than this, or with a window of at most so many tokens.
	fewParameters = 10_000_000_000
	narrowWindow  = 8192

	// The bounds on a result, in bytes.
	minResultLimit, defaultResultLimit, maxResultLimit = 2000, 4000, 8000
)

// Enabled reports whether a run is in small-model mode. A size of zero is unknown.
func Enabled(setting event.SmallModel, window int, parameters int64) bool {
	if setting == event.SmallOn || setting == event.SmallOff {
		return setting == event.SmallOn
	}
	return 0 < window && window <= narrowWindow || 0 < parameters && parameters < fewParameters
}

// ResultLimit returns the bytes that one result may take: about an eighth of the window.
func ResultLimit(window int) int {
	if window == 0 {
		return defaultResultLimit
	}
	return min(max(window/2, minResultLimit), maxResultLimit)
}

// ToolNeeds is what the tools are fitted to.
type ToolNeeds struct {
	// Request is what the user asks for.
	Request string
	// Offered names the tools offered so far in the conversation, if any.
	Offered []string
	// Wanted names tools to prefer, whatever the request says.
	Wanted []string
	// OmittedPart returns a part of what was left out of long results.
	OmittedPart func(part int) (string, bool)
}

// ToolSelection is the tools as a small model has them.
type ToolSelection struct {
	// Offered is the model's list. Unlisted are the others, which also answer to their own names.
	Offered, Unlisted []*tool.Tool
	// Hint, if not empty, tells the model of unlisted tools that match the request.
	Hint string
	// WantsChange says that the request's words ask for a change to files.
	WantsChange bool
}

// Tools fits a conversation's tools to a need.
func Tools(ctx context.Context, all []*tool.Tool, need ToolNeeds) ToolSelection {
	// There is one finder, which takes over the sources of any other.
	var sources []finder.Source
	own := slices.DeleteFunc(slices.Clone(all), func(t *tool.Tool) bool {
		sources = append(sources, t.Sources...)
		return isFinder(t.Name)
	})
	own = append(own, readMore(need.OmittedPart))
	sources = slices.Insert(sources, 0, finder.Source{Tools: func(context.Context) []*tool.Tool { return own }})
	var known []*tool.Tool
	for i, source := range sources {
		sources[i].Tools = func(ctx context.Context) []*tool.Tool { return withKeywords(source.Tools(ctx)) }
		known = append(known, sources[i].Tools(ctx)...)
	}
	// A cut result names read_more, and nothing else is a reason for it.
	matches := slices.DeleteFunc(matching(known, need.Request), func(t *tool.Tool) bool { return t.Name == "read_more" })
	picked := kept(known, need.Offered)
	if picked == nil {
		picked = pick(known, matches, need)
	}
	fit := ToolSelection{Unlisted: slices.DeleteFunc(known, func(t *tool.Tool) bool { return slices.Contains(picked, t) })}
	fit.WantsChange = len(named(matches, editFile, "write_file", "delete_file", "move_file")) > 0
	for _, t := range slices.Concat(picked, finder.NewBrief(sources...)) {
		fit.Offered = append(fit.Offered, shortened(t))
	}
	if need.Offered != nil {
		fit.Hint = hint(slices.DeleteFunc(matches, func(t *tool.Tool) bool { return slices.Contains(picked, t) }))
	}
	return fit
}

func isFinder(name string) bool { return name == "find_tools" || name == "call_tool" }

type moreInput struct {
	Part int `json:"part"`
}

func readMore(withheld func(int) (string, bool)) *tool.Tool {
	spec := tool.Spec{Name: "read_more", Description: "Read on where a long result was cut.", Consent: tool.PreApproved}
	return tool.New(spec, func(_ context.Context, in moreInput) (*tool.Action, error) {
		text, found := withheld(in.Part)
		if !found {
			return nil, fmt.Errorf("there is no part %d. Give the number that the cut result names", in.Part)
		}
		title := msg.New("title.read_on", "Read on in a long result")
		return &tool.Action{Title: title.Text, TitleMsg: title, Run: func(context.Context, tool.Invocation) (tool.Result, error) {
			return tool.Result{Text: text}, nil
		}}, nil
	})
}
