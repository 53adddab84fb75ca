import type { UseQueryResult } from '@tanstack/react-query'
import { ArrowLeft, SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { hasCode } from '../api/error'
import { Page } from './Page'
import { EmptyState, Pending } from './States'
import { t } from './strings'

interface DetailPageProps<Data> {
  query: UseQueryResult<Data>
  /** The list that it belongs to. */
  list: { title: string; href: string }
  children: (data: Data) => ReactNode
}

/** The page of one thing, which may be loading or gone. */
export function DetailPage<Data>({ query: { data, error, refetch }, list, children }: DetailPageProps<Data>) {
  const gone = hasCode(error, 'not_found')
  if (data !== undefined && !gone) return children(data)
  const back = (
    <Link className="button secondary" href={list.href}>
      <ArrowLeft />
      {list.title}
    </Link>
  )
  return (
    <Page title={list.title}>
      {gone ? (
        <EmptyState icon={SearchX} title={t('gone')} action={back} />
      ) : (
        <Pending error={error} onRetry={refetch} />
      )}
    </Page>
  )
}
