//go:build unix

package e2e

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"ambit/internal/testenv"
)

var itemName = regexp.MustCompile(`item-\d+`)

// intake is a workbench with two automations in one folder: one for a webhook, and one for the ignored folder inbox/.
// Each run writes a file into that folder, and about one in six needs approval for it.
type intake struct {
	*workbench
	hookPath, secret string
	// asked holds a channel for each item, which is closed once the model has been asked about it.
	asked sync.Map
}

func newIntake(t *testing.T) *intake {
	u := newUser(t, files{".gitignore": "inbox/\n"})
	common := []string{"--grant", "edit:inbox/granted/**", "--day-tokens", "100000000"}
	added := u.withAutomation(append(common, "--webhook")...)
	u.ambit(append([]string{"automation", "add", "files", "File them.", "--workspace", ".", "--watch", "inbox/", "--quiet", "20ms"}, common...)...).want(0)
	in := &intake{workbench: &workbench{user: u}, hookPath: added.after("POST to"), secret: added.after("Secret")}
	u.model.Add(slices.Repeat([]turn{{Do: in.reply}}, 1000)...)
	return in
}

func (in *intake) reply(r request) turn {
	items := itemName.FindAllString(told(r), -1)
	for _, item := range items {
		in.signal(item).once()
	}
	if len(r.Results) > 0 || len(items) == 0 {
		return say("Done.")
	}
	folder, hash := "granted", fnv.New32()
	if hash.Write([]byte(items[0])); hash.Sum32()%6 == 0 {
		folder = "asked"
	}
	return calls(write("inbox/"+folder+"/"+strings.Replace(items[0], "item", "result", 1), "filed"))
}

type signal struct {
	done chan struct{}
	once func()
}

func (in *intake) signal(item string) signal {
	done := make(chan struct{})
	stored, _ := in.asked.LoadOrStore(item, signal{done, sync.OnceFunc(func() { close(done) })})
	return stored.(signal)
}

func (in *intake) start() {
	var link string
	in.workbench, link = in.startWorkbench("serve")
	in.signIn(link)
}

// post reports whether a delivery was acknowledged.
func (in *intake) post(item string) bool {
	delivery, err := http.NewRequestWithContext(in.Context(), http.MethodPost, in.base+in.hookPath, strings.NewReader(item))
	if err != nil {
		return false
	}
	delivery.Header = http.Header{"Authorization": {"Bearer " + in.secret}, "Idempotency-Key": {item}}
	response, err := in.client.Do(delivery)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// drop saves a file as a browser saves a download.
func (in *intake) drop(item string) {
	testenv.Write(in, in.dir, files{"inbox/" + item + ".crdownload": item})
	in.check(os.Rename(filepath.Join(in.dir, "inbox", item+".crdownload"), filepath.Join(in.dir, "inbox", item)))
}

func (in *intake) approveAll() {
	for _, item := range in.call("GET /inbox", "").Get("items").Array() {
		in.call("POST /automation-runs/"+item.Get("run.id").Str+"/answers", `{"choice":"yes","hash":"`+item.Get("question.hash").Str+`"}`)
	}
}

// resume ends the pause that follows if three runs in a row are killed.
func (in *intake) resume(automations gjson.Result) {
	for _, id := range automations.Get("items.#(paused)#.id").Array() {
		in.call("POST /automations/"+id.Str+"/resume", "")
	}
}

func (in *intake) awaitAsked(item string) {
	for {
		select {
		case <-in.signal(item).done:
			return
		case <-time.After(time.Second):
			in.resume(in.call("GET /automations", ""))
		}
	}
}

func anyOpen(states gjson.Result) bool {
	return slices.ContainsFunc(states.Array(), func(state gjson.Result) bool {
		return slices.Contains([]string{"queued", "running", "parked"}, state.Str)
	})
}

// settle approves what is asked, until every run has ended.
func (in *intake) settle() {
	in.await("GET /automations", func(all gjson.Result) bool {
		in.approveAll()
		in.resume(all)
		// An older run that was approved just now outlasts the newest.
		return !anyOpen(all.Get("items.#.last_run.state")) && !slices.ContainsFunc(all.Get("items.#.id").Array(), func(id gjson.Result) bool {
			return anyOpen(in.call("GET /automations/"+id.Str+"/runs?limit=1000", "").Get("items.#.state"))
		})
	})
}

// AMBIT_TEST_SEED chooses another order of events.
func TestEveryDeliveryAndFileIsAccountedForOnce(t *testing.T) {
	const count = 200
	in := newIntake(t)
	seed, _ := strconv.ParseUint(os.Getenv("AMBIT_TEST_SEED"), 10, 64)
	random, kills := rand.New(rand.NewPCG(seed, 16)), 0
	in.start()
	for i := range count {
		item, isFile, kill := fmt.Sprint("item-", i), random.IntN(2) == 0, random.IntN(16) == 0
		switch {
		case kill && isFile:
			_ = in.end(syscall.SIGKILL)
			in.drop(item)
			in.start()
		case kill: // in mid-delivery, which a sender repeats unless it was acknowledged
			acknowledged := make(chan bool)
			go func() { acknowledged <- in.post(item) }()
			if random.IntN(2) == 0 {
				in.call("GET /inbox", "")
			}
			_ = in.end(syscall.SIGKILL)
			taken := <-acknowledged
			if in.start(); !taken && !in.post(item) {
				t.Fatalf("%s was refused", item)
			}
		case isFile:
			in.drop(item)
		case !in.post(item):
			t.Fatalf("%s was refused", item)
		}
		if kill {
			kills++
		}
		if kill || random.IntN(3) == 0 { // the next events come while this one's run is at work
			in.awaitAsked(item)
		}
		if random.IntN(12) == 0 {
			in.approveAll()
		}
	}
	// A run's own change would fire together with the file that follows it, at the latest.
	for _, last := range []string{fmt.Sprint("item-", count), fmt.Sprint("item-", count+1)} {
		in.settle()
		in.drop(last)
		in.awaitAsked(last)
	}
	in.settle()

	seen, outcomes := map[string]int{}, map[string]int{}
	for _, id := range in.call("GET /automations", "").Get("items.#.id").Array() {
		for _, run := range in.call("GET /automations/"+id.Str+"/runs?limit=1000", "").Get("items").Array() {
			events := in.call("GET /conversations/"+run.Get("id").Str+"/events?limit=1000", "").Get("items")
			payload := events.Get(`#(type=="user_message")#.data.attachments`).Raw
			for _, item := range itemName.FindAllString(payload, -1) {
				seen[item]++
			}
			outcome, writes := strings.TrimSpace(run.Get("state").Str+" "+run.Get("code").Str), len(events.Get(`#(type=="tool_started")#`).Array())
			outcomes[outcome]++
			outcomes["approvals"] += len(events.Get(`#(type=="question")#`).Array())
			once := outcome == "finished" && writes == 1 || outcome == "failed crashed" && writes <= 1
			if !once || strings.Contains(payload, "result-") {
				t.Errorf("a run for %s wrote %d times, and is %s", payload, writes, run.Raw)
			}
		}
	}
	for i := range count + 2 {
		if item := fmt.Sprint("item-", i); seen[item] != 1 {
			t.Errorf("%s is in %d runs", item, seen[item])
		}
	}
	if t.Logf("%d kills: %v", kills, outcomes); outcomes["failed crashed"] > 2*kills || outcomes["approvals"] == 0 {
		t.Error("more runs were cut off than were at work, or none was parked")
	}
}
