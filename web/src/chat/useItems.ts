import { useMemo, useState } from 'react'
import { useActivity } from '../api/live'
import type { Log } from '../api/logs'
import { buildRows } from './rows'

/**
 * A transcript's rows, followed by the parts of the reply in progress. Each part stands at the index that its finished
 * row will have, and the list keeps heights by index, so nothing moves when a reply ends.
 * `shift` says that the latest change put items before the others.
 */
export function useItems(conversation: string, log: Log) {
  const rows = useMemo(() => buildRows(log.events), [log.events])
  const reasons = useActivity(conversation, ({ reasoning }) => /\S/.test(reasoning))
  const writes = useActivity(conversation, ({ text }) => /\S/.test(text))
  const items = useMemo(
    () => [...rows, ...(reasons ? (['reasoning'] as const) : []), ...(writes ? (['text'] as const) : [])],
    [rows, reasons, writes],
  )
  const [drawn, setDrawn] = useState({ rows, items, shift: false })
  if (drawn.items !== items) setDrawn({ rows, items, shift: drawn.rows !== rows && Boolean(log.prepended) })
  return drawn
}
