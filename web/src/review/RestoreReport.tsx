import { X } from 'lucide-react'
import { IconButton } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'
import type { Direction, Restoration } from './queries'
import { reportPhrase } from './reportStrings'
import { t } from './strings'

/** What the server adds for a terminal, where these have no place of their own. */
const saidElsewhere = /^(To try the conflicts again|Changed but not covered by undo)/

export function RestoreReport({
  direction,
  report,
  onDismiss,
}: {
  direction: Direction
  report: Restoration
  onDismiss: () => void
}) {
  const { restored, conflicts, notes } = report
  const count = restored.filter((path) => !path.endsWith('/')).length || restored.length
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
          {conflicts.map(({ path, reason }) => (
            <li key={path}>
              <code>
                <ExactText text={path} />
              </code>
              : {reportPhrase(reason)}
            </li>
          ))}
        </ul>
      )}
      {notes.map((note) => !saidElsewhere.test(note) && <p key={note}>{reportPhrase(note)}</p>)}
    </Callout>
  )
}

export function Uncovered({ items }: { items: string[] }) {
  if (items.length === 0) return null
  return (
    <Callout tone="warning">
      <p>{t('uncovered')}</p>
      <ul className="report-list" tabIndex={0}>
        {items.map((item) => (
          <li key={item}>
            <ExactText text={reportPhrase(item)} />
          </li>
        ))}
      </ul>
    </Callout>
  )
}
