package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"ambit/internal/proc"
	"ambit/internal/tool"
)

func (s *Sandbox) backends() []backend {
	return []backend{{level: tool.SandboxFull, name: "Seatbelt", launch: func(job *job, stdio []*os.File) (proc.Tree, error) {
		self, err := executable()
		if err != nil {
			return nil, err
		}
		spec := job.spec
		spec.Wrapper = []string{"/usr/bin/sandbox-exec", "-p", seatbeltProfile(job, self), self, helperPrefix + roleConfine}
		return launchSupervised(spec, stdio)
	}}}
}

func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// restrict has nothing to add to Seatbelt.
func restrict(spec) error { return nil }

// macOS cannot keep orphans beneath a process, so the process group is all that can be ended.
func adoptOrphans(*syscall.SysProcAttr) error { return nil }
func descendants() []int                      { return nil }

func serveNetns() error { return errors.New("macOS has no network namespaces") }

func (s *Sandbox) remedy(error) string {
	return "Run Ambit outside any other sandbox: Seatbelt profiles do not nest."
}

func (s *Sandbox) systemFindings() []Finding {
	return []Finding{{Name: "Commands' loopback", OK: true, Detail: "shared with the host, so commands can reach this machine's local services"}}
}
