// What the lists of extensions are made of.
import './skills.css'
import type { UseQueryResult } from '@tanstack/react-query'
import { ChevronRight } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Schemas } from '../api/types'
import { Card, EmptyCard, Loaded } from '../settings/Section'
import { Exact } from '../ui/Exact'
import { Badge } from '../ui/States'
import { t } from './strings'

export type Scope = Schemas['Skill']['scope']

export const ScopeBadge = ({ scope }: { scope: Scope }) => <Badge>{t(`scope_${scope}`)}</Badge>

export const Path = ({ path }: { path?: string }) =>
  path && (
    <code className="extension-path">
      <Exact text={path} />
    </code>
  )

/** Text exactly as it is, in a box that scrolls. */
export function Verbatim({ label, text }: { label: string; text: string }) {
  return (
    <pre className="verbatim extension-text" role="group" aria-label={label} tabIndex={0}>
      <Exact text={text} />
    </pre>
  )
}

interface ListedProps<Item> {
  query: UseQueryResult<Item[]>
  only?: (item: Item) => boolean
  empty: ReactNode
  children: (item: Item, index: number) => ReactNode
}

/** A card of a query's items, in each of its states. */
export function Listed<Item>({ query, only = () => true, empty, children }: ListedProps<Item>) {
  return (
    <Loaded query={query}>
      {(items) => (items.some(only) ? <Card>{items.filter(only).map(children)}</Card> : <EmptyCard>{empty}</EmptyCard>)}
    </Loaded>
  )
}

/** A line that opens. What it holds is drawn, and so loaded, only then. */
export function Disclosure({
  line,
  openAtFirst = false,
  children,
}: {
  line: ReactNode
  openAtFirst?: boolean
  children: ReactNode
}) {
  const [open, setOpen] = useState(openAtFirst)
  return (
    <details className="disclosure" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="row">
        <ChevronRight />
        {line}
      </summary>
      {open && <div className="stack">{children}</div>}
    </details>
  )
}
