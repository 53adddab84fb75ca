package agent

import (
	"context"
	"fmt"
	"math"
	"sync"

	"ambit/internal/llm"
)

const (
	// largestBound is as much as one reply may take of a budget.
	largestBound = 32_000
	// The Responses protocol refuses a bound below this.
	smallestBound = 16
)

// Budget is what one run may spend, with its subagents and its compaction. It
// is checked before each request and bounds that request's output, so it is
// overrun by one request at most.
type Budget struct {
	limits Limits
	// last is held by each request near the end of the budget, so that those go one at a time.
	last sync.Mutex

	mutex sync.Mutex
	spent llm.Charge
}

// NewBudget returns a budget of the limits' tokens and cost.
func NewBudget(limits Limits) *Budget { return &Budget{limits: limits} }

// Meter returns a model that spends from the budget. price may be nil.
func (b *Budget) Meter(model llm.Model, price func(llm.Usage) float64) llm.Model {
	if price == nil {
		price = func(llm.Usage) float64 { return 0 }
	}
	return metered{b, model, price}
}

// left returns what remains, or a LimitError.
func (b *Budget) left() (tokens int, cost float64, _ error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	tokens, cost = math.MaxInt, math.Inf(1)
	if limit := b.limits.MaxTokens; limit > 0 {
		if tokens = limit - b.spent.Tokens; tokens <= 0 {
			return 0, 0, &LimitError{"max_tokens", fmt.Sprintf("the budget of %d tokens is used up (--max-tokens)", limit)}
		}
	}
	if limit := b.limits.MaxCost; limit > 0 {
		if cost = limit - b.spent.Cost; cost <= 0 {
			return 0, 0, &LimitError{"max_cost", fmt.Sprintf("the budget of $%.4g is used up (--max-cost)", limit)}
		}
	}
	return tokens, cost, nil
}

// Exhausted returns a LimitError if nothing is left.
func (b *Budget) Exhausted() error {
	_, _, err := b.left()
	return err
}

type metered struct {
	*Budget
	model llm.Model
	price func(llm.Usage) float64
}

func (m metered) Stream(ctx context.Context, request llm.Request, emit func(llm.Delta)) (llm.Reply, error) {
	if m.limits.MaxTokens > 0 || m.limits.MaxCost > 0 {
		if m.nearItsEnd(request) {
			m.last.Lock()
			defer m.last.Unlock()
		}
		bound, err := m.bound()
		if err != nil {
			return llm.Reply{}, err
		}
		if request.MaxOutputTokens == 0 || bound < request.MaxOutputTokens {
			request.MaxOutputTokens = bound
		}
	}
	reply, err := m.model.Stream(ctx, request, emit)
	usage := reply.Usage
	if reply.Message != nil && (usage.Total() == 0 || reply.Message.Incomplete) {
		// The server said nothing, or broke off before it had said all.
		usage.Output = max(usage.Output, reply.Message.Tokens())
		if usage.Input == 0 {
			usage.Input = request.Tokens()
		}
	}
	reply.Charge = llm.Charge{Tokens: usage.Total(), Cost: m.price(usage)}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.spent = m.spent.Add(reply.Charge)
	return reply, err
}

// nearItsEnd reports whether as many such requests as can run at once could use the budget up.
func (m metered) nearItsEnd(request llm.Request) bool {
	worst := llm.Usage{Input: parallelReads * request.Tokens(), Output: parallelReads * largestBound}
	tokens, cost, _ := m.left()
	return worst.Total() > tokens || m.price(worst) > cost
}

func (m metered) bound() (int, error) {
	tokens, cost, err := m.left()
	tokens = min(tokens, largestBound)
	if each := m.price(llm.Usage{Output: 1}); each*float64(tokens) > cost {
		tokens = int(cost / each)
	}
	return max(tokens, smallestBound), err
}
