import type { UseQueryResult } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { Pending } from './States'

/** A titled part of a settings page. */
export function Section({
  title,
  hint,
  action,
  children,
}: {
  title: string
  hint?: string
  action?: ReactNode
  children: ReactNode
}) {
  return (
    <section className="settings-section">
      <div className="settings-heading">
        <h2>{title}</h2>
        {action}
        {hint && <p className="muted">{hint}</p>}
      </div>
      {children}
    </section>
  )
}

/** A line of a card: what it is on the left, and its controls on the right. */
export function Setting({ label, hint, children }: { label: ReactNode; hint?: ReactNode; children?: ReactNode }) {
  return (
    <li className="setting">
      <div className="setting-text">
        <div className="setting-label">{label}</div>
        {hint && <div className="small muted">{hint}</div>}
      </div>
      {children && <div className="setting-controls">{children}</div>}
    </li>
  )
}

export const Card = ({ children }: { children: ReactNode }) => <ul className="plain-list settings-card">{children}</ul>

export const EmptyCard = ({ children }: { children: ReactNode }) => (
  <p className="settings-card settings-empty">{children}</p>
)

/** Draws a query's data once it is there. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>
  children: (data: Data) => ReactNode
}) {
  if (query.data !== undefined) return children(query.data)
  return <Pending error={query.error} onRetry={query.refetch} />
}

interface QueryCardProps<Item> {
  query: UseQueryResult<Item[]>
  only?: (item: Item) => boolean
  empty: ReactNode
  children: (item: Item, index: number) => ReactNode
}

/** A card of a query's items, in each of its states. */
export function QueryCard<Item>({ query, only = () => true, empty, children }: QueryCardProps<Item>) {
  return (
    <Loaded query={query}>
      {(items) => (items.some(only) ? <Card>{items.filter(only).map(children)}</Card> : <EmptyCard>{empty}</EmptyCard>)}
    </Loaded>
  )
}
