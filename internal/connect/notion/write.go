package notion

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/msg"
	"ambit/internal/tool"
)

// maxRequestBytes is Notion's limit.
const maxRequestBytes = 500_000

func tooLarge() error {
	return fmt.Errorf("that is over Notion's limit of %d KB. Send it in parts, with notion_append", maxRequestBytes/1000)
}

// prepared returns the Markdown that is sent, and a warning if part of it will not do what it seems to.
func prepared(markdown string) (text string, warnings []*msg.Message, err error) {
	if len(markdown) > maxRequestBytes {
		return "", nil, tooLarge()
	} else if strings.TrimSpace(markdown) == "" {
		return "", nil, nil
	}
	if text, err = inert(markdown); strings.Contains(text, `!\[`) || strings.Contains(text, `\</`) || strings.Contains(text, `/\>`) {
		warnings = []*msg.Message{msg.New("post.plain_text", "Images and tags in the text are written as plain text, so nothing is embedded, mentioned or moved.")}
	}
	return text, warnings, err
}

// plan completes a write to a page or data source. done describes the outcome, given Notion's reply.
func plan(c *connect.Client, target gjson.Result, post tool.Post, warnings []*msg.Message, sending connect.Request, done func(gjson.Result) string) (connect.Plan, error) {
	if target.Get("in_trash").Bool() {
		return connect.Plan{}, errors.New("it is in the trash. The user can restore it in Notion")
	} else if body, _ := json.Marshal(sending.JSON); len(body) > maxRequestBytes {
		return connect.Plan{}, tooLarge()
	}
	where := []tool.Detail{{LabelMsg: msg.New("detail.page", "Page"), Value: titleOf(target)}}
	if kindOf(target) == kindSource {
		where = []tool.Detail{{LabelMsg: msg.New("detail.database", "Database"), Value: titleOf(target)}}
	}
	if target.Get("public_url").String() != "" {
		where = append(where, tool.Detail{LabelMsg: msg.New("detail.visibility", "Visibility"), Value: "PUBLIC"})
	}
	post.Kind, post.Recipients, post.Details = tool.PostPage, []string{idOf(target)}, append(where, post.Details...)
	return connect.Plan{Post: post, Warnings: warnings, Send: func(ctx context.Context) (string, error) {
		reply, err := c.JSON(ctx, sending)
		if err != nil {
			return "", err
		}
		return done(reply), nil
	}}, nil
}

// bareLink leads to a page without naming its title, as Notion's own link does.
func bareLink(page gjson.Result) string {
	return "https://www.notion.so/" + strings.ReplaceAll(idOf(page), "-", "")
}

type createInput struct {
	Parent     string         `json:"parent" jsonschema:"id or URL of a page or database"`
	Title      string         `json:"title"`
	Markdown   string         `json:"markdown,omitempty" jsonschema:"images and tags stay text"`
	Properties map[string]any `json:"properties,omitempty" jsonschema:"for a row, as in notion_update"`
}

func create(ctx context.Context, c *connect.Client, in createInput) (none connect.Plan, _ error) {
	title := strings.Join(strings.Fields(in.Title), " ")
	if title == "" {
		return none, errors.New("the title is empty")
	}
	titleRuns, err := runs(title)
	if err != nil {
		return none, fmt.Errorf("the title %w", err)
	}
	text, warnings, err := prepared(in.Markdown)
	if err != nil {
		return none, err
	}
	parent, err := find(ctx, c, in.Parent, kindPage, kindSource, kindDatabase)
	switch {
	case err != nil:
		return none, err
	case kindOf(parent) == kindDatabase:
		return none, chooseSource(parent)
	case kindOf(parent) == kindPage && len(in.Properties) > 0:
		return none, errors.New("a page under a page has no properties but its title. Leave them out, or give a database as parent")
	}
	changes, err := convert(ctx, c, propertiesOf(parent), in.Properties)
	if err != nil {
		return none, err
	}
	// Every title property has the id "title".
	post, properties := tool.Post{ActionMsg: msg.New("post.create_page", "Create a page"), Title: title, Body: text}, map[string]any{"title": map[string]any{"title": titleRuns}}
	for _, change := range changes {
		if change.kind() != "title" {
			properties[change.name], warnings = change.value, append(warnings, change.warnings...)
			post.Details = append(post.Details, tool.Detail{LabelMsg: msg.New("detail.property", "Property"), Value: change.line(change.shown)})
		} else if strings.Join(strings.Fields(change.shown), " ") != title {
			return none, errors.New("the properties hold another title. Give it as title only")
		}
	}
	body := map[string]any{"parent": map[string]string{kindOf(parent) + "_id": idOf(parent)}, "properties": properties}
	if text != "" {
		body["markdown"] = text
	}
	return plan(c, parent, post, warnings, request(http.MethodPost, "pages", body), func(page gjson.Result) string {
		return fmt.Sprintf("Created the page %s: %s", idOf(page), bareLink(page))
	})
}

type appendInput struct {
	Page     string `json:"page" jsonschema:"id or URL"`
	Markdown string `json:"markdown" jsonschema:"images and tags stay text"`
}

func appendText(ctx context.Context, c *connect.Client, in appendInput) (none connect.Plan, _ error) {
	text, warnings, err := prepared(in.Markdown)
	if err != nil || text == "" {
		return none, cmp.Or(err, errors.New("the text is empty"))
	}
	page, err := findPage(ctx, c, in.Page)
	if err != nil {
		return none, err
	}
	body := map[string]any{"type": "insert_content", "insert_content": map[string]any{"content": text, "position": map[string]string{"type": "end"}}}
	return plan(c, page, tool.Post{ActionMsg: msg.New("post.add_to_page", "Add to a page"), Body: text}, warnings, request(http.MethodPatch, "pages/"+idOf(page)+"/markdown", body), func(gjson.Result) string {
		return "Added it to " + bareLink(page)
	})
}

type updateInput struct {
	Page       string         `json:"page" jsonschema:"id or URL"`
	Properties map[string]any `json:"properties" jsonschema:"plain values by name: text, number, true, an option, a list, a date or start/end, people, page ids. \"\" clears"`
}

func update(ctx context.Context, c *connect.Client, in updateInput) (none connect.Plan, _ error) {
	if len(in.Properties) == 0 {
		return none, errors.New(`no property is given. To clear one, give it ""`)
	}
	page, err := findPage(ctx, c, in.Page)
	if err != nil {
		return none, err
	}
	// Only the data source knows the options, and a row can be shared without it.
	columns := propertiesOf(page)
	if parent := page.Get("parent.data_source_id"); parent.Exists() {
		if source, err := find(ctx, c, parent.String(), kindSource); err == nil {
			columns = propertiesOf(source)
		} else if !connect.HasCode(err, "object_not_found") {
			return none, err
		}
	}
	changes, err := convert(ctx, c, columns, in.Properties)
	if err != nil {
		return none, err
	}
	post, properties, before := tool.Post{ActionMsg: msg.New("post.set_page_properties", "Set a page's properties")}, map[string]any{}, page.Get("properties").Map()
	var warnings []*msg.Message
	for _, change := range changes {
		properties[change.name], warnings = change.value, append(warnings, change.warnings...)
		post.Details = append(post.Details, tool.Detail{LabelMsg: msg.New("detail.property", "Property"), Value: change.line(change.shown), Was: change.line(former(ctx, c, before[change.name]))})
	}
	return plan(c, page, post, warnings, request(http.MethodPatch, "pages/"+idOf(page), map[string]any{"properties": properties}), func(gjson.Result) string {
		return "Updated " + bareLink(page)
	})
}

// former is show, with titles for the related pages that can be read.
func former(ctx context.Context, c *connect.Client, value gjson.Result) string {
	shown := show(value)
	for _, related := range value.Get("relation.#.id").Array() {
		if page, err := find(ctx, c, related.String(), kindPage); err == nil {
			shown = strings.Replace(shown, related.String(), titleOf(page), 1)
		}
	}
	return shown
}
