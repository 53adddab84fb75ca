import { useInfiniteQuery } from '@tanstack/react-query'
import { GitBranch, Plus, Target } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import { baseName } from '../i18n/format'
import { routes } from '../platform/routes'
import { SelectField } from '../ui/Field'
import { TimeAgo, Scroller } from '../ui/Frame'
import { Page } from '../ui/Page'
import { PagedList } from '../ui/PagedList'
import { Badge, EmptyState } from '../ui/States'
import { t as attemptText } from './attemptStrings'
import { describeAmounts } from './budget'
import { goalsQuery, type Goal } from './queries'
import { useGoalState } from './StateBadge'
import { t } from './strings'

const states = ['active', 'paused', 'blocked', 'completed', 'abandoned'] as const

export function GoalList() {
  const [state, setState] = useState<Goal['state']>()
  const goals = useInfiniteQuery(goalsQuery(state))
  const create = (
    <Link className="button primary" href={routes.newGoal()}>
      <Plus />
      {t('newGoal')}
    </Link>
  )
  const none = !state && goals.data?.pages[0]?.items.length === 0
  const actions = (
    <>
      <SelectField
        hideLabel
        label={t('filter')}
        className="goal-filter"
        value={state ?? ''}
        onChange={(event) => setState(states.find((known) => known === event.target.value))}
      >
        <option value="">{t('allStates')}</option>
        {states.map((value) => (
          <option key={value} value={value}>
            {t(`state_${value}`)}
          </option>
        ))}
      </SelectField>
      {create}
    </>
  )
  const empty = state ? (
    <EmptyState icon={Target} title={t('noneInState')} />
  ) : (
    <EmptyState icon={Target} title={t('none')} action={create}>
      {t('noneLead')}
    </EmptyState>
  )
  return (
    <Page title={t('goals')} actions={!none && actions}>
      <Scroller label={t('goals')}>
        <PagedList query={goals} empty={empty}>
          {(goal) => <Row key={goal.id} goal={goal} />}
        </PagedList>
      </Scroller>
    </Page>
  )
}

function Row({ goal }: { goal: Goal }) {
  const { Icon, tone, label } = useGoalState(goal)
  const { tokens, cost } = goal.spent
  return (
    <li>
      <Link className="list-row goal-row" href={routes.goal(goal.id)}>
        <Icon className="toned" data-tone={tone} />
        <span className="list-title truncate">{goal.title}</span>
        <span className="row grow muted small wide-only goal-place">
          {baseName(goal.workspace)}
          {goal.group && ` · ${attemptText('count', { count: goal.group.attempts.length })}`}
          {goal.worktree && !goal.worktree.fate && <GitBranch role="img" aria-label={t('hasWorktree')} />}
        </span>
        <Badge tone={tone}>{label}</Badge>
        <span className="list-figure wide-only">{describeAmounts(cost ? { cost } : { tokens })}</span>
        <span className="list-figure wide-only">
          <TimeAgo time={goal.updated} />
        </span>
      </Link>
    </li>
  )
}
