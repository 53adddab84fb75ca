package recall

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/event"
	"ambit/internal/store"
	"ambit/internal/truncate"
)

const (
	maxConversations = 5
	// maxMatches is how many matches of a conversation are shown, and maxLooked how many of all are looked at.
	maxMatches = 2
	maxLooked  = 60
	// maxTerms is how many words of a query are tried one by one.
	maxTerms = 6
	// An excerpt has this many bytes before its first match, and this many in all.
	excerptLead  = 200
	excerptBytes = 700
)

// match is a message, with the terms that found it.
type match struct {
	event.Event
	terms []string
}

// search looks for messages with all of a query's words. If there is none, it looks for the conversations with the most of them.
func (r *reading) search(ctx context.Context, query string) error {
	terms := store.QueryTerms(query)
	if len(terms) == 0 {
		return r.list(ctx)
	}
	if err := r.show(ctx, [][]string{terms}); err != nil {
		return err
	}
	if r.conversations == 0 {
		var single [][]string
		for _, term := range terms[:min(len(terms), maxTerms)] {
			single = append(single, []string{withoutParticle(term)})
		}
		r.text.WriteString("No message has all the words. These have some:\n")
		if err := r.show(ctx, single); err != nil {
			return err
		}
	}
	if r.conversations == 0 {
		r.text.Reset()
		r.text.WriteString("Nothing was found. " + r.reach() + " Try other words, in the language that the user spoke then. An empty query lists the latest conversations.")
		return nil
	}
	r.text.WriteString("\n" + linkAdvice)
	return nil
}

// withoutParticle takes the commonest endings off a Korean noun, since the message may have had another.
func withoutParticle(term string) string {
	letters := []rune(term)
	if last := len(letters) - 1; last >= 2 && strings.ContainsRune("은는이가을를에의로와과도", letters[last]) && unicode.IsLetter(letters[last-1]) {
		return string(letters[:last])
	}
	return term
}

func (r *reading) list(ctx context.Context) error {
	latest, err := r.Store.ConversationsIn(ctx, r.Scope, maxListed)
	for i := 0; i < len(latest) && err == nil; i++ {
		_, err = r.open(ctx, latest[i].ID)
	}
	r.text.WriteString("\n" + r.reach() + " " + linkAdvice)
	return err
}

// show does a search for each group of terms, and writes the best conversations.
func (r *reading) show(ctx context.Context, groups [][]string) error {
	found := map[string][]*match{}
	score := map[string]float64{}
	for _, terms := range groups {
		hits, err := r.Store.SearchIn(ctx, r.Scope, strings.Join(terms, " "), maxLooked)
		if err != nil {
			return err
		}
		scored := map[string]bool{}
		for _, hit := range hits {
			id := hit.Conversation
			if r.matchesOnlyASecret(hit, terms) {
				continue
			}
			if !scored[id] {
				score[id] += 1 + 1/float64(len(hits)) // a rare word says more
				scored[id] = true
			}
			if i := slices.IndexFunc(found[id], func(m *match) bool { return m.Seq == hit.Seq }); i >= 0 {
				found[id][i].terms = append(found[id][i].terms, terms...)
			} else {
				found[id] = append(found[id], &match{hit, slices.Clone(terms)})
			}
		}
	}
	best := slices.SortedFunc(maps.Keys(found), func(a, b string) int {
		return cmp.Or(cmp.Compare(score[b], score[a]), cmp.Compare(found[b][0].Seq, found[a][0].Seq))
	})
	for i := 0; i < len(best) && r.conversations < maxConversations; i++ {
		if err := r.showMatches(ctx, best[i], found[best[i]]); err != nil {
			return err
		}
	}
	return nil
}

// matchesOnlyASecret keeps a model from spelling out a masked secret by searching for longer and longer starts of it.
func (r *reading) matchesOnlyASecret(e event.Event, terms []string) bool {
	whole, masked := strings.ToLower(store.MessageText(e.Data)), strings.ToLower(r.said(e))
	if strings.TrimSpace(whole) == masked {
		return false
	}
	return slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(masked, strings.ToLower(term)) })
}

// showMatches writes a conversation's best matches in order, each with the message after it, which is often the answer.
func (r *reading) showMatches(ctx context.Context, id string, matches []*match) error {
	if opened, err := r.open(ctx, id); !opened {
		return err
	}
	slices.SortStableFunc(matches, func(a, b *match) int { return len(b.terms) - len(a.terms) })
	matches = matches[:min(len(matches), maxMatches)]
	slices.SortFunc(matches, func(a, b *match) int { return cmp.Compare(a.Seq, b.Seq) })
	var shown int64
	for _, m := range matches {
		for e, err := range r.messagesFrom(ctx, id, m.Seq) {
			if err != nil {
				return err
			}
			if e.Seq > shown {
				r.message(e, excerpt(r.said(e), m.terms))
				shown = e.Seq
			}
			if e.Seq > m.Seq {
				break
			}
		}
	}
	return nil
}

// excerpt returns the part of a text around the first of the terms that it holds, or else its start.
func excerpt(text string, terms []string) string {
	start, lower := 0, strings.ToLower(text)
	for _, term := range terms {
		if at := strings.Index(lower, strings.ToLower(term)); at >= 0 && len(text) > excerptBytes {
			start = truncate.Boundary(text, min(at-excerptLead, len(text)-excerptBytes))
			break
		}
	}
	part := truncate.EndBytes(text[start:], excerptBytes)
	if start > 0 {
		return "…" + part
	}
	return part
}
