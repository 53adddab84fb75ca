package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"ambit/internal/msg"
	"ambit/internal/proc"
	"ambit/internal/proc/sandbox/helper"
)

// landlockABI returns the version to use. The first is of no use, as it forbids
// moving a file to another folder.
func (s *Sandbox) landlockABI() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0, msg.New("sandbox.no_landlock", "this kernel has no Landlock ({cause})", err)
	}
	if s.config.landlockCap != 0 {
		abi = min(abi, s.config.landlockCap)
	}
	if abi < helper.ABIRename {
		return 0, msg.New("sandbox.old_landlock", "this kernel's Landlock is too old; it takes Linux 5.19")
	}
	return min(abi, helper.ABISockets), nil
}

// launchLandlocked enforces as much of the layout as an allow list can.
func (s *Sandbox) launchLandlocked(job *job, stdio []*os.File) (proc.Tree, error) {
	abi, err := s.landlockABI()
	if err != nil {
		return nil, err
	}
	l := job.layout
	if holder := l.above(l.dataHome); holder.writes() {
		return nil, msg.New("sandbox.data_folder_exposed", "Landlock alone cannot hide Ambit's data folder, {folder}, inside a folder that commands can write. Work in another folder, or move it with AMBIT_HOME", l.dataHome)
	}
	rules := &helper.LandlockRules{
		ABI: abi, HostNetwork: true, LimitTCP: !job.network && abi >= helper.ABITCP,
		Read: []string{"/proc", "/sys"}, Write: []string{"/dev/shm"}, Devices: beneath("/dev", "null zero full random urandom tty"),
	}
	if job.spec.Terminal != "" {
		rules.Devices = append(rules.Devices, job.spec.Terminal)
	}
	var holes []string
	for _, r := range l.rules {
		if !r.shows() {
			holes = append(holes, r.path)
		}
	}
	for _, r := range l.sorted() {
		if r.sockets {
			rules.Sockets = append(rules.Sockets, r.path)
		}
		if r.writes() {
			rules.Write = append(rules.Write, r.path)
		} else if r.shows() && !r.guarded {
			allowReadExcept(rules, r.path, holes)
		}
	}
	if rules.LimitTCP {
		ruleset, err := s.tcpRuleset(job.ports)
		if err != nil {
			return nil, err
		}
		stdio = append(slices.Clip(stdio), ruleset)
	}
	job.spec.Landlock, job.spec.Wrapper = rules, []string{"/proc/self/exe", helper.Prefix + helper.RoleConfine}
	return launchSupervised(job, stdio)
}

// allowReadExcept allows reading all beneath path but the holes, by allowing their neighbours.
func allowReadExcept(r *helper.LandlockRules, path string, holes []string) {
	if !slices.ContainsFunc(holes, func(hole string) bool { return within(hole, path) }) {
		r.Read = append(r.Read, path)
		return
	}
	if slices.Contains(holes, path) {
		return
	}
	r.List = append(r.List, path)
	entries, _ := os.ReadDir(path) // what Ambit cannot list stays closed
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			allowReadExcept(r, filepath.Join(path, entry.Name()), holes)
		}
	}
}

// tcpRuleset allows connections to the granted ports, and to those that a server
// gets when it asks for any: Landlock knows no addresses, so this is the least
// that lets a test dial its own server. With a rule a port, it is worth keeping.
func (s *Sandbox) tcpRuleset(granted []int) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := fmt.Sprint(granted)
	if ruleset := s.tcpRulesets[key]; ruleset != nil {
		return ruleset, nil
	}
	first, last := 32768, 60999
	limits, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	_, _ = fmt.Sscan(string(limits), &first, &last) // else the kernel's defaults stand
	// Any layer forbids moving files between folders unless it says otherwise.
	rules := []landlock.Rule{landlock.PathAccess(ll.AccessFSRefer, "/")}
	for port := first; port <= last; port++ {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	for _, port := range granted {
		rules = append(rules, landlock.ConnectTCP(uint16(port)))
	}
	fd, _, err := landlock.Config{HandledAccessFS: ll.AccessFSRefer, HandledAccessNet: ll.AccessNetConnectTCP}.NewRulesetFD(rules...)
	if err != nil {
		return nil, fmt.Errorf("limit TCP with Landlock: %w", err)
	}
	s.tcpRulesets[key] = os.NewFile(uintptr(fd), "ruleset")
	return s.tcpRulesets[key], nil
}
