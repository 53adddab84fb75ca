//go:build npm

// Package mcp tests Ambit against MCP programs from npm. The script run sets them up and starts it.
package mcp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestMain(m *testing.M) {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if scenario == "" {
		os.Exit(m.Run())
	}
	if err := playScenario(context.Background(), scenario, os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// The suite fails if a scenario outside unsupported.yml fails or warns, and also if one in it passes.
func TestConformance(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, revision := range []string{"2025-03-26", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			output, err := exec.CommandContext(t.Context(), "node_modules/.bin/conformance", "client", "--command", self,
				"--suite", "all", "--spec-version", revision, "--expected-failures", "unsupported.yml").CombinedOutput()
			if t.Logf("%s", output); err != nil {
				t.Error(err)
			}
		})
	}
}
