package sandbox

import (
	"os"
	"path/filepath"
	"syscall"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
	"ambit/internal/tool"
)

func (s *Sandbox) backends() []backend {
	return []backend{{level: tool.SandboxFull, name: "Seatbelt", launch: func(job *job, stdio []*os.File) (proc.Tree, error) {
		self, err := executable()
		if err != nil {
			return nil, err
		}
		job.spec.Wrapper = []string{"/usr/bin/sandbox-exec", "-p", seatbeltProfile(job, self), self, helper.Prefix + helper.RoleConfine}
		return launchSupervised(job, stdio)
	}}}
}

func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// macOS cannot keep orphans beneath a process, so the process group is all that can be ended.
func adoptOrphans(*syscall.SysProcAttr) error { return nil }
func descendants() []int                      { return nil }

func serveNetns() error { return msg.New("sandbox.no_namespaces", "macOS has no network namespaces") }

func (s *Sandbox) remedy(error) *msg.Message {
	return msg.New("doctor.nested", "Run Ambit outside any other sandbox: Seatbelt profiles do not nest.")
}

func (s *Sandbox) systemFindings() []Finding {
	return []Finding{{Name: msg.New("doctor.loopback", "Commands' loopback"), OK: true,
		Detail: msg.New("doctor.loopback_shared", "shared with the host, so commands can reach this machine's local services")}}
}
