import { useQuery } from '@tanstack/react-query'
import { GitMerge, Trash2 } from 'lucide-react'
import { Link } from 'wouter'
import { api } from '../api/client'
import { applyChange } from '../api/useChange'
import { Markdown } from '../chat/Markdown'
import { FileDiff } from '../diff/FileDiff'
import { LineCounts } from '../diff/FileHeading'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { confirmLoss } from '../ui/Dialog'
import { Meter, Scroller, Subsection } from '../ui/Frame'
import { Badge } from '../ui/States'
import { t } from './attemptStrings'
import { formatAmount, units } from './budget'
import { SettlementNotes, useSettlement } from './Changes'
import { diffQuery, inGoal, type GoalDetail } from './queries'
import { Receipt } from './Receipt'
import { spentOf } from './Spending'
import { useGoalState } from './StateBadge'
import { RunningCheck, StateReason } from './Status'
import { t as goalText } from './strings'

/** The attempt's own page has the rest. */
const shownFiles = 5

/** The attempts of a group side by side: how each stands, what it cost, its diff and its receipt. */
export function Comparison({ group }: { group: GoalDetail }) {
  const { id, budget, spent, attempts = [] } = group
  const discard = () =>
    confirmLoss({ title: t('discardTitle'), text: t('discardText'), action: t('discardAll') }, () =>
      applyChange(api.POST('/api/v1/goals/{id}/discard', inGoal(id)), 'goals'),
    )
  return (
    <Scroller label={t('comparison')}>
      <div className="comparison">
        <Subsection title={goalText('objective')}>
          <p className="prose">{group.objective}</p>
          {group.guidance.map((text, index) => (
            <p key={index} className="prose guidance">
              {text}
            </p>
          ))}
        </Subsection>
        <Subsection title={t('sharedBudget')}>
          <ul className="plain-list shared-budget">
            {units
              .filter((unit) => budget[unit] || (unit === 'cost' && spent.cost > 0))
              .map((unit) => (
                <li key={unit}>
                  <span className="muted">{goalText(`unit_${unit}`)}</span> <span>{spentOf(unit, group)}</span>
                  {!!budget[unit] && <Meter spent={spent[unit]} limit={budget[unit]} />}
                </li>
              ))}
          </ul>
        </Subsection>
        <Subsection
          title={t('attempts')}
          aside={
            group.actions.includes('discard') && (
              <Button small variant="ghost" icon={Trash2} onClick={discard}>
                {t('discardAll')}
              </Button>
            )
          }
        >
          <p className="muted">
            {t(group.group?.compare ? 'allFinish' : 'firstWins')} {t('applyingEnds')}
          </p>
          <div className="attempts">
            {attempts.map((attempt) => (
              <Attempt key={attempt.id} goal={attempt} />
            ))}
          </div>
        </Subsection>
      </div>
    </Scroller>
  )
}

function Attempt({ goal }: { goal: GoalDetail }) {
  const { id, state, reason, detail, spent, receipt, summary, worktree } = goal
  const { number = 0, won = false } = goal.attempt ?? {}
  const { tone, label, waiting } = useGoalState(goal)
  // The files of one that is at work change all the time, and reading them is not cheap.
  const diff = useQuery({ ...diffQuery(id), enabled: state !== 'active', retry: false }).data
  const files = state === 'active' ? undefined : diff?.items
  const settle = useSettlement(id, diff?.tree)
  const apply = () =>
    state === 'completed'
      ? settle.mutate('apply')
      : confirmLoss({ title: t('unprovedTitle', { number }), text: t('unprovedText'), action: goalText('apply') }, () =>
          Promise.resolve(settle.mutate('apply')),
        )
  const total = (side: 'added' | 'removed') => files?.reduce((sum, file) => sum + (file[side] ?? 0), 0)
  return (
    <article className="attempt" aria-label={t('attempt', { number })} data-won={won || undefined}>
      <header className="row">
        <h3 className="grow">
          <Link href={routes.goal(id)}>{t('attempt', { number })}</Link>
        </h3>
        <Badge tone={tone}>{won ? t('won') : label}</Badge>
      </header>
      <dl className="facts">
        <dt>{goalText('model')}</dt>
        <dd>{goal.settings.model}</dd>
        <dt>{goalText('unit_tokens')}</dt>
        <dd>{formatAmount('tokens', spent.tokens)}</dd>
        <dt>{t('cost')}</dt>
        <dd>{spent.cost > 0 ? formatAmount('cost', spent.cost) : '–'}</dd>
        <dt>{goalText('unit_seconds')}</dt>
        <dd>{formatAmount('seconds', spent.seconds)}</dd>
        <dt>{goalText('changes')}</dt>
        <dd className="row">
          {files ? t('files', { count: files.length }) : '–'}
          <LineCounts added={total('added')} removed={total('removed')} />
        </dd>
      </dl>
      <div className="attempt-part">
        <div className="row attempt-actions">
          {goal.actions.includes('apply') && worktree?.fate !== 'applied' && !!files?.length && (
            <Button
              small
              icon={GitMerge}
              variant={won && !worktree?.fate ? 'primary' : 'secondary'}
              aria-label={t('applyAttempt', { number })}
              busy={settle.isPending}
              onClick={apply}
            >
              {goalText('apply')}
            </Button>
          )}
          {waiting && (
            <Link className="button primary small" href={routes.goal(id)}>
              {t('answer')}
            </Link>
          )}
          <span className="muted small" role="status">
            {worktree?.fate && goalText(`fate_${worktree.fate}`)}
          </span>
        </div>
        <SettlementNotes goal={goal} settle={settle} unchecked={diff?.unchecked} />
        <RunningCheck goal={goal} />
        {state !== 'completed' && (reason || detail) && (
          <div className="muted">
            <StateReason reason={reason} detail={goal.detail_msg ?? detail} />
          </div>
        )}
        {summary && <Markdown text={summary} />}
      </div>
      <div className="attempt-part">
        {files?.slice(0, shownFiles).map((file) => (
          <FileDiff key={file.path} file={file} />
        ))}
        {files && files.length > shownFiles && (
          <Link href={routes.goal(id, 'changes')}>{t('allFiles', { number: files.length })}</Link>
        )}
      </div>
      <div className="attempt-part">
        {receipt?.checks.length ? <Receipt receipt={receipt} /> : <p className="muted small">{t('notChecked')}</p>}
      </div>
    </article>
  )
}
