import { useMutation } from '@tanstack/react-query'
import { Undo2 } from 'lucide-react'
import { api } from '../api/client'
import { useActivity } from '../api/live'
import type { Schemas } from '../api/types'
import { IconButton } from '../ui/Button'
import { Badge } from '../ui/States'
import { focusComposer, restoreDraft } from './drafts'
import { t } from './strings'
import { takeWaiting } from './waiting'

/** The messages that wait for the next step or the next run. */
export function Queue({ conversation }: { conversation: string }) {
  const queued = useActivity(conversation, ({ status }) => status.queued)
  const idle = useActivity(conversation, ({ status }) => status.state === 'idle')
  const takeBack = useMutation({
    mutationFn: async ({ id: message, text }: Schemas['Queued']) => {
      await api.DELETE('/api/v1/conversations/{id}/queue/{message}', {
        params: { path: { id: conversation, message } },
      })
      restoreDraft(conversation, takeWaiting(conversation, text))
      focusComposer()
    },
  })
  if (!queued?.length) return null
  return (
    <ul className="queue plain-list" aria-label={t('queued')}>
      {queued.map((message) => (
        <li key={message.id} className="row">
          <Badge tone={message.steers ? 'accent' : 'neutral'}>
            {t(idle ? 'held' : message.steers ? 'steers' : 'afterRun')}
          </Badge>
          <span className="grow truncate">{message.text || t('attachmentsOnly')}</span>
          <IconButton small icon={Undo2} label={t('takeBack')} onClick={() => takeBack.mutate(message)} />
        </li>
      ))}
    </ul>
  )
}
