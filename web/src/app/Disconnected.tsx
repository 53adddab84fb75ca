import { KeyRound, Unplug, type LucideIcon } from 'lucide-react'
import { useLive } from '../api/live'
import { CopyButton, Spinner } from '../ui/Button'
import { useSignIn } from './signIn'
import { t } from './strings'

const command = 'ambit'

function RunAmbit({ icon: Icon, title, lead, note }: { icon: LucideIcon; title: string; lead: string; note?: string }) {
  return (
    <main className="state">
      <Icon />
      <h1 className="state-title">{title}</h1>
      {note && <p role="alert">{note}</p>}
      <p className="muted">{lead}</p>
      <div className="launch-command row">
        <span className="muted mono" aria-hidden>
          $
        </span>
        <code className="grow">{command}</code>
        <CopyButton text={command} />
      </div>
    </main>
  )
}

export function SignedOut() {
  const { refused } = useSignIn()
  return (
    <RunAmbit
      icon={KeyRound}
      title={t('signedOut')}
      lead={t('signedOutLead')}
      note={refused ? t('linkUsed') : undefined}
    />
  )
}

export const Offline = () => <RunAmbit icon={Unplug} title={t('offline')} lead={t('offlineLead')} />

export function ConnectionBanner() {
  const lost = useLive((live) => live.connection === 'lost')
  return (
    <div role="status">
      {lost && (
        <p className="connection-banner row">
          <Spinner />
          {t('reconnecting')}
        </p>
      )}
    </div>
  )
}
