import { Link } from 'wouter'
import type { Msg } from '../api/types'
import { sentence } from '../i18n/messages'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { runCommand } from '../ui/commands'
import { showDialog } from '../ui/dialogs'
import { ExactCode } from '../ui/ExactText'
import { TimeAgo } from '../ui/Frame'
import { Callout } from '../ui/States'
import { UnlockButton } from '../vault/VaultForm'
import { FolderDialog } from '../workspaces/FolderDialog'
import type { GoalDetail } from './queries'
import { resume } from './Resume'
import { t } from './strings'

/** The reasons whose detail says more than their own text does. */
const detailed = ['model_blocked', 'denied', 'setup_failed', 'unauthorized', 'failed']

/** Why a goal is in its state. */
export function StateReason({ reason, detail }: { reason?: string; detail?: Msg | string }) {
  const key = `reason_${reason}`
  if (!t.has(key)) return <p className="prose">{sentence(detail)}</p>
  return (
    <>
      <p>{t(key)}</p>
      {detailed.includes(reason ?? '') && <p className="prose muted">{sentence(detail)}</p>}
    </>
  )
}

export function RunningCheck({ goal: { checking } }: { goal: GoalDetail }) {
  if (!checking) return null
  return (
    <Callout role="status" tone="accent" action={<TimeAgo time={checking.started} />}>
      {t('checking')}: <ExactCode text={checking.command} />
    </Callout>
  )
}

/** The check that is running, or what has come of a goal that is at rest and the next thing to do. */
export function Status({ goal }: { goal: GoalDetail }) {
  const { state, reason, detail, held_msg: held } = goal
  if (goal.checking) return <RunningCheck goal={goal} />
  if (state === 'active' || !(reason || detail)) return null
  const tone =
    reason === 'needs_review'
      ? 'accent'
      : state === 'blocked'
        ? 'warning'
        : state === 'completed'
          ? 'success'
          : 'neutral'
  return (
    <Callout role="status" tone={tone} action={<NextAction goal={goal} />}>
      {held ? <p>{sentence(held)}</p> : <StateReason reason={reason} detail={goal.detail_msg ?? detail} />}
    </Callout>
  )
}

function NextAction({ goal }: { goal: GoalDetail }) {
  const link = (href: string, label: string) => (
    <Link className="button secondary small" href={href}>
      {label}
    </Link>
  )
  if (goal.reason === 'vault_locked')
    return <UnlockButton onDone={() => void (goal.held_msg || runCommand({ run: () => resume(goal.id) }))} />
  if (goal.reason === 'untrusted')
    return (
      <Button small onClick={() => showDialog((close) => <FolderDialog workspace={goal.workspace} onClose={close} />)}>
        {t('reviewFolder')}
      </Button>
    )
  if (goal.held_msg?.code === 'goal.held_in_inbox') return link(routes.automations('inbox'), t('openInbox'))
  if (goal.reason === 'needs_review' || goal.state === 'completed')
    return link(routes.goal(goal.id, 'changes'), t('reviewChanges'))
  return null
}
