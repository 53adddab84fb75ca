// Package tooltest lets a test check that its package handles every kind of effect.
package tooltest

import (
	"reflect"
	"strings"

	"ambit/internal/tool"
)

// Sample is the value of every string in the effects that Effects returns.
const Sample = "sample"

// Effects returns an example of each kind of effect. They are made from the
// fields of tool.Effects, so a new kind is among them as soon as it is declared.
func Effects() map[tool.EffectKind]tool.Effects {
	examples := map[tool.EffectKind]tool.Effects{}
	for i := range reflect.TypeFor[tool.Effects]().NumField() {
		var effects tool.Effects
		field := reflect.ValueOf(&effects).Elem().Field(i)
		fill(field)
		if field.IsZero() {
			panic("tooltest cannot fill a field of type " + field.Type().String())
		}
		for _, kind := range effects.Kinds() {
			examples[kind] = effects
		}
	}
	return examples
}

func fill(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(Sample)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() && !strings.HasSuffix(field.Name, "Msg") { // a message only repeats the text beside it
				fill(member)
			}
		}
	}
}
