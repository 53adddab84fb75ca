package agent

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"ambit/internal/budget"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

const (
	// largestReply is the output to reckon with from a request that has no bound.
	largestReply = 128_000
	// The Responses protocol refuses a bound below this.
	smallestAllowance = 16
)

// Account keeps a budget that outlasts the run.
type Account interface {
	// Shared returns a budget that other work spends from too, as it stands now. It may have no limit.
	Shared() budget.Budget
	// Sending is given what a request costs at least, before it is sent, so that a crash does not make it free.
	Sending(least llm.Charge) (ended func())
}

// Budget is what one run may spend, with its subagents and its compaction. It
// is checked before each request and bounds that request's output. Requests run
// side by side only while it could pay for them all, so it is overrun by one at most.
type Budget struct {
	limits Limits

	mutex sync.Mutex
	spent llm.Charge
	// running counts the requests under way, and reserved is the most that they can cost.
	running  int
	reserved llm.Charge
	settled  *sync.Cond
}

// NewBudget returns a budget of the limits' tokens and cost.
func NewBudget(limits Limits) *Budget {
	b := &Budget{limits: limits}
	b.settled = sync.NewCond(&b.mutex)
	return b
}

// Meter returns a model that spends from the budget. price may be nil.
func (b *Budget) Meter(model llm.Model, price func(llm.Usage) float64) llm.Model {
	if price == nil {
		price = func(llm.Usage) float64 { return 0 }
	}
	return metered{b, model, price}
}

// left returns what remains, or a LimitError. The caller holds the mutex.
func (b *Budget) left() (tokens int, cost float64, _ error) {
	current := budget.Budget{Limit: budget.Amount{Tokens: b.limits.MaxTokens, Cost: b.limits.MaxCost}, Spent: budget.Of(b.spent)}
	all := []budget.Budget{current}
	if b.limits.Account != nil {
		all = []budget.Budget{b.limits.Account.Shared(), current}
	}
	var left budget.Amount
	for _, each := range all {
		if part := each.UsedUp(); part != "" {
			return 0, 0, &LimitError{"max_" + string(part), msg.New("run.used_up", "the {exceeded} (--max-{part})", each.Exceeded(part), part)}
		}
		left = budget.Tighter(left, each.Left())
	}
	return cmp.Or(left.Tokens, math.MaxInt), cmp.Or(left.Cost, math.Inf(1)), nil
}

// Unattended returns the limits of a run that nobody attends, for what is left of a larger budget. Its time is the caller's to keep.
func Unattended(left budget.Amount) Limits {
	return Limits{MaxSteps: min(cmp.Or(left.Steps, DefaultMaxSteps), DefaultMaxSteps), MaxTokens: left.Tokens, MaxCost: left.Cost, RetryForever: true}
}

// Exhausted returns a LimitError if nothing is left.
func (b *Budget) Exhausted() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	_, _, err := b.left()
	return err
}

// reserve waits for a request's turn, and returns what is left then. Unless it fails, settle must follow.
func (b *Budget) reserve(most llm.Charge) (tokens int, cost float64, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for {
		if tokens, cost, err = b.left(); err != nil {
			return 0, 0, err
		}
		if all := b.reserved.Add(most); b.running == 0 || all.Tokens <= tokens && all.Cost <= cost {
			b.running++
			b.reserved = all
			return tokens, cost, nil
		}
		b.settled.Wait()
	}
}

func (b *Budget) settle(reserved, charge llm.Charge) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.running--
	b.reserved = b.reserved.Add(llm.Charge{Tokens: -reserved.Tokens, Cost: -reserved.Cost})
	b.spent = b.spent.Add(charge)
	b.settled.Broadcast()
}

type metered struct {
	*Budget
	model llm.Model
	price func(llm.Usage) float64
}

func (m metered) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	limited := m.limits.MaxTokens > 0 || m.limits.MaxCost > 0
	var most llm.Usage
	if limited {
		most = llm.Usage{Input: request.Tokens(), Output: cmp.Or(request.MaxOutputTokens, largestReply)}
	}
	reserved := m.charge(most)
	tokens, cost, err := m.reserve(reserved)
	if err != nil {
		return llm.Reply{}, err
	}
	if limited {
		request.OutputAllowance = m.allowance(most, tokens, cost)
	}
	if account := m.limits.Account; account != nil {
		defer account.Sending(m.charge(llm.Usage{Input: request.Tokens()}))()
	}
	reply, err := m.model.Stream(ctx, request, emit)
	usage := billed(request, reply, err)
	if err != nil {
		reply.Usage = usage
	}
	reply.Charge = m.charge(usage)
	m.settle(reserved, reply.Charge)
	return reply, err
}

func (m metered) charge(usage llm.Usage) llm.Charge {
	return llm.Charge{Tokens: usage.Total(), Cost: m.price(usage)}
}

// allowance returns how much of a request's largest output the tokens and the money that are left pay for.
func (m metered) allowance(most llm.Usage, tokens int, cost float64) int {
	tokens = min(tokens, most.Output)
	// The price of output can depend on the size of the input.
	each := (m.price(most) - m.price(llm.Usage{Input: most.Input})) / float64(most.Output)
	if each*float64(tokens) > cost {
		tokens = int(math.Round(cost / each))
	}
	if tokens == most.Output {
		return 0
	}
	return max(tokens, smallestAllowance)
}

// billed returns a request's usage, with an estimate for what the server did not report.
func billed(request llm.Request, reply llm.Reply, err error) llm.Usage {
	usage := reply.Usage
	if reply.Message != nil && (usage.Total() == 0 || reply.Message.Incomplete) {
		usage.Output = max(usage.Output, reply.Message.Tokens())
	}
	failure, _ := errors.AsType[*llm.RetryableError](err)
	rejected := failure != nil && failure.Fault == llm.FaultMalformedCall
	if usage.Input == 0 && (reply.Message != nil || rejected) {
		usage.Input = request.Tokens()
	}
	return usage
}
