// Package api is the contract of Ambit's HTTP API: what each route takes and
// gives, and the errors that it can end in. The OpenAPI document is made from
// these types, and the web app's types from that.
//
// The API is released. Add fields and codes freely; never rename one or change its meaning.
package api

import (
	"strconv"

	"ambit/internal/msg"
)

// Base is the path under which every route lies.
const Base = "/api/v1"

// None stands for no input, or for a response without a body.
type None struct{}

// Body is an input or an output that is only a JSON body.
type Body[T any] struct{ Body T }

// Paging asks for one page of a list.
type Paging struct {
	Cursor string `query:"cursor" maxLength:"200" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// Page is part of a list.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}

// Position reads a cursor that is a number. It is zero on the first page.
func (p Paging) Position() (int64, error) {
	if p.Cursor == "" {
		return 0, nil
	}
	position, err := strconv.ParseInt(p.Cursor, 10, 64)
	if err != nil || position < 0 {
		return 0, Fail(InvalidRequest, msg.New("api.cursor", "cursor must be the next_cursor of an earlier page"))
	}
	return position, nil
}

// NewPage makes a page whose successor starts at a numeric position, or that is the last if that is zero.
func NewPage[T any](items []T, next int64) Page[T] {
	page := Page[T]{Items: List(items)}
	if next > 0 {
		page.NextCursor = strconv.FormatInt(next, 10)
	}
	return page
}

// Cut returns the page asked for of a list that is held whole.
func Cut[T any](all []T, paging Paging) (Page[T], error) {
	position, err := paging.Position()
	start := int(min(position, int64(len(all))))
	if end := start + paging.Limit; end < len(all) {
		return NewPage(all[start:end], int64(end)), err
	}
	return NewPage(all[start:], 0), err
}

// List keeps an empty list from being written as null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
