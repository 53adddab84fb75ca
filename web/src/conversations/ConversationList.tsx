import './conversations.css'
import { useInfiniteQuery } from '@tanstack/react-query'
import { Archive, ArrowDown, ArrowUp, Pin } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { VList, type VListHandle } from 'virtua'
import { Link, useRoute } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { isAsking, useActivity } from '../api/live'
import type { Conversation } from '../api/types'
import { baseName, formatAgo } from '../i18n/format'
import { routes } from '../platform/routes'
import { IconButton, Spinner } from '../ui/Button'
import { useCommands } from '../ui/commands'
import { closeDrawer } from '../ui/layout'
import { ErrorState, Loading } from '../ui/States'
import { ConversationMenu } from './actions'
import { conversationsQuery, titleOf } from './queries'
import { t } from './strings'

export function ConversationList() {
  const [archived, setArchived] = useState(false)
  const list = useInfiniteQuery(conversationsQuery(archived))
  const items = list.data?.pages.flatMap((page) => page.items) ?? []
  const current = useRoute('/c/:id')[1]?.id
  const view = useRef<VListHandle>(null)
  const now = useMinute()
  const step = (by: number) => {
    const index = items.findIndex(({ id }) => id === current) + by
    const target = items[index]
    if (!target) return
    navigate(routes.conversation(target.id))
    view.current?.scrollToIndex(index, { align: 'nearest' })
  }
  useCommands([
    { label: t('previous'), icon: ArrowUp, chord: 'Alt+ArrowUp', keysOnly: true, run: () => step(-1) },
    { label: t('next'), icon: ArrowDown, chord: 'Alt+ArrowDown', keysOnly: true, run: () => step(1) },
  ])
  const loadNearEnd = (offset: number) => {
    const nearEnd = view.current && offset + 2 * view.current.viewportSize > view.current.scrollSize
    if (nearEnd && list.hasNextPage && !list.isFetching) void list.fetchNextPage()
  }
  const heading = t(archived ? 'archived' : 'conversations')
  return (
    <nav className="conversation-list" aria-label={heading}>
      <div className="conversation-list-heading row">
        <h2 className="grow">{heading}</h2>
        <IconButton
          small
          icon={Archive}
          label={t('showArchived')}
          aria-pressed={archived}
          onClick={() => setArchived(!archived)}
        />
      </div>
      {list.isPending && <Loading />}
      {list.isLoadingError && <ErrorState error={list.error} onRetry={list.refetch} />}
      {list.data && items.length === 0 && (
        <p className="conversation-list-empty muted small">{t(archived ? 'noneArchived' : 'none')}</p>
      )}
      {items.length > 0 && (
        <VList ref={view} key={heading} data={items} onScroll={loadNearEnd}>
          {(conversation) => (
            <Item key={conversation.id} conversation={conversation} current={conversation.id === current} now={now} />
          )}
        </VList>
      )}
    </nav>
  )
}

function useMinute() {
  const [now, setNow] = useState(Date.now)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 60_000)
    return () => clearInterval(timer)
  }, [])
  return now
}

function Item({ conversation, current, now }: { conversation: Conversation; current: boolean; now: number }) {
  const state = useActivity(conversation.id, ({ status }) => status.state)
  const asking = useActivity(conversation.id, isAsking)
  const folder = baseName(conversation.worktree?.workspace ?? conversation.workspace)
  return (
    <div className="conversation-item">
      <Link
        href={routes.conversation(conversation.id)}
        className="nav-item"
        aria-current={current ? 'page' : undefined}
        onClick={closeDrawer}
      >
        <span className="truncate">{titleOf(conversation)}</span>
        <span className="conversation-meta row">
          {conversation.pinned && <Pin role="img" aria-label={t('pinned')} />}
          {folder && (
            <>
              <span className="truncate">{folder}</span>
              <span aria-hidden>·</span>
            </>
          )}
          <span className="conversation-state row" data-state={state}>
            {state === 'waiting' ? <span className="dot" /> : state !== 'idle' && <Spinner />}
            {state === 'idle' ? formatAgo(conversation.updated, now) : t(asking ? 'asking' : state)}
          </span>
        </span>
      </Link>
      <ConversationMenu conversation={conversation} inList />
    </div>
  )
}
