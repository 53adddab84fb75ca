package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/tidwall/gjson"

	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/server/guard"
)

// Decoding a JSON value takes a hundred times the two bytes that it may have in a body,
// and the validator copies a value's path into each error. So a limit on bytes is not enough.
const (
	maxValues   = 50_000
	maxDepth    = 32
	maxKeyBytes = 256
	// maxValueBytes holds the largest attachment, as base64 or with JSON's escapes.
	maxValueBytes = 8 << 20
)

const holdsArchive = "archive"

// largeArchive is large for a route whose body can be one long string.
func largeArchive(o *operation) {
	large(o)
	o.Metadata = map[string]any{holdsArchive: true}
}

// checkBody is the middleware that refuses a JSON body before decoding it can get expensive.
func (r *router) checkBody(ctx huma.Context, next func(huma.Context)) {
	if described := ctx.Operation().RequestBody; described != nil && described.Content["application/json"] != nil {
		if err := r.readBody(ctx, described.Content["application/json"].Schema); err != nil {
			_, w := humago.Unwrap(ctx)
			guard.Refuse(w, err)
			return
		}
	}
	next(ctx)
}

// readBody reads and checks a request's body, and puts it back for huma to read.
func (r *router) readBody(ctx huma.Context, schema *huma.Schema) *api.Error {
	request, w := humago.Unwrap(ctx)
	limit := ctx.Operation().MaxBodyBytes
	_ = ctx.SetReadDeadline(time.Now().Add(bodyTimeout)) // the server's own timeout holds otherwise
	if request.ContentLength > limit {
		// A client that is still sending would get a reset in place of the answer.
		_, _ = io.CopyN(io.Discard, request.Body, 2*maxMessage)
		return overLimit(limit)
	}
	var body strings.Builder
	if request.ContentLength < 0 {
		body.Grow(int(limit)) // pages that are not written take no memory
	} else {
		body.Grow(int(request.ContentLength))
	}
	if _, err := io.Copy(&body, http.MaxBytesReader(w, request.Body, limit)); err != nil {
		return unreadBody(err)
	}
	request.Body = io.NopCloser(strings.NewReader(body.String()))
	maxValue := maxValueBytes
	if ctx.Operation().Metadata[holdsArchive] != nil {
		maxValue = int(limit)
	}
	if err := checkShape(body.String(), maxValue); err != nil || body.Len() <= maxBody {
		return err
	}

	// Huma would copy a large body several times before validating it. Gjson's strings share its memory.
	if !gjson.Valid(body.String()) {
		return api.Fail(api.InvalidRequest, msg.New("api.not_json", "the request's body is not valid JSON"))
	}
	if err := checkAttachments(body.String()); err != nil {
		return err
	}
	var result huma.ValidateResult
	path := huma.NewPathBuffer([]byte("body"), len("body"))
	huma.Validate(r.api.OpenAPI().Components.Schemas, schema, path, huma.ModeWriteToServer, gjson.Parse(body.String()).Value(), &result)
	if len(result.Errors) > 0 {
		return invalidRequest("validation failed", result.Errors)
	}
	return nil
}

func unreadBody(err error) *api.Error {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return overLimit(large.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return api.Fail(api.Timeout, msg.New("api.body_timeout", "the request's body did not arrive in time"))
	}
	return api.Fail(api.InvalidRequest, msg.New("api.body_broke_off", "the request's body broke off"))
}

// checkShape holds a body to the limits on its values, without allocating. The body need not be valid JSON.
func checkShape(body string, maxValue int) *api.Error {
	values, depth, token := 0, 0, 0
	for rest := body; rest != ""; {
		size := 1
		switch rest[0] {
		case ' ', '\t', '\r', '\n':
		case ',':
			values++
		case '{', '[':
			values++
			depth++
		case '}', ']':
			depth--
		case ':':
			if token > maxKeyBytes {
				return api.Fail(api.InvalidRequest, msg.New("api.key_too_long", "a key in the request is over the limit of {limit} bytes", maxKeyBytes))
			}
		default:
			token = tokenSize(rest)
			size = token
		}
		switch {
		case depth > maxDepth:
			return api.Fail(api.InvalidRequest, msg.New("api.too_deep", "the request is nested deeper than the limit of {limit} levels", maxDepth))
		case values > maxValues:
			return api.Fail(api.InvalidRequest, msg.New("api.too_many_values", "the request is over the limit of {limit} values", maxValues))
		case token > maxValue:
			return api.Fail(api.TooLarge, msg.New("api.value_too_large", "a value in the request is over the limit of {limit} MB", maxValue>>20)).With(api.Params{LimitMB: maxValue >> 20})
		}
		rest = rest[size:]
	}
	return nil
}

// tokenSize returns the size of the string, number or word with which text starts.
func tokenSize(text string) int {
	if text[0] != '"' {
		if end := strings.IndexAny(text, `",:{}[]`); end >= 0 {
			return end
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(text)
}
