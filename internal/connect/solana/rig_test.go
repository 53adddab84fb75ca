package solana_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"ambit/internal/connect"
	"ambit/internal/connect/connecttest"
	"ambit/internal/connect/solana"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/tool"
)

const (
	oneSOL = solanatest.SOL
	fee    = 5000
	send   = "solana_send"
)

type args = connecttest.Args

// fake is the one Node program in which each test has a chain of its own.
var fake = solanatest.New()

func TestMain(m *testing.M) {
	defer fake.Close()
	m.Run()
}

// rig is a connection on a devnet. payee is someone else's wallet.
type rig struct {
	*connecttest.Rig
	t                  *testing.T
	chain              *solanatest.Chain
	wallet, key, payee string

	mu     sync.Mutex
	faults map[string]connecttest.Fault
	calls  []call
}

type call struct{ request, reply gjson.Result }

// unconnected returns a rig whose wallet holds 10 SOL, and whose payee 1.
func unconnected(t *testing.T) *rig {
	t.Helper()
	solanatest.Need(t)
	r := &rig{Rig: connecttest.NewRig(t, solana.Service()), t: t, chain: fake.NewChain("devnet"), faults: map[string]connecttest.Fault{}}
	t.Cleanup(r.chain.Close)
	r.World.Serve(r, solana.DevnetHost)
	r.wallet, r.key = solanatest.NewKey()
	r.payee = newAddress()
	r.chain.Fund(r.wallet, 10*oneSOL, "")
	r.chain.Fund(r.payee, oneSOL, "")
	return r
}

// newRig returns one that may pay 2 SOL at a time, and 3 a day.
func newRig(t *testing.T) *rig {
	t.Helper()
	r := unconnected(t)
	r.SignIn("import", connect.Values{"key": r.key, "sol_per_payment": "2", "sol_per_day": "3"})
	return r
}

func newAddress() string {
	address, _ := solanatest.NewKey()
	return address
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	method := gjson.GetBytes(body, "method").Str
	if !slices.Contains(solana.Methods(), method) {
		r.t.Errorf("Methods lacks %q, so a relay would refuse it", method)
	}
	r.mu.Lock()
	fault := r.faults[method]
	r.mu.Unlock()
	if fault != nil {
		fault(w, request, r.chain)
		return
	}
	reply := httptest.NewRecorder()
	if r.chain.ServeHTTP(reply, request); reply.Code != http.StatusOK {
		r.t.Errorf("the fake failed at %s: %s", method, reply.Body)
	}
	r.mu.Lock()
	r.calls = append(r.calls, call{gjson.ParseBytes(body), gjson.Parse(reply.Body.String())})
	r.mu.Unlock()
	_, _ = w.Write(reply.Body.Bytes())
}

// always has a fault answer a method until another, or nil, replaces it.
func (r *rig) always(method string, fault connecttest.Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults[method] = fault
}

// once has faults answer the next calls of a method in turn.
func (r *rig) once(method string, faults ...connecttest.Fault) {
	if len(faults) == 0 {
		r.always(method, nil)
		return
	}
	r.always(method, func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
		r.once(method, faults[1:]...)
		faults[0](w, request, chain)
	})
}

// after is a fault that only does something first.
func after(do func()) connecttest.Fault {
	return func(w http.ResponseWriter, request *http.Request, chain http.Handler) {
		do()
		chain.ServeHTTP(w, request)
	}
}

func result(json string) connecttest.Fault {
	return connecttest.Answer(http.StatusOK, `{"jsonrpc":"2.0","id":1,"result":`+json+`}`)
}

func refusal(json string) connecttest.Fault {
	return connecttest.Answer(http.StatusOK, `{"jsonrpc":"2.0","id":1,"error":`+json+`}`)
}

// submitted returns the transactions that were sent to the server, with any repeats.
func (r *rig) submitted() (all []string) {
	for _, seen := range r.World.Seen("") {
		if gjson.Get(seen.Body, "method").Str == "sendTransaction" {
			all = append(all, gjson.Get(seen.Body, "params.0").Str)
		}
	}
	return all
}

func (r *rig) set(values connect.Values) error {
	return r.Update(r.t.Context(), r.Service, connect.Change{Values: values})
}

// token makes a mint of which the wallet has 1,000,000,000 units, and may pay 100 at a time and 150 a day.
func (r *rig) token(spec solanatest.Mint) string {
	r.t.Helper()
	mint := r.chain.NewMint(spec)
	r.chain.MintTo(mint, r.wallet, 1e9)
	r.must(r.set(connect.Values{"token_caps": mint + "=100/150"}))
	return mint
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) refuses(name string, call args, wanted ...string) {
	r.t.Helper()
	_ = r.Fails(name, call, wanted...)
}

func (r *rig) sol(amount string) args { return args{"to": r.payee, "amount": amount} }

func (r *rig) tokens(mint, amount string) args {
	return args{"to": r.payee, "amount": amount, "mint": mint}
}

func (r *rig) plan(call args) *tool.Action {
	r.t.Helper()
	action, err := r.Prepare(send, call)
	r.must(err)
	return action
}

func (r *rig) approve(action *tool.Action) (string, error) {
	result, err := action.Run(r.t.Context(), tool.Invocation{})
	return result.Text, err
}

// paid checks what the payee has got, in lamports.
func (r *rig) paid(want uint64) {
	r.t.Helper()
	equal(r.t, "the payee's gain", r.chain.Lamports(r.payee)-oneSOL, want)
}

// left checks what remains of the day's cap, by what a payment of 0.1 SOL would leave.
func (r *rig) left(afterATenth string) {
	r.t.Helper()
	equal(r.t, "the cap left", details(r.plan(r.sol("0.1")))["Daily cap left"], afterATenth)
}

func details(action *tool.Action) map[string]string {
	all := map[string]string{}
	for _, detail := range action.Effects.Post.Details {
		all[detail.Label] = detail.Value
	}
	return all
}

func shows(t *testing.T, action *tool.Action, want map[string]string) {
	t.Helper()
	if got := details(action); !maps.Equal(got, want) {
		t.Errorf("the payment shows\n%v, want\n%v", got, want)
	}
}

func warnings(action *tool.Action) string { return strings.Join(action.Effects.Warnings, "\n") }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func holds(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in:\n%s", want, text)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", want)
	}
	holds(t, err.Error(), want)
}

// signatureIn returns the signature of the explorer's link in a text.
func signatureIn(text string) string {
	_, rest, _ := strings.Cut(text, "/tx/")
	signature, _, _ := strings.Cut(rest, "?")
	return signature
}
