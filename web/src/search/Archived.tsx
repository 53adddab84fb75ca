import { useInfiniteQuery, useMutation } from '@tanstack/react-query'
import { Archive, ArchiveRestore, Trash2 } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import { api, data, inConversation, paged } from '../api/client'
import { refresh } from '../api/queries'
import type { Conversation } from '../api/types'
import { routes } from '../app/routes'
import { IconButton } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { EmptyState } from '../ui/States'
import { toast } from '../ui/toast'
import { PagedList } from './PagedList'
import { ResultHeading } from './ResultHeading'
import { t } from './strings'

export function Archived() {
  const conversations = useInfiniteQuery({
    queryKey: ['conversations', 'archived'],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/conversations', { params: { query: { archived: true, cursor } } })),
    ...paged,
  })
  return (
    <div className="history-results">
      <PagedList
        query={conversations}
        empty={
          <EmptyState icon={Archive} title={t('noArchivedTitle')}>
            {t('noArchivedHint')}
          </EmptyState>
        }
      >
        {(conversation) => <ArchivedItem key={conversation.id} conversation={conversation} />}
      </PagedList>
    </div>
  )
}

function ArchivedItem({ conversation }: { conversation: Conversation }) {
  const { id, updated } = conversation
  const title = conversation.title || t('untitled')
  const [deleting, setDeleting] = useState(false)
  const unarchive = useMutation({
    mutationFn: () => api.PATCH('/api/v1/conversations/{id}', { ...inConversation(id), body: { archived: false } }),
    onSuccess: () => {
      toast(t('unarchived'))
      return refresh('conversations')
    },
  })
  const remove = () => api.DELETE('/api/v1/conversations/{id}', inConversation(id)).then(() => refresh('conversations'))
  return (
    <li className="archived-item">
      <Link className="result grow" href={routes.conversation(id)}>
        <ResultHeading {...conversation} time={updated} />
      </Link>
      <IconButton
        icon={ArchiveRestore}
        label={t('unarchive')}
        busy={unarchive.isPending}
        onClick={() => unarchive.mutate()}
      />
      <IconButton icon={Trash2} label={t('delete')} onClick={() => setDeleting(true)} />
      {deleting && (
        <ConfirmDialog
          danger
          title={t('deleteTitle', { title })}
          action={t('delete')}
          onConfirm={remove}
          onClose={() => setDeleting(false)}
        >
          <p className="muted">{t('deleteText')}</p>
        </ConfirmDialog>
      )}
    </li>
  )
}
