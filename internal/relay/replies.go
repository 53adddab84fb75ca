package relay

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"ambit/internal/egress"
	"ambit/internal/msg"
)

// failure is the relay's own reply. Its message repeats nothing that a caller or a host sent.
type failure struct {
	status int
	egress.RelayError
}

// refuse makes the failure of a request that went no further.
func refuse(status int, code string, why *msg.Message) *failure {
	return &failure{status, egress.RelayError{Code: code, Message: why.Text, Msg: why, Unsent: true}}
}

func malformed(what string) *failure {
	return refuse(http.StatusBadRequest, "bad_request", msg.New("relay.bad_request", "the relay cannot use the request: {what}", what))
}

// unreached makes the failure of a request that the relay tried to forward.
func unreached(err error, connected bool) *failure {
	if errors.Is(err, egress.ErrPrivate) {
		return refuse(http.StatusForbidden, egress.CodePrivate, msg.New("relay.private_address", "the relay reaches only public addresses, and this is not one"))
	}
	message := msg.New("relay.no_answer", "the relay got no answer from the host ({cause})", egress.FailureReason(err))
	return &failure{http.StatusBadGateway, egress.RelayError{Code: "no_answer", Message: message.Text, Msg: message, Unsent: !connected, Transient: true}}
}

func (f *failure) write(w http.ResponseWriter) {
	if f.Wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(f.Wait.Seconds())))
	}
	writeJSON(w, egress.Failed, f.status, f.RelayError)
}

// answer returns nil, so that a handler can end with it.
func answer(w http.ResponseWriter, status int, body any) *failure {
	writeJSON(w, egress.Answered, status, body)
	return nil
}

func writeJSON(w http.ResponseWriter, outcome string, status int, body any) {
	setCommonHeaders(w.Header(), outcome)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a caller that has left needs no answer
}

// setCommonHeaders sets the headers of every reply. Replies at one URL differ by target and caller, so none may be cached.
func setCommonHeaders(header http.Header, outcome string) {
	header.Set(egress.HeaderOutcome, outcome)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
}

// readBody takes a request's body whole, so that one over the limit is refused before any of it leaves.
func readBody(r *http.Request, limit int64) (body []byte, _ *failure) {
	var err error
	if r.ContentLength <= limit {
		body, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case max(r.ContentLength, int64(len(body))) > limit:
		return nil, refuse(http.StatusRequestEntityTooLarge, "too_large", msg.New("relay.too_large", "the request is over the relay's limit of {limit} MB", limit>>20))
	case err != nil:
		failed := malformed("it broke off")
		failed.Transient = true
		return nil, failed
	}
	return body, nil
}

func readJSON(r *http.Request, into any) *failure {
	body, failed := readBody(r, maxSmallBytes)
	if failed == nil && json.Unmarshal(body, into) != nil {
		return malformed("its body is not the JSON that this route takes")
	}
	return failed
}
