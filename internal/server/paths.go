package server

import (
	"os"
	"reflect"
	"strings"

	"ambit/internal/proc"
)

// cleanPaths rewrites each field of a request that is tagged typed:"path", so that handlers get plain paths.
func cleanPaths(value reflect.Value, home string) {
	if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
		return
	}
	for field, content := range value.Fields() {
		if field.Tag.Get("typed") == "path" {
			content.SetString(typedPath(content.String(), home))
		} else if field.IsExported() {
			cleanPaths(content, home)
		}
	}
}

// typedPath reads a path as people type or paste it: under ~, or in the quotes that file managers add.
func typedPath(typed, home string) string {
	trimmed := strings.Trim(typed, " \t\r\n\"'")
	if trimmed != typed {
		if _, err := os.Lstat(typed); err == nil {
			return typed // its name really ends that way
		}
	}
	return proc.ExpandHome(trimmed, home)
}
