import { sentence } from '../i18n/messages'
import { Callout } from '../ui/States'
import { UnlockButton } from '../vault/VaultForm'
import { ConnectionsLink } from './ConnectionFields'
import type { Automation } from './queries'
import { formatDue } from './triggers'
import { t } from './triggerStrings'

/** Why an automation cannot ask the service of its trigger, and what the user can do about it. */
export function PollError({ automation: { polling } }: { automation: Automation }) {
  if (!polling?.trouble) return null
  const { code, reason, reason_msg, retry } = polling.trouble
  const action =
    code === 'vault_locked' ? (
      <UnlockButton />
    ) : (
      (code === 'signed_out' || code === 'disconnected') && <ConnectionsLink />
    )
  return (
    <Callout tone="warning" role="status" action={action}>
      <p>
        {t(`trouble_${code}`)} {t('retryAt', { time: formatDue(retry) })}
      </p>
      {!action && <p className="muted">{sentence(reason_msg ?? reason)}</p>}
    </Callout>
  )
}
