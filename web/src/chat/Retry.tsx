import type { Schemas } from '../api/types'
import { formatDuration } from '../i18n/format'
import { say } from '../i18n/messages'
import { t } from './strings'

const causes = {
  unavailable: 'retryUnavailable',
  unreachable: 'retryUnreachable',
  stalled: 'retryStalled',
  malformed_call: 'retryMalformed',
  empty: 'retryEmpty',
  repeating: 'retryRepeating',
  overflow: 'retryOverflow',
  possible_overflow: 'retryOverflow',
} as const

/** Stands where a dropped attempt at a reply was. While it is the last row, it tells of the wait. */
export function Retry({ retry, last }: { retry: Schemas['Retry']; last: boolean }) {
  const { code, reason, attempt, agent, wait_ms: wait } = retry
  return (
    <p className="muted small" role="status">
      {agent && `${agent}: `}
      {t(causes[code])}{' '}
      {last && wait ? t('retryWaiting', { attempt, wait: formatDuration(wait) }) : t('retryAttempt', { attempt })}
      {!['empty', 'repeating', 'overflow'].includes(code) && ` (${say(retry.reason_msg ?? reason)})`}
    </p>
  )
}
