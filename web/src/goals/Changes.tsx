import { useMutation, useQuery } from '@tanstack/react-query'
import { FileDiff, GitBranch, GitMerge, Trash2 } from 'lucide-react'
import { useRef } from 'react'
import { Link } from 'wouter'
import { api, data } from '../api/client'
import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import { applyChange } from '../api/useChange'
import type { SheetHandle } from '../diff/DiffSheet'
import { baseName } from '../i18n/format'
import { say } from '../i18n/messages'
import { routes } from '../platform/routes'
import { DiffBrowser } from '../review/DiffBrowser'
import { Paths } from '../review/Result'
import { Button } from '../ui/Button'
import { useCommands } from '../ui/commands'
import { confirmLoss } from '../ui/Dialog'
import { Loaded } from '../ui/Section'
import { Callout, EmptyState, ErrorNote } from '../ui/States'
import { diffQuery, inGoal, type GoalDetail } from './queries'
import { t } from './strings'

/** All that a goal has changed as one diff, and for a worktree what is to become of it. */
export function Changes({ goal }: { goal: GoalDetail }) {
  const sheet = useRef<SheetHandle>(null)
  const diff = useQuery(diffQuery(goal.id))
  const settle = useSettlement(goal.id, diff.data?.tree)
  return (
    <div className="result-changes">
      <div className="review-notices">
        <SettlementNotes goal={goal} settle={settle} unchecked={diff.data?.unchecked} />
        <Paths
          lead={t(goal.worktree ? 'omitted' : 'uncovered')}
          paths={diff.data?.omitted_msg?.map((path) => say(path))}
        />
      </div>
      <Loaded query={diff}>
        {({ items }) =>
          items.length > 0 ? (
            <DiffBrowser sheet={sheet} files={items} time={goal.updated} />
          ) : (
            <EmptyState icon={FileDiff} title={t('noChanges')} />
          )
        }
      </Loaded>
      <WorktreeAction
        goal={goal}
        reviewed={!!diff.data?.items.length}
        doing={settle.isPending ? settle.variables : undefined}
        onSettle={settle.mutate}
      />
    </div>
  )
}

/** Applies or keeps the result that has this tree. */
export const useSettlement = (id: string, tree?: string) =>
  useMutation({
    meta: { inline: true },
    mutationFn: (how: 'apply' | 'keep') =>
      data(api.POST(`/api/v1/goals/{id}/${how}`, { ...inGoal(id), body: { tree } })),
    onSettled: () => Promise.all([refresh('goals'), refresh('workspace')]),
  })

interface SettlementNotesProps {
  goal: GoalDetail
  settle: ReturnType<typeof useSettlement>
  unchecked?: boolean
}

/** What to know before a result is applied, and what came of that. */
export function SettlementNotes({ goal, settle, unchecked }: SettlementNotesProps) {
  return (
    <>
      {hasCode(settle.error, 'conflicts') ? (
        <Paths
          alert
          lead={t(goal.actions.includes('keep') ? 'conflicts' : 'conflictsToResolve')}
          paths={settle.error.params.paths}
        />
      ) : (
        <ErrorNote error={settle.error} />
      )}
      {goal.state === 'completed' && unchecked && (
        <Callout tone="warning">{t(goal.accepted ? 'unproved' : 'unchecked')}</Callout>
      )}
      <Paths lead={t('merged')} paths={settle.data?.merged} />
      <Paths lead={t('omitted')} paths={settle.data?.omitted_msg?.map((path) => say(path))} />
    </>
  )
}

interface WorktreeActionProps {
  goal: GoalDetail
  /** A diff with something in it is on the screen. */
  reviewed: boolean
  doing?: 'apply' | 'keep'
  onSettle: (how: 'apply' | 'keep') => void
}

function WorktreeAction({
  goal: { id, state, reason, workspace, worktree, actions },
  reviewed,
  doing,
  onSettle,
}: WorktreeActionProps) {
  const discard = () =>
    confirmLoss({ title: t('discardTitle'), text: t('discardText'), action: t('discard') }, () =>
      applyChange(api.POST('/api/v1/goals/{id}/discard', inGoal(id)), 'goals'),
    )
  const offers = [
    { name: 'discard', icon: Trash2, label: t('discard'), run: discard },
    { name: 'keep', icon: GitBranch, label: t('keep'), run: () => onSettle('keep') },
    {
      name: 'apply',
      icon: GitMerge,
      label: t(worktree?.applied_as ? 'applyAgain' : 'apply'),
      run: () => onSettle('apply'),
    },
  ] as const
  const possible = offers.filter(({ name }) => actions.includes(name) && (reviewed || name === 'discard'))
  useCommands(possible, 2)
  if (!worktree) return null
  const { fate, branch, applied_as: run } = worktree
  const stage =
    state === 'active'
      ? 'settleLater'
      : state === 'completed' || reason === 'needs_review'
        ? 'settleNow'
        : 'settleEarly'
  return (
    <footer className="settlement">
      <p className="muted" role="status">
        {fate ? t(`fate_${fate}`) : t(stage, { folder: baseName(workspace) })}{' '}
        {fate === 'kept' && <code>{branch}</code>}
      </p>
      {run && fate !== 'undone' && (
        <Link className="button secondary" href={routes.review({ workspace, run })}>
          {t('undoThere')}
        </Link>
      )}
      {possible.map(({ name, icon, label, run: act }) => (
        <Button
          key={name}
          icon={icon}
          variant={
            name === 'discard' || fate === 'applied' ? 'ghost' : name === 'apply' && !fate ? 'primary' : 'secondary'
          }
          busy={doing === name}
          disabled={doing && doing !== name}
          onClick={act}
        >
          {label}
        </Button>
      ))}
    </footer>
  )
}
