package gocache

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"
)

// request and response are the messages of GOCACHEPROG, which `go doc cmd/go/internal/cacheprog` describes.
type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string    `json:",omitempty"`
	KnownCommands []string  `json:",omitempty"`
	Miss          bool      `json:",omitempty"`
	OutputID      []byte    `json:",omitempty"`
	Size          int64     `json:",omitempty"`
	Time          time.Time `json:",omitzero"`
	DiskPath      string    `json:",omitempty"`
}

// Program answers a go command until its input ends. Own is the workspace's
// GOCACHE. If no Lender listens at the socket, that is all there is.
func Program(input io.Reader, output io.Writer, own, socket string) error {
	requests, responses := bufio.NewReaderSize(input, 64<<10), json.NewEncoder(output)
	err := responses.Encode(response{KnownCommands: []string{"get", "put", "close"}})
	p := program{own: folder(own)}
	if conn, err := net.Dial("unix", socket); err == nil {
		defer conn.Close()
		p.lender, p.answers = conn, bufio.NewScanner(conn)
	}
	for err == nil {
		var r request
		if r, err = readRequest(requests); err != nil {
			break
		}
		var answer response
		switch r.Command {
		case "get":
			answer = p.get(hex.EncodeToString(r.ActionID))
		case "put":
			answer = p.put(r, requests)
		case "close":
			p.own.trim()
		}
		answer.ID = r.ID
		err = responses.Encode(answer)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readRequest passes over blank lines, and the quote that ends a body.
func readRequest(input *bufio.Reader) (request, error) {
	for {
		line, err := input.ReadBytes('\n')
		if err != nil {
			return request{}, err
		}
		if bytes.HasPrefix(line, []byte("{")) {
			var r request
			err = json.Unmarshal(line, &r)
			return r, err
		}
	}
}

type program struct {
	own     folder
	lender  io.Writer
	answers *bufio.Scanner
}

func (p program) get(action string) response {
	if !isID(action) {
		return response{Miss: true}
	}
	e, used, ok := p.own.get(action)
	if ok {
		refresh(used, p.own.file(action, "a"), p.own.file(e.output, "d"), e.path)
	} else if e, ok = p.borrow(action); !ok {
		return response{Miss: true}
	}
	output, _ := hex.DecodeString(e.output) // parseRecord has checked it
	return response{OutputID: output, Size: e.size, Time: e.made, DiskPath: e.path}
}

func (p program) borrow(action string) (entry, bool) {
	if p.lender == nil {
		return entry{}, false
	}
	if _, err := io.WriteString(p.lender, action+"\n"); err != nil || !p.answers.Scan() {
		return entry{}, false
	}
	record, path, _ := strings.Cut(p.answers.Text(), "\t")
	e, ok := parseRecord(action, record)
	e.path = path
	return e, ok
}

// put stores the body that follows a request, as a string in base64.
func (p program) put(r request, input *bufio.Reader) response {
	action := hex.EncodeToString(r.ActionID)
	e := entry{output: hex.EncodeToString(r.OutputID), size: r.BodySize, made: time.Now()}
	if !isID(action) || !isID(e.output) {
		return response{Err: "the ID of an action or output is not a SHA-256 hash"}
	}
	var err error
	if r.BodySize > 0 {
		_, err = input.ReadSlice('"')
	}
	encoded := io.LimitReader(input, int64(base64.StdEncoding.EncodedLen(int(r.BodySize))))
	e.path = p.own.file(e.output, "d")
	if err == nil {
		err = write(e.path, base64.NewDecoder(base64.StdEncoding, encoded), e.size, 0o755)
	}
	if record := e.record(action); err == nil {
		err = write(p.own.file(action, "a"), strings.NewReader(record), int64(len(record)), 0o644)
	}
	if err != nil {
		return response{Err: fmt.Sprintf("store in the workspace's build cache: %v", err)}
	}
	return response{DiskPath: e.path}
}
