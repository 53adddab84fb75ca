import { X } from 'lucide-react'
import type { Msg } from '../api/types'
import { say } from '../i18n/messages'
import { IconButton } from '../ui/Button'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'
import type { Direction, Restoration } from './queries'
import { t } from './strings'

/** What the server adds for a terminal, where these have no place of their own. */
const saidElsewhere = ['undo.retry_conflicts', 'undo.changed_uncovered']

export function RestoreReport({
  direction,
  report,
  onDismiss,
}: {
  direction: Direction
  report: Restoration
  onDismiss: () => void
}) {
  const { restored, conflicts, notes_msg = [] } = report
  const notes = notes_msg.filter(({ code = '' }) => !saidElsewhere.includes(code))
  const count = restored.length
  return (
    <Callout
      tone={conflicts.length > 0 ? 'warning' : 'success'}
      action={<IconButton small icon={X} label={t('dismiss')} onClick={onDismiss} />}
    >
      <p>
        {count > 0 ? t(`${direction}Done`, { count }) : t('nothingRestored')}{' '}
        {conflicts.length > 0 && t('conflicts', { count: conflicts.length })}
      </p>
      {conflicts.length > 0 && (
        <ul className="report-list" tabIndex={0}>
          {conflicts.map(({ path, reason_msg }) => (
            <li key={path}>
              <ExactCode text={path} />: {say(reason_msg)}
            </li>
          ))}
        </ul>
      )}
      {notes.map((note) => (
        <p key={note.text}>{say(note)}</p>
      ))}
    </Callout>
  )
}

export function Uncovered({ items = [] }: { items?: Msg[] }) {
  if (items.length === 0) return null
  return (
    <Callout tone="warning">
      <p>{t('uncovered')}</p>
      <ul className="report-list" tabIndex={0}>
        {items.map((item) => (
          <li key={item.text}>
            <ExactText text={say(item)} />
          </li>
        ))}
      </ul>
    </Callout>
  )
}
