import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query'
import { SearchX } from 'lucide-react'
import { Link } from 'wouter'
import { api, data, paged } from '../api/client'
import type { Schemas } from '../api/types'
import { baseName } from '../i18n/format'
import { routes } from '../platform/routes'
import { TimeAgo } from '../ui/Frame'
import { PagedList } from '../ui/PagedList'
import { Badge, EmptyState } from '../ui/States'
import { t } from './strings'

export function Hits({ query }: { query: string }) {
  const hits = useInfiniteQuery({
    queryKey: ['conversations', 'search', query],
    queryFn: ({ pageParam: cursor, signal }) =>
      data(api.GET('/api/v1/search', { params: { query: { q: query, cursor, limit: 40 } }, signal })),
    placeholderData: keepPreviousData,
    staleTime: 0,
    ...paged,
  })
  const count = hits.data?.pages.reduce((sum, page) => sum + page.items.length, 0)
  return (
    <div className="history-results" aria-busy={hits.isPlaceholderData}>
      <p className="history-count" role="status">
        {!!count && t(hits.hasNextPage ? 'newest' : 'found', { count })}
      </p>
      <PagedList
        query={hits}
        empty={
          <EmptyState icon={SearchX} title={t('noneTitle')}>
            {t('noneHint')}
          </EmptyState>
        }
      >
        {(hit) => <Hit key={hit.seq} hit={hit} />}
      </PagedList>
    </div>
  )
}

function Hit({ hit }: { hit: Schemas['Hit'] }) {
  return (
    <li>
      <Link className="result" href={routes.conversation(hit.conversation, hit.seq)}>
        <span className="row">
          <span className="truncate result-title">{hit.title || t('untitled')}</span>
          {hit.archived && <Badge>{t('archived')}</Badge>}
          <span className="result-place">
            {hit.workspace && (
              <span className="truncate" title={hit.workspace}>
                {baseName(hit.workspace)}
              </span>
            )}
            <TimeAgo time={hit.time} />
          </span>
        </span>
        <span className="result-snippet">
          <span className="result-role">{t(hit.role === 'user' ? 'you' : 'assistant')}</span>
          {hit.snippet.map(({ text, match }, index) => (match ? <mark key={index}>{text}</mark> : text))}
        </span>
      </Link>
    </li>
  )
}
