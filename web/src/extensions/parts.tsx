// What the lists of extensions are made of.
import type { UseQueryResult } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import type { Schemas } from '../api/types'
import { ExactText } from '../ui/ExactText'
import { Card, EmptyCard, Loaded } from '../ui/Section'
import { Badge } from '../ui/States'
import { t } from './strings'

export type Scope = Schemas['Skill']['scope']

export const ScopeBadge = ({ scope }: { scope: Scope }) => <Badge>{t(`scope_${scope}`)}</Badge>

export const Path = ({ path }: { path?: string }) =>
  path && (
    <code className="extension-path">
      <ExactText text={path} />
    </code>
  )

/** Text exactly as it is, in a box that scrolls. */
export function Verbatim({ label, text }: { label: string; text: string }) {
  return (
    <pre className="verbatim extension-text" role="group" aria-label={label} tabIndex={0}>
      <ExactText text={text} />
    </pre>
  )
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
