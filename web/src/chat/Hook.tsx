import { Webhook } from 'lucide-react'
import type { Schemas } from '../api/types'
import { Diffs } from '../approvals/Effects'
import { Caveats } from '../review/Caveats'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { Fold } from './Fold'
import { Output } from './Output'
import { t } from './strings'

/** What the hooks of one event said or changed. An objection is open from the start. */
export function Hook({ id, hooked }: { id: string; hooked: Schemas['Hooked'] }) {
  const { event, agent, blocked, text, changes } = hooked
  const did = [text && !blocked && t('hookContext'), changes && t('changedFiles', { count: changes.length })]
  const line = (
    <>
      <Webhook />
      <span className="tool-verb">{t('hook')}</span>
      <span className="truncate mono">
        <ExactText text={agent ? `${event} · ${agent}` : event} />
      </span>
      <span className="tool-outcome row">
        <span className="truncate">{did.filter(Boolean).join(' · ')}</span>
        {blocked && <Badge tone="warning">{t('hookObjects')}</Badge>}
      </span>
    </>
  )
  return (
    <Fold id={id} line={line} openByDefault={blocked}>
      {text && <Output text={text} />}
      <Diffs files={changes} />
      <Caveats run={hooked} />
    </Fold>
  )
}
