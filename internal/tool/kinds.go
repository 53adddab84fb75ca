package tool

import (
	"reflect"
	"strings"
)

// EffectKind names a field of Effects, by its name in JSON.
//
// To add a kind, add the field and a constant. Tests then fail in each package that
// has yet to handle it (see tooltest.Effects), and so does the workbench's type check.
type EffectKind string

// The values of EffectKind.
const (
	EffectSensitiveReads EffectKind = "sensitive_reads"
	EffectFiles          EffectKind = "files"
	EffectCommand        EffectKind = "command"
	EffectCommit         EffectKind = "commit"
	EffectSend           EffectKind = "send"
	EffectHostAccess     EffectKind = "host_access"
	EffectBrowser        EffectKind = "browser"
	EffectPost           EffectKind = "post"
	EffectRemote         EffectKind = "remote"
	EffectMemory         EffectKind = "memory"
	EffectSchedule       EffectKind = "schedule"
	EffectUnprotected    EffectKind = "unprotected"
)

// Kinds lists the fields of e that are set, except for its warnings and AlwaysAsks. It uses
// reflection so that a new field cannot be overlooked and pass for a plain read.
func (e Effects) Kinds() []EffectKind {
	var kinds []EffectKind
	for field, value := range reflect.ValueOf(e).Fields() {
		empty := value.IsZero() || value.Kind() == reflect.Slice && value.Len() == 0
		if !empty && !strings.HasPrefix(field.Name, "Warnings") && field.Name != "AlwaysAsks" {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			kinds = append(kinds, EffectKind(name))
		}
	}
	return kinds
}
