import { useMutation, useQuery } from '@tanstack/react-query'
import { ArrowLeft, FileDiff, GitBranch, GitMerge, Trash2 } from 'lucide-react'
import { useRef } from 'react'
import { Link } from 'wouter'
import { api, data, inConversation } from '../api/client'
import { hasCode } from '../api/error'
import { useActivity } from '../api/live'
import { refresh } from '../api/queries'
import { conversationQuery } from '../api/resources'
import type { Conversation, Schemas } from '../api/types'
import type { SheetHandle } from '../diff/DiffSheet'
import { baseName } from '../i18n/format'
import { say } from '../i18n/messages'
import { routes } from '../platform/routes'
import { DiffBrowser, LayoutChoice } from '../review/DiffBrowser'
import { Paths, wholeDiff } from '../review/Result'
import { Button } from '../ui/Button'
import { confirmLoss } from '../ui/Dialog'
import { Page } from '../ui/Page'
import { Loaded } from '../ui/Section'
import { EmptyState, ErrorNote } from '../ui/States'
import { t } from './worktreeStrings'

type Closing = Schemas['WorktreeClosing']

function useClosing(id: string) {
  return useMutation({
    meta: { inline: true },
    mutationFn: (body: Closing) =>
      data(api.POST('/api/v1/conversations/{id}/worktree/close', { ...inConversation(id), body })),
    onSuccess: () => void refresh('conversations'),
    onSettled: () => void refresh('workspace'),
  })
}

/** All that has changed in a conversation's worktree, and what is to become of it. */
export function WorktreePage({ id }: { id: string }) {
  const conversation = useQuery(conversationQuery(id))
  const closing = useClosing(id)
  const back = (
    <Link className="button ghost" href={routes.conversation(id)}>
      <ArrowLeft />
      {t('back')}
    </Link>
  )
  return (
    <Page
      title={t('title')}
      actions={
        <>
          {!closing.data && <LayoutChoice />}
          {back}
        </>
      }
    >
      {closing.data ? (
        <Closed closed={closing.data} action={closing.variables.action} />
      ) : (
        <Loaded query={conversation}>
          {(found) =>
            found.worktree ? (
              <Changes conversation={found} folder={baseName(found.worktree.workspace)} closing={closing} />
            ) : (
              <EmptyState icon={GitBranch} title={t('none')} />
            )
          }
        </Loaded>
      )}
    </Page>
  )
}

interface ChangesProps {
  conversation: Conversation
  folder: string
  closing: ReturnType<typeof useClosing>
}

function Changes({ conversation: { id, workspace, updated }, folder, closing }: ChangesProps) {
  const sheet = useRef<SheetHandle>(null)
  const running = useActivity(id, ({ status }) => status.state !== 'idle')
  const diff = useQuery({
    queryKey: ['workspace', workspace, 'worktree', id],
    queryFn: () =>
      wholeDiff((query) =>
        data(api.GET('/api/v1/conversations/{id}/worktree/diff', { params: { path: { id }, query } })),
      ),
    staleTime: 0,
  })
  const tree = diff.data?.tree
  const discard = () =>
    confirmLoss({ title: t('discardTitle'), text: t('discardText'), action: t('discard') }, () =>
      closing.mutateAsync({ action: 'discard' }),
    )
  const state = (action: Closing['action']) => ({
    busy: closing.isPending && closing.variables.action === action,
    disabled: running || (closing.isPending && closing.variables.action !== action),
  })
  return (
    <div className="result-changes">
      <div className="review-notices">
        {hasCode(closing.error, 'conflicts') ? (
          <Paths alert lead={t('conflicts')} paths={closing.error.params.paths} />
        ) : (
          <ErrorNote error={closing.error} />
        )}
        <Paths lead={t('omitted')} paths={diff.data?.omitted_msg?.map((path) => say(path))} />
      </div>
      <Loaded query={diff}>
        {({ items }) =>
          items.length > 0 ? (
            <DiffBrowser sheet={sheet} files={items} time={updated} />
          ) : (
            <EmptyState icon={FileDiff} title={t('noChanges')} />
          )
        }
      </Loaded>
      <footer className="settlement">
        <p className="muted" role="status">
          {running ? t('running') : t('pending', { folder })}
        </p>
        <Button icon={Trash2} variant="ghost" {...state('discard')} onClick={discard}>
          {t('discard')}
        </Button>
        {!!diff.data?.items.length && (
          <>
            <Button icon={GitBranch} {...state('keep')} onClick={() => closing.mutate({ action: 'keep', tree })}>
              {t('keep')}
            </Button>
            <Button
              icon={GitMerge}
              variant="primary"
              {...state('apply')}
              onClick={() => closing.mutate({ action: 'apply', tree })}
            >
              {t('apply')}
            </Button>
          </>
        )}
      </footer>
    </div>
  )
}

function Closed({ closed, action }: { closed: Schemas['ClosedWorktree']; action: Closing['action'] }) {
  const { workspace, branch, run } = closed
  const folder = baseName(workspace)
  const undo = run && (
    <Link className="button secondary" href={routes.review({ workspace, run })}>
      {t('undo')}
    </Link>
  )
  return (
    <div className="result-changes">
      <div className="review-notices">
        <Paths lead={t('merged')} paths={closed.merged} />
        <Paths lead={t('omitted')} paths={closed.omitted_msg?.map((path) => say(path))} />
      </div>
      <EmptyState icon={GitMerge} title={t(`done_${action}`, { folder, branch })} action={undo}>
        {t('goesOn', { folder })}
      </EmptyState>
    </div>
  )
}
