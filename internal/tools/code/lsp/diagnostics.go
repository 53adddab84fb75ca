package lsp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const (
	// tsserverCommand is typescript-language-server's. It has no other way to ask for a file's errors.
	tsserverCommand = "typescript.tsserverRequest"

	// A server that does not say when it is done counts as done after a silence: a
	// short one if it has published for each document that it was sent, or else a long one.
	shortSilence = 1200 * time.Millisecond // servers commonly put off their checks for up to a second
	longSilence  = 3 * time.Second
)

// Errors returns the errors, by file, once the server has taken in every change. It covers
// paths, which must be shown and not be empty, and any further files on which the server reports unasked.
func (c *Client) Errors(ctx context.Context, paths []string) (map[string][]Diagnostic, error) {
	// A server takes messages in order, so by this answer it has begun on the changes.
	if _, err := c.Symbols(ctx, paths[0]); err != nil && !refused(err) {
		return nil, err
	}
	if err := c.awaitPublished(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	found, asks := maps.Clone(c.published), c.pulls || c.viaTSServer
	c.mu.Unlock()
	if asks {
		clear(found)
		for _, path := range paths {
			var err error
			if found[path], err = c.pull(ctx, path); err != nil && !refused(err) {
				return nil, err
			}
		}
	}
	for path, all := range found {
		if found[path] = slices.DeleteFunc(slices.Clone(all), func(d Diagnostic) bool { return d.Severity > 1 }); len(found[path]) == 0 {
			delete(found, path)
		}
	}
	return found, nil
}

func refused(err error) bool {
	_, is := errors.AsType[Refusal](err)
	return is
}

// AwaitLoaded waits for a server that would otherwise answer from half a project.
func (c *Client) AwaitLoaded(ctx context.Context) error {
	for {
		c.mu.Lock()
		loading := c.loading
		c.mu.Unlock()
		if !loading {
			return nil
		}
		if _, err := c.listen(ctx, longSilence); err != nil {
			return err
		}
	}
}

// awaitPublished returns at once for a server that can be asked.
func (c *Client) awaitPublished(ctx context.Context) error {
	for {
		c.mu.Lock()
		asks, working, awaiting := c.pulls || c.viaTSServer, len(c.working) > 0, len(c.awaited) > 0
		c.mu.Unlock()
		if asks || !working && c.options.Progress != "" {
			return nil
		}
		silence := shortSilence
		if awaiting {
			silence = longSilence
		}
		heard, err := c.listen(ctx, silence)
		if err != nil {
			return err
		}
		if !heard && !working {
			c.update(func() { clear(c.awaited) })
			return nil
		}
	}
}

func (c *Client) pull(ctx context.Context, path string) ([]Diagnostic, error) {
	if c.viaTSServer {
		return c.askTSServer(ctx, path)
	}
	var report struct{ Items []Diagnostic }
	err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": document{uriOf(path)}}, &report)
	return report.Items, err
}

// askTSServer leaves out the type errors of a file with syntax errors, as the compiler does.
func (c *Client) askTSServer(ctx context.Context, path string) (found []Diagnostic, _ error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var answer struct {
			Body []struct {
				// Line and Offset count from 1.
				Start          struct{ Line, Offset int }
				Text, Category string
			}
		}
		err := c.call(ctx, "workspace/executeCommand", object{"command": tsserverCommand, "arguments": []any{request, object{"file": uriOf(path)}}}, &answer)
		for _, each := range answer.Body {
			if each.Category == "error" {
				found = append(found, Diagnostic{Range: Range{Start: Position{each.Start.Line - 1, each.Start.Offset - 1}}, Message: each.Text})
			}
		}
		if err != nil || len(found) > 0 {
			return found, err
		}
	}
	return nil, nil
}
