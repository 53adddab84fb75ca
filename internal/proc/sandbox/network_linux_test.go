package sandbox

import (
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"ambit/internal/proc/sandbox/helper"
)

func dial(network, address string) string {
	return `"$PART" ` + partDial + " " + network + " " + address + ` | grep -q "` + greeting + `"`
}

func TestHostPortTakesAGrantOrTheNetwork(t *testing.T) {
	at(t, confined, func(t *testing.T, r *rig) {
		r.needs(helper.ABITCP)
		address, port := listenLow(t)
		other, _ := listenLow(t)
		r.stops(dial("tcp", address))
		networked := r.command(dial("tcp", address))
		networked.Network = true
		r.equal(r.run(networked).exit.Code, 0)

		r.grants = []string{"port:" + port}
		r.allows(dial("tcp", address))
		r.stops(dial("tcp", other))
		r.grants = nil
		r.stops(dial("tcp", address))
	})
}

func TestThereIsOnlyAPrivateLoopback(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		r.stops(dial("tcp", listen(t, "tcp", "127.0.0.1:0").Addr().String()), dial("unix", listen(t, "unix", "@"+r.root).Addr().String()))
		own, _ := os.Readlink("/proc/self/ns/net")
		if r.allows(`readlink /proc/self/ns/net`) == own {
			t.Error("the command is in the host's network")
		}
	})
}

func TestCommandDialsItsOwnServer(t *testing.T) {
	at(t, confined, func(_ *testing.T, r *rig) {
		r.equal(r.allows(`for at in "tcp 127.0.0.1:0" "unix own.sock" "unix $TMPDIR/own.sock" "unix @$ROOT"; do "$PART" `+partSelf+` $at || exit; done`), strings.Repeat(greeting, 4))
	})
}

func TestHostSocketTakesAGrant(t *testing.T) {
	at(t, []setting{full, fullOld, reduced}, func(t *testing.T, r *rig) {
		if r.setting == reduced {
			r.needs(helper.ABISockets)
		}
		socket := listen(t, "unix", r.path("work-other/db.sock")).Addr().String()
		r.stops(dial("unix", socket))
		r.grants = []string{"socket:" + socket}
		r.allows(dial("unix", socket))
	})
}

func TestNewerLandlockAlsoShutsOutSocketsInPlainSight(t *testing.T) {
	at(t, []setting{full, reduced}, func(t *testing.T, r *rig) {
		r.config.Added = []string{r.path("work-other")}
		r.needs(helper.ABISockets)
		server := r.command(`exec "$PART" ` + partServe + ` unix "$TMPDIR/server.sock"`)
		server.Background = true
		r.start(server)
		r.allows(dial("unix", `"$TMPDIR/server.sock"`))
		r.stops(dial("unix", listen(t, "unix", r.path("work-other/db.sock")).Addr().String()))
		socket := listen(t, "unix", r.path("work/dev.sock")).Addr().String()
		r.stops(dial("unix", socket))
		r.grants = []string{"socket:" + socket}
		r.allows(dial("unix", socket))
		networked := r.command(dial("unix", listen(t, "unix", "@"+r.root).Addr().String()))
		networked.Network = true
		r.equal(r.run(networked).exit.Code, 1)
	})
}

func TestConversationsCommandsShareALoopbackThatCanBeForwarded(t *testing.T) {
	at(t, mounted, func(t *testing.T, r *rig) {
		r.allows(`true`)
		if _, err := r.sandbox().Forward(t.Context(), 8080); err == nil || r.sandbox().loopback.owner != nil {
			t.Fatal("a holder runs although no command needs one")
		}
		// The host's port of the same number is the test's own, so forwarding must pick another.
		address, port := listenLow(t)
		server := r.command(`exec "$PART" ` + partServe + ` tcp ` + address)
		server.Background = true
		process, line := r.start(server)
		r.equal(line, address)
		r.allows(dial("tcp", address))
		newRig(t, r.setting).stops(dial("tcp", address))

		number, _ := strconv.Atoi(port)
		url, err := r.sandbox().Forward(t.Context(), number)
		if err != nil || strings.HasSuffix(url, port) {
			t.Fatal(url, err)
		}
		fetch := func() string {
			conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			got, _ := io.ReadAll(conn)
			return string(got)
		}
		r.equal(fetch(), greeting)
		process.Stop()
		r.equal(fetch(), "")
	})
}

func TestHostPortBelow1024CanBeGranted(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	r.grants = []string{"port:443"}
	// It only looks at the sandbox's own table of listeners: 01BB is 443.
	r.allows(`grep -q 0100007F:01BB /proc/net/tcp`)
}

func TestLostHolderIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, full)
	address, port := listenLow(t)
	r.grants = []string{"port:" + port}
	r.allows(dial("tcp", address))
	holder := r.sandbox().loopback.owner
	holder.conn.Close()
	r.allows(dial("tcp", address))
}
