import { Link } from 'wouter'
import { api } from '../api/client'
import { useChange } from '../api/useChange'
import { Markdown } from '../chat/Markdown'
import { describeAmounts } from '../goals/budget'
import { sentence } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { TimeAgo } from '../ui/Frame'
import { Setting } from '../ui/Section'
import { Badge, type Tone } from '../ui/States'
import { UnlockButton } from '../vault/VaultForm'
import { byId, type Run } from './queries'
import { t } from './runStrings'

const tones: Partial<Record<Run['state'], Tone>> = {
  running: 'accent',
  parked: 'warning',
  finished: 'success',
  failed: 'danger',
  limited: 'warning',
}

/** The codes whose reason says more than their own text does. */
const detailed: Run['code'][] = [undefined, 'invalid', 'hook', 'goal_blocked', 'unreadable']

const counted: Record<string, 'passedOver' | 'files'> = { connection: 'passedOver', files: 'files' }

export const isOpen = ({ state }: Run) => state === 'queued' || state === 'running' || state === 'parked'

/** Whether a queued run waits for more than its turn. */
const isHeld = ({ state, code }: Run) => state === 'queued' && Boolean(code)

export function RunBadge({ run }: { run: Run }) {
  if (isHeld(run)) return <Badge tone="warning">{t('held')}</Badge>
  return <Badge tone={run.code === 'goal_doubtful' ? 'warning' : tones[run.state]}>{t(`state_${run.state}`)}</Badge>
}

/** The start of what the trigger brought, which tells one delivery's run from the next. */
export const Subject = ({ run: { subject } }: { run: Run }) =>
  subject && (
    <p className="run-subject mono">
      <ExactText text={subject} />
    </p>
  )

export function reasonOf({ state, code, reason, reason_msg }: Run) {
  if (state === 'queued' && (code === 'paused' || code === 'day_budget' || code === 'vault_locked'))
    return t(`held_${code}`)
  const detail = sentence(reason_msg ?? reason)
  const key = code === 'stale' && state !== 'parked' ? 'code_redefined' : code && (`code_${code}` as const)
  if (code === 'error' && reason) return detail
  return [key && t(key), detailed.includes(code) && detail].filter(Boolean).join(' ')
}

export function StopButton({ run }: { run: Run }) {
  const stop = useChange(() => api.POST('/api/v1/automation-runs/{id}/stop', byId(run.id)), ['automations'])
  return (
    <Button small busy={stop.isPending} onClick={() => stop.mutate()}>
      {t('stop')}
    </Button>
  )
}

export const TranscriptLink = ({ run }: { run: Run }) =>
  run.conversation &&
  run.started && (
    <Link className="button ghost small" href={routes.conversation(run.conversation)}>
      {t('transcript')}
    </Link>
  )

export function HistoryItem({ run, latest }: { run: Run; latest: boolean }) {
  const cause = `cause_${run.cause}`
  const remarks = [
    run.late && t('late'),
    run.shifted && t('shifted'),
    !!run.missed && t(counted[run.cause] ?? 'missed', { count: run.missed }),
  ]
  const label = (
    <>
      <RunBadge run={run} />
      {t.has(cause) ? t(cause) : run.cause}
      <span className="muted small">
        <TimeAgo time={run.due ?? run.created} />
      </span>
      <span className="muted small">{remarks.filter(Boolean).join(' · ')}</span>
    </>
  )
  const hint = (
    <>
      <Subject run={run} />
      <p>{reasonOf(run)}</p>
      {run.answer && (
        <div className="run-answer">
          <Markdown text={run.answer} />
        </div>
      )}
      {run.posted && (
        <p>
          <ExactText text={t('posted', { posts: run.posted.join(', ') })} />
        </p>
      )}
      {run.started && <p>{describeAmounts({ ...run.spent, seconds: Math.round(run.duration_ms / 100) / 10 })}</p>}
    </>
  )
  return (
    <Setting label={label} hint={hint}>
      {run.goal && run.started && (
        <Link className="button ghost small" href={routes.goal(run.goal)}>
          {t('goal')}
        </Link>
      )}
      <TranscriptLink run={run} />
      {latest && run.code === 'vault_locked' && <UnlockButton />}
      {isOpen(run) && <StopButton run={run} />}
    </Setting>
  )
}
