package document

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"ambit/internal/document/extract"
	"ambit/internal/proc"
)

const (
	childFlag = "--document-helper"

	maxChildren = 2
	maxTime     = time.Minute
	maxMemory   = 1 << 30
	// maxReply has room for the most text, escaped, and the images.
	maxReply = 4 * extract.MaxText
	// exitMemory is the status of a child that went over its memory.
	exitMemory = 3
)

// job is the first line of a child's input. The document follows it.
type job struct {
	extract.Request
	Cache     string
	MaxMemory int64
}

// reply is all of a child's output.
type reply struct {
	extract.Content
	Problem extract.Problem
}

// children has an element for each child that runs. It is shared by all readers, since so is the machine's memory.
var children = make(chan struct{}, maxChildren)

// runChild waits for its turn. The limit on time starts after that.
func runChild(ctx context.Context, j job, content []byte, limit time.Duration) (none extract.Content, _ error) {
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	self := "/proc/self/exe" // which outlasts an upgrade
	if runtime.GOOS != "linux" {
		self, _ = os.Executable() // starting it reports a failure
	}
	line, _ := json.Marshal(j) // it always encodes
	var output boundedBuffer
	exit, err := proc.Run(ctx, proc.Cmd{
		Path: self, Argv: []string{"ambit", childFlag}, Timeout: limit, Stdout: &output,
		Stdin: io.MultiReader(bytes.NewReader(append(line, '\n')), bytes.NewReader(content)),
	})
	var answer reply
	switch {
	case ctx.Err() != nil:
		return none, ctx.Err()
	case err != nil:
		return none, Failure{noProcess}
	case exit.TimedOut:
		return none, Failure{tooSlow}
	case exit.Code == exitMemory:
		return none, Failure{tooMuchMemory}
	case output.full:
		return none, Failure{extract.TooMuchText}
	case exit.Code != 0 || json.Unmarshal(output.data, &answer) != nil:
		return none, Failure{extract.Damaged}
	case answer.Problem != "":
		return none, Failure{answer.Problem}
	}
	return answer.Content, nil
}

type boundedBuffer struct {
	data []byte
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > maxReply; b.full {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Main must be called first in main, and in TestMain where tests read documents.
// If this process was started to read one, it does that and exits.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		return
	}
	content, err := serve(bufio.NewReader(os.Stdin))
	answer := reply{Content: content}
	if err != nil {
		answer = reply{Problem: extract.Damaged}
		errors.As(err, &answer.Problem)
	}
	_ = json.NewEncoder(os.Stdout).Encode(answer) // the parent takes a missing reply for a failure
	syscall.Exit(0)                               // os.Exit would linger for a second under the race detector
}

// serve looks at the document only once the process is confined.
func serve(input *bufio.Reader) (none extract.Content, _ error) {
	var j job
	line, err := input.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &j) != nil {
		return none, noProcess
	}
	checkMemory := limitMemory(j.MaxMemory)
	parse, err := extract.Prepare(j.Kind, j.Cache)
	if err != nil {
		return none, err
	}
	confine()
	content, err := Load(input)
	if err != nil {
		return none, err
	}
	defer checkMemory()
	return parse(content, j.Request)
}

// confine leaves the process its standard streams, and as little else as the system allows.
func confine() {
	time.Sleep(time.Nanosecond) // the runtime opens descriptors for its first timer
	giveUpAccess()
}

// limitMemory ends the process once it holds more than limit bytes. It looks at intervals, and when check is called.
func limitMemory(limit int64) (check func()) {
	debug.SetMemoryLimit(limit * 3 / 4)
	check = func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
			syscall.Exit(exitMemory)
		}
	}
	go func() {
		for range time.Tick(10 * time.Millisecond) {
			check()
		}
	}()
	return check
}
