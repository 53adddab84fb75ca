package llm

import (
	"cmp"
	"slices"
)

// Effort is how hard a model should reason. Empty is the default: see ModelInfo.Effort.
type Effort string

// The levels of Effort.
const (
	EffortNone    Effort = "none"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Efforts lists the levels, lowest first.
func Efforts() []Effort {
	return []Effort{EffortNone, EffortMinimal, EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}
}

// KnownEfforts returns the levels that are among names, lowest first, or nil.
func KnownEfforts(names ...Effort) []Effort {
	var known []Effort
	for _, level := range Efforts() {
		if slices.Contains(names, level) {
			known = append(known, level)
		}
	}
	return known
}

// CanReason reports whether the model is known to take a level other than none.
func (m ModelInfo) CanReason() bool {
	return slices.ContainsFunc(m.Efforts, func(level Effort) bool { return level != EffortNone })
}

// Effort returns the level to send for the one wanted, which is medium by default: the nearest that
// the model takes, the higher of two as near, and never none unless that was wanted.
// A model that does not reason is sent no level. One whose levels are unknown is sent what was wanted.
func (m ModelInfo) Effort(wanted Effort) Effort {
	if m.Efforts == nil {
		return wanted
	}
	if !m.CanReason() {
		return ""
	}
	all := Efforts()
	place := slices.Index(all, cmp.Or(wanted, EffortMedium))
	nearest, least := wanted, len(all)
	for _, level := range m.Efforts {
		steps := slices.Index(all, level) - place
		distance := max(steps, -steps)
		if distance <= least && (level != EffortNone || wanted == EffortNone) {
			nearest, least = level, distance
		}
	}
	return nearest
}
