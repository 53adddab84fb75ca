package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is a job object. Windows ends its processes when its handle is closed,
// which includes Ambit's being killed.
type job struct {
	process *os.Process
	handle  windows.Handle
	close   sync.Once
}

func spawn(cmd Cmd, attr *os.ProcAttr) (Tree, error) {
	path, argv := cmd.Path, cmd.Argv
	if err := checkBatchArguments(path, argv[1:]); err != nil {
		return nil, err
	}
	handle, err := newJob()
	if err != nil {
		return nil, fmt.Errorf("create a job object: %w", err)
	}
	j := &job{handle: handle}
	// Suspended, so that it starts nothing before it is in the job.
	attr.Sys = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if j.process, err = os.StartProcess(path, append([]string{path}, argv[1:]...), attr); err != nil {
		j.Kill()
		return nil, err
	}
	var adoptErr error
	err = j.process.WithHandle(func(process uintptr) { adoptErr = j.adopt(windows.Handle(process)) })
	if err = errors.Join(err, adoptErr); err != nil {
		_ = j.process.Kill()
		j.Wait()
		return nil, fmt.Errorf("put %s in a job object: %w", path, err)
	}
	return j, nil
}

// checkBatchArguments refuses what cmd.exe, which runs batch files, would take for commands.
func checkBatchArguments(path string, args []string) error {
	extension := strings.ToLower(filepath.Ext(path))
	if (extension == ".bat" || extension == ".cmd") && strings.ContainsAny(strings.Join(args, ""), "\"%!^&|<>\r\n") {
		return fmt.Errorf(`%s is a batch file, which cannot safely be given any of " %% ! ^ & | < > or a line break`, path)
	}
	return nil
}

func newJob() (windows.Handle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return 0, errors.Join(err, windows.CloseHandle(handle))
	}
	return handle, nil
}

func (j *job) adopt(process windows.Handle) error {
	if err := windows.AssignProcessToJobObject(j.handle, process); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func (j *job) Wait() Exit {
	defer j.Kill()
	state, err := j.process.Wait()
	if err != nil {
		return Exit{Code: -1}
	}
	return Exit{Code: state.ExitCode()}
}

// Terminate kills: a process without a console cannot be asked.
func (j *job) Terminate() { j.Kill() }

func (j *job) Kill() {
	j.close.Do(func() {
		_ = windows.TerminateJobObject(j.handle, 1)
		_ = windows.CloseHandle(j.handle)
	})
}

// drain is never reached, as pipes have no deadlines here.
func drain(io.Writer, *os.File) {}
