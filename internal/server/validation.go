package server

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"ambit/internal/msg"
	"ambit/internal/server/api"
	"ambit/internal/truncate"
)

// nameViolations makes huma report a value that breaks a schema as "rule=operand" in place of a sentence.
func nameViolations() {
	validation.MsgExpectedRequiredProperty = "required=%s"
	validation.MsgUnexpectedProperty = "unknown="
	validation.MsgExpectedOneOf = "enum=%s"
	validation.MsgExpectedMinimumNumber = "minimum=%v"
	validation.MsgExpectedMaximumNumber = "maximum=%v"
	validation.MsgExpectedMinLength = "min_length=%d"
	validation.MsgExpectedMaxLength = "max_length=%d"
	validation.MsgExpectedMinItems = "min_items=%d"
	validation.MsgExpectedMaxItems = "max_items=%d"
	validation.MsgExpectedInteger = "integer="
	validation.MsgExpectedNumber = "number="
}

// violation says what is wrong with one field. It leaves out the value, which may be a key.
func violation(detail *huma.ErrorDetail) *msg.Message {
	const maxLocation = 200
	location := truncate.End(detail.Location, maxLocation)
	field := strings.TrimPrefix(location, "body.")
	rule, operand, _ := strings.Cut(detail.Message, "=")
	switch rule {
	case "required":
		return msg.New("field.required", "{field} is missing", strings.TrimPrefix(location+"."+operand, "body."))
	case "unknown":
		return msg.New("field.unknown", "{field} is not a field of this request", field)
	case "enum":
		return msg.New("field.enum", "{field} must be one of: {choices}", field, operand)
	case "minimum":
		return msg.New("field.minimum", "{field} must be at least {limit}", field, plainNumber(operand))
	case "maximum":
		return msg.New("field.maximum", "{field} must be at most {limit}", field, plainNumber(operand))
	case "min_length":
		return msg.New("field.min_length", "{field} is too short (minimum length: {limit})", field, operand)
	case "max_length":
		return msg.New("field.max_length", "{field} is over the limit of {limit} characters", field, operand)
	case "min_items":
		return msg.New("field.min_items", "{field} has too few entries (minimum: {limit})", field, operand)
	case "max_items":
		return msg.New("field.max_items", "{field} is over the limit of {limit} entries", field, operand)
	case "integer":
		return msg.New("field.integer", "{field} must be a whole number", field)
	case "number":
		return msg.New("field.number", "{field} must be a number", field)
	}
	return msg.New("field.invalid", "{field} is not valid: {cause}", field, detail.Message)
}

// plainNumber writes a number such as 1e+06 without its exponent.
func plainNumber(text string) string {
	number, _ := strconv.ParseFloat(text, 64) // huma wrote it from a float64
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// refusal turns what huma refuses into the API's error.
func refusal(status int, message string, causes ...error) huma.StatusError {
	if status >= http.StatusInternalServerError {
		return api.Fail(api.Internal, errors.New(message))
	}
	return invalidRequest(message, causes)
}

// invalidRequest names the first few places at which a request is invalid.
func invalidRequest(message string, causes []error) *api.Error {
	const maxCauses = 5
	var found []*msg.Message
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			found = append(found, violation(detail))
		}
	}
	violations := msg.Join("; ", found...)
	if len(causes) > maxCauses {
		violations = msg.New("list.more", "{items} and {count} more", violations, len(causes)-maxCauses)
	}
	return api.Fail(api.InvalidRequest, cmp.Or(violations, msg.New("api.bad_request", "the request cannot be used: {cause}", message)))
}
