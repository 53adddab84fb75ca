import { useMutation } from '@tanstack/react-query'
import { ArrowUp, Undo2 } from 'lucide-react'
import { api } from '../api/client'
import { isUnanswered } from '../api/error'
import { useActivity } from '../api/live'
import type { Schemas } from '../api/types'
import { IconButton } from '../ui/Button'
import { Badge } from '../ui/States'
import { attachmentName } from './attach'
import { draftOf, focusComposer, restoreDraft } from './drafts'
import { useOutbox } from './outbox'
import { readQueued, sendQueued } from './send'
import { t } from './strings'

async function takeBack(id: string, message: string) {
  const params = { path: { id, message } }
  const whole = await readQueued(id, message)
  await api.DELETE('/api/v1/conversations/{id}/queue/{message}', { params }).catch((error: unknown) => {
    // Without an answer, this may be the only copy.
    if (!isUnanswered(error)) throw error
  })
  restoreDraft(id, draftOf(whole))
  focusComposer()
}

const summary = (text: string, attachments: string[] = []) => [text, ...attachments].filter(Boolean).join(' · ')

/** The messages that wait for the next step, for the next run, or for the server to answer. */
export function Queue({ conversation }: { conversation?: string }) {
  const queued = useActivity(conversation, ({ status }) => status.queued) ?? []
  const { messages, delayed } = useOutbox()
  // A message that has gone unanswered holds up those after it.
  const unanswered = delayed.some((message) => message.conversation === conversation)
    ? messages.filter((message) => message.conversation === conversation && !queued.some(({ id }) => id === message.id))
    : []
  if (queued.length + unanswered.length === 0) return null
  return (
    <ul className="queue plain-list" aria-label={t('queued')}>
      {conversation &&
        queued.map((message) => <QueuedMessage key={message.id} conversation={conversation} message={message} />)}
      {unanswered.map(({ id, text, attachments }) => (
        <li key={id} className="row">
          <Badge tone="warning">{t('unanswered')}</Badge>
          <span className="grow truncate">{summary(text, attachments.map(attachmentName))}</span>
        </li>
      ))}
    </ul>
  )
}

function QueuedMessage({ conversation, message }: { conversation: string; message: Schemas['Queued'] }) {
  const idle = useActivity(conversation, ({ status }) => status.state === 'idle')
  const { mutate, isPending } = useMutation({
    mutationFn: (act: (conversation: string, message: string) => Promise<unknown>) => act(conversation, message.id),
  })
  return (
    <li className="row">
      <Badge tone={message.steers ? 'accent' : 'neutral'}>
        {t(idle ? 'held' : message.steers ? 'steers' : 'afterRun')}
      </Badge>
      <span className="grow truncate">{summary(message.text, message.attachments)}</span>
      {idle && (
        <IconButton
          small
          icon={ArrowUp}
          label={t('sendHeld')}
          disabled={isPending}
          onClick={() => mutate(sendQueued)}
        />
      )}
      <IconButton small icon={Undo2} label={t('takeBack')} disabled={isPending} onClick={() => mutate(takeBack)} />
    </li>
  )
}
