package sandbox

import "testing"

func TestCommandsShareALoopbackMadeWithoutBubblewrap(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	r.sandbox().loopback.direct = true
	r.grants = []string{"port:443"}
	server := r.command(`exec "$PART" ` + partServe + ` tcp 127.0.0.1:0`)
	server.Background = true
	_, address := r.start(server)
	r.allows(dial("tcp", address))
	r.allows(`grep -q 0100007F:01BB /proc/net/tcp`)
	r.equal(r.allows(`grep -E '^Cap(Eff|Prm|Amb)' /proc/self/status | tr -d '\t0' | xargs`), "CapPrm: CapEff: CapAmb:")
}
