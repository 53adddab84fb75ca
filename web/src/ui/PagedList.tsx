import type { InfiniteData, UseInfiniteQueryResult } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import type { Page } from '../api/client'
import { Button } from './Button'
import { ErrorNote, Pending } from './States'
import { t } from './strings'

type PagedQuery<Item> = UseInfiniteQueryResult<InfiniteData<Page<Item>>>

interface PagedListProps<Item> {
  query: PagedQuery<Item>
  empty: ReactNode
  className?: string
  /** Draws one list item. */
  children: (item: Item, index: number) => ReactNode
}

/** A list that the server gives a page at a time, in each of its states. */
export function PagedList<Item>({ query, empty, className = '', children }: PagedListProps<Item>) {
  const items = query.data?.pages.flatMap((page) => page.items)
  if (!items) return <Pending error={query.error} onRetry={query.refetch} />
  if (items.length === 0 && !query.hasNextPage) return empty
  return (
    <>
      <ul className={`plain-list ${className}`}>{items.map(children)}</ul>
      <MoreButton query={query} />
    </>
  )
}

export function MoreButton({ query }: { query: PagedQuery<unknown> }) {
  if (!query.hasNextPage) return null
  return (
    <div className="paged-more">
      <ErrorNote error={query.isFetchNextPageError && query.error} />
      <Button busy={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {t('more')}
      </Button>
    </div>
  )
}
