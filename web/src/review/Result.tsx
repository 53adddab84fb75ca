// The parts of a page that shows the result of a goal or a worktree as one diff.
import type { Schemas } from '../api/types'
import { ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'

/** Reads a diff, however many pages it takes. The tree is the first page's, so a later change is stale. */
export async function wholeDiff(read: (query: { cursor?: string; limit: number }) => Promise<Schemas['GoalDiff']>) {
  const limit = 1000
  const diff = await read({ limit })
  while (diff.next_cursor) {
    const next = await read({ cursor: diff.next_cursor, limit })
    diff.items.push(...next.items)
    diff.next_cursor = next.next_cursor
  }
  return diff
}

export function Paths({ lead, paths = [], alert }: { lead: string; paths?: string[]; alert?: boolean }) {
  if (paths.length === 0) return null
  return (
    <Callout tone={alert ? 'danger' : 'warning'} role={alert ? 'alert' : undefined}>
      <p>{lead}</p>
      <ul className="report-list mono" tabIndex={0}>
        {paths.map((path) => (
          <li key={path}>
            <ExactText text={path} />
          </li>
        ))}
      </ul>
    </Callout>
  )
}
