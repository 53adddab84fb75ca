import { useInfiniteQuery, useMutation } from '@tanstack/react-query'
import { FileDiff, RotateCcw } from 'lucide-react'
import { Link } from 'wouter'
import { useActivity } from '../api/live'
import { retryRun } from '../composer/send'
import { formatCompact, formatDuration } from '../i18n/format'
import { say, sentence } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Caveats } from '../review/Caveats'
import { changedRunsQuery } from '../review/queries'
import { UndoneBadge } from '../review/RunControls'
import { Button, CopyButton, IconButton } from '../ui/Button'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'
import { useOfGoal } from './GoalNotice'
import { openRewind } from './RewindDialog'
import type { EndRow } from './rows'
import { t } from './strings'

const tones = { failed: 'danger', limited: 'warning', interrupted: 'neutral', parked: 'warning' } as const

type Code = EndRow['end']['code']

/** So that nothing is said twice: the codes whose own text leaves the reason nothing to add, and the other way round. */
const sayItAll: Code[] = ['hook', 'refusal', 'untrusted']
const reasonSaysIt: Code[] = ['unauthorized', 'context_overflow']

/** How a run ended, what it changed and cost, and what can be done about it. */
export function RunEnd({
  row,
  last,
  conversation,
  workspace,
}: {
  row: EndRow
  last: boolean
  conversation: string
  workspace: string
}) {
  const { end, run, asked, askedSeq } = row
  const ofGoal = useOfGoal(conversation)
  const canAct = useActivity(conversation, ({ status }) => last && !ofGoal && status.state === 'idle')
  const retry = useMutation({ mutationFn: () => retryRun(conversation) })
  const tokens = end.usage.input + end.usage.output
  const figures = [
    end.duration_ms >= 50 && formatDuration(end.duration_ms),
    tokens > 0 && t('tokens', { tokens: formatCompact(tokens) }),
  ]
  const editAsked =
    asked && askedSeq
      ? () => openRewind({ conversation, workspace, asked: { seq: askedSeq, message: asked } })
      : undefined
  // A message that a hook refused is gone for the model, and a parked run goes on from its approval.
  const action =
    end.code === 'hook' ? (
      editAsked && (
        <Button small onClick={editAsked}>
          {t('editTitle')}
        </Button>
      )
    ) : end.outcome === 'parked' ? null : (
      <Button small busy={retry.isPending} onClick={() => retry.mutate()}>
        {t(end.outcome === 'failed' ? 'retry' : 'carryOn')}
      </Button>
    )
  const explained = end.outcome === 'interrupted' || end.outcome === 'parked' || sayItAll.includes(end.code)
  const heading = end.reason_msg?.code && reasonSaysIt.includes(end.code) ? 'error' : (end.code ?? 'error')
  const withCount = (path: string) => {
    const count = end.folders?.[path]
    return count ? t('folderChanges', { path, count }) : path
  }
  return (
    <div className="run-end">
      {end.outcome !== 'finished' && (
        <Callout tone={tones[end.outcome]} action={canAct && action}>
          <p>{t(`end_${heading}`)}</p>
          {!explained && end.reason && (
            <p className="muted small as-written">{sentence(end.reason_msg ?? end.reason)}</p>
          )}
        </Callout>
      )}
      {end.denied && (
        <Callout tone="warning">
          {t('nobodyToAsk')} <ExactCode text={end.denied.map(({ subject }) => subject).join(', ')} />
        </Callout>
      )}
      {(end.files || end.git_msg) && workspace && (
        <div className="run-changes row">
          <FileDiff />
          <strong>{end.files ? t('changedFiles', { count: end.files.length }) : t('changedGit')}</strong>
          <Undone workspace={workspace} conversation={conversation} run={run} />
          <span className="grow truncate muted small">
            <ExactText
              text={[...(end.files ?? []).slice(0, 40).map(withCount), ...(end.git_msg ?? []).map(say)].join(', ')}
            />
          </span>
          <Link className="button secondary small" href={routes.review({ workspace, run, conversation })}>
            {t('review')}
          </Link>
        </div>
      )}
      <Caveats run={end} />
      <div className="run-figures row muted small">
        {end.answer && <CopyButton text={end.answer} label={t('copyAnswer')} />}
        {canAct && editAsked && end.outcome === 'finished' && end.steps > 0 && (
          <IconButton small icon={RotateCcw} label={t('askAgain')} onClick={editAsked} />
        )}
        <span>{figures.filter(Boolean).join(' · ')}</span>
      </div>
    </div>
  )
}

function Undone({ workspace, conversation, run }: { workspace: string; conversation: string; run: string }) {
  const { data } = useInfiniteQuery(changedRunsQuery(workspace, conversation))
  const changed = data?.pages.flatMap((page) => page.items).find(({ id }) => id === run)
  return changed && <UndoneBadge run={changed} />
}
