package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"ambit/internal/event"
)

// Rule is a saved rule of a workspace.
type Rule struct {
	ID        int64
	Workspace string
	// Encoded is the rule in the policy package's JSON form.
	Encoded string
}

// readsTheSame is SQL for a rule that differs from ?2 at most in the account, or the
// definition of a server, that it is bound to. The user cannot tell such rules apart.
const readsTheSame = `(rule = ?2 OR CASE WHEN json_valid(rule) AND json_valid(?2)
	THEN json_remove(rule, '$.identity') = json_remove(?2, '$.identity') END)`

// Rules lists a workspace's saved rules, or everyone's if it is empty.
func (s *Store) Rules(ctx context.Context, workspace string) ([]Rule, error) {
	return query(ctx, s, func(rows *sql.Rows, r *Rule) error { return rows.Scan(&r.ID, &r.Workspace, &r.Encoded) },
		"SELECT id, workspace, rule FROM rules WHERE "+origin+" IN ('', workspace) ORDER BY id", workspace)
}

// AddRule saves a rule in place of any other that reads the same. The audit trail shows it as text.
func (s *Store) AddRule(ctx context.Context, workspace, encoded, text string) error {
	err := s.exec(ctx, "INSERT OR IGNORE INTO rules (workspace, rule) VALUES ("+origin+", ?2);"+
		"DELETE FROM rules WHERE workspace = "+origin+" AND rule != ?2 AND "+readsTheSame, workspace, encoded)
	return s.auditChange(ctx, err, workspace, "rule added: "+text)
}

// RemoveRule revokes a saved rule, and any other that reads the same. The audit trail shows it as text.
func (s *Store) RemoveRule(ctx context.Context, rule Rule, text string) error {
	err := s.exec(ctx, "DELETE FROM rules WHERE workspace = ?1 AND "+readsTheSame, rule.Workspace, rule.Encoded)
	return s.auditChange(ctx, err, rule.Workspace, "rule removed: "+text)
}

// RuleMatcher says whether a rule, given in its JSON form, is one of those meant, and how it reads.
type RuleMatcher func(encoded string) (text string, matches bool)

// RemoveRules revokes the matching saved rules and automations' grants of a workspace, or all of them if it is empty.
// The rules given for single conversations there all lapse. Call it before removing what they are about, so that no crash leaves them behind.
func (s *Store) RemoveRules(ctx context.Context, workspace string, match RuleMatcher) error {
	if err := s.resetConversationRules(ctx, workspace); err != nil {
		return err
	}
	rules, err := s.Rules(ctx, workspace)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		if text, matches := match(rule.Encoded); matches {
			if err := s.RemoveRule(ctx, rule, text); err != nil {
				return err
			}
		}
	}
	automations, err := query(ctx, s, scanOne[string], "SELECT id FROM automations WHERE "+origin+" IN ('', data ->> '$.definition.workspace')", workspace)
	for i := 0; i < len(automations) && err == nil; i++ {
		err = s.removeGrants(ctx, automations[i], match)
	}
	return err
}

// removeGrants leaves a notice too, since the automation's runs would only go without the tool.
func (s *Store) removeGrants(ctx context.Context, id string, match RuleMatcher) error {
	var (
		name string
		lost []string
	)
	err := s.UpdateAutomation(ctx, id, func(a *StoredAutomation) error {
		var kept []string
		for _, grant := range a.Grants {
			if text, matches := match(grant); matches {
				lost = append(lost, text)
			} else {
				kept = append(kept, grant)
			}
		}
		name, a.Grants = a.Name, kept
		return nil
	})
	if err != nil || len(lost) == 0 {
		return err
	}
	text := fmt.Sprintf("“%s” lost the grants %s, along with their connection", name, strings.Join(lost, ", "))
	if _, err := s.AddNotice(ctx, AutomationNotice{Time: time.Now(), Kind: "disconnected", Automation: id, Name: name, Text: text + "."}); err != nil {
		return err
	}
	return s.AppendAudit(ctx, &event.Configured{Automation: id, Change: text})
}

func (s *Store) resetConversationRules(ctx context.Context, workspace string) error {
	return s.exec(ctx, "INSERT OR REPLACE INTO rule_resets VALUES ("+origin+", ?2)", workspace, time.Now().UnixMicro())
}

// ConversationRulesReset returns the time before which rules given for one conversation in a workspace do not count.
func (s *Store) ConversationRulesReset(ctx context.Context, workspace string) (time.Time, error) {
	micros, err := first(query(ctx, s, scanOne[int64], "SELECT coalesce(max(time), 0) FROM rule_resets WHERE workspace IN ('', "+origin+")", workspace))
	return time.UnixMicro(micros), err
}
