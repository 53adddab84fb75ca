package solana_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ambit/internal/connect/solana"
	"ambit/internal/connect/solana/solanatest"
	"ambit/internal/testenv"
)

// The compiler checks each request and reply of a session against the types that Solana publishes for its RPC.
func TestRequestsAndRepliesHaveThePublishedShapes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.chain.Drop(1)
	receipt := r.Text(send, r.tokens(r.token(solanatest.Mint{Token2022: true, Extensions: []string{"fee"}}), "1"))
	r.refuses(send, args{"to": newAddress(), "amount": "0.0001"})
	r.Text("solana_balances", nil)
	r.Text("solana_history", args{"before": signatureIn(receipt)})
	r.Text("solana_transaction", args{"signature": signatureIn(receipt)})

	dir, err := solanatest.Dir()
	r.must(err)
	var source strings.Builder
	fmt.Fprintf(&source, "import { fits, rpc } from %q;\n", filepath.ToSlash(filepath.Join(dir, "shapes.js")))
	// Addresses and the like are branded strings, and some numbers are bigints.
	branded, big := regexp.MustCompile(`"[\w+/=]{32,}"`), regexp.MustCompile(`("minContextSlot":|^)\d+`)
	methods := map[string]bool{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, call := range r.calls {
		method, params := call.request.Get("method").Str, call.request.Get("params").Raw
		params = big.ReplaceAllString(branded.ReplaceAllString(params[1:len(params)-1], "$0 as never"), "${0}n")
		fmt.Fprintf(&source, "fits(rpc.%s(%s))(%s);\n", method, params, call.reply.Get("result").Raw)
		methods[method] = true
	}
	if used := slices.Sorted(maps.Keys(methods)); !slices.Equal(used, solana.Methods()) {
		t.Errorf("the methods used are %v, but Methods gives %v", used, solana.Methods())
	}
	// The compiler fails unless it rejects each of these.
	for _, wrong := range []string{
		`fits(rpc.getBalance("" as never))({"context":{"slot":1},"value":"1"})`,
		`fits(rpc.getBalance("" as never))({"value":1})`,
		`fits(rpc.getBalance("" as never))({"context":{"slot":1},"value":1,"more":1})`,
		`fits(rpc.getSignatureStatuses([]))({"context":{"slot":1},"value":[{"slot":1}]})`,
		`rpc.getSignaturesForAddress("" as never, {"commitment":"processed"})`,
		`rpc.getLatestBlockhash({"comitment":"confirmed"})`,
	} {
		fmt.Fprintf(&source, "// @ts-expect-error\n%s;\n", wrong)
	}
	file := filepath.Join(testenv.Dir(t, map[string]string{"session.ts": source.String()}), "session.ts")
	compile := exec.CommandContext(t.Context(), "node", filepath.Join(dir, "node_modules", "typescript", "bin", "tsc"), file,
		"--noEmit", "--strict", "--skipLibCheck", "--target", "es2020", "--lib", "es2020", "--module", "preserve", "--typeRoots", filepath.Dir(file))
	if output, err := compile.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s\n%s", err, output, &source)
	}
}
