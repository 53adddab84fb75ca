package cli

import (
	"fmt"
	"slices"
	"strings"
)

// oneOf is a flag that takes one of a few words.
type oneOf[T ~string] struct {
	value   *T
	choices []T
}

func (o oneOf[T]) String() string { return string(*o.value) }

func (o oneOf[T]) Set(text string) error {
	if !slices.Contains(o.choices, T(text)) {
		return fmt.Errorf("use %s", o.Type())
	}
	*o.value = T(text)
	return nil
}

func (o oneOf[T]) Type() string { return strings.Join(o.words(), "|") }

func (o oneOf[T]) words() (words []string) {
	for _, choice := range o.choices {
		words = append(words, string(choice))
	}
	return words
}
