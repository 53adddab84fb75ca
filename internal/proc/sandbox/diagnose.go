package sandbox

import (
	"context"
	"fmt"

	"ambit/internal/tool"
)

// Finding is one thing that works on this machine, or does not.
type Finding struct {
	Name   string
	OK     bool
	Detail string
	// Fix is what would mend it.
	Fix string
}

// Diagnose runs the self-test of each level, whatever config wants.
func Diagnose(ctx context.Context, config Config) []Finding {
	s := New(config)
	defer s.Close()
	var findings []Finding
	works := map[tool.Sandbox]bool{}
	for _, backend := range s.backends() {
		if works[backend.level] {
			continue
		}
		finding := Finding{Name: fmt.Sprintf("Sandbox %s (%s)", backend.level, backend.name), OK: true, Detail: "passed its self-test"}
		if err := s.selfTest(ctx, backend); err != nil {
			finding.OK, finding.Detail, finding.Fix = false, err.Error(), s.remedy(err)
		}
		works[backend.level] = finding.OK
		findings = append(findings, finding)
	}
	return append(findings, s.systemFindings()...)
}
