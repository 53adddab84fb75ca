package sandbox

import (
	"errors"
	"os"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/tool"
)

func (s *Sandbox) backends() []backend { return nil }

// unconfined needs no supervisor: a job object ends the tree, also when Ambit is killed.
func unconfined() backend {
	return backend{level: tool.SandboxOff, launch: func(job *job, stdio []*os.File) (proc.Tree, error) {
		return proc.Spawn(proc.Cmd{Path: job.spec.Path, Argv: job.spec.Argv, Dir: job.spec.Dir, Env: job.spec.Env}, stdio)
	}}
}

func serve(string) error { return errors.New("the sandbox has no helper on Windows") }

func (s *Sandbox) remedy(error) *msg.Message { return nil }

func (s *Sandbox) systemFindings() []Finding {
	return []Finding{{Name: msg.New("doctor.sandbox", "Sandbox"),
		Detail: msg.New("doctor.windows", "Windows has none; commands run with all your rights"),
		Fix:    msg.New("doctor.use_wsl", "Run Ambit in WSL 2, with bubblewrap installed there.")}}
}
