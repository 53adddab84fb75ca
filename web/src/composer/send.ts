import { api, data, inConversation } from '../api/client'
import { setNotices, useLive } from '../api/live'
import { inOrder } from '../api/order'
import { queryClient } from '../api/queries'
import { conversationQuery } from '../api/resources'
import { toastError } from '../ui/toast'
import { withVault } from '../vault/withVault'
import { restoreDraft, type Draft } from './drafts'
import { keepWhileSending, newMessageId, takeAbandoned, untilAnswered, type Outgoing } from './outbox'

export type Delivery = Outgoing['delivery']

const listeners = new Set<() => void>()

/** Calls back whenever this tab sends a message, until the returned function is called. */
export function onSent(listener: () => void) {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

/** Returns the conversation's id. */
async function post({ id, text, attachments, delivery, conversation, start }: Outgoing) {
  const message = {
    id,
    delivery,
    text: text.trim(),
    attachments: attachments.map(({ media_type: _shown, workspace: _from, ...attachment }) => attachment),
  }
  if (conversation) {
    await api.POST('/api/v1/conversations/{id}/messages', { ...inConversation(conversation), body: message })
    return conversation
  }
  const started = await data(api.POST('/api/v1/conversations', { body: { ...start, message } }))
  queryClient.setQueryData(conversationQuery(started.id).queryKey, started)
  return started.id
}

/** Fails only if the message has certainly not been accepted. */
const deliver = (message: Outgoing) =>
  keepWhileSending(message, () =>
    withVault(() => inOrder(message.conversation ?? message.id, () => untilAnswered(message, post))),
  )

async function send(message: Omit<Outgoing, 'id'>) {
  // While Ambit is known to be down, this fails before anything is sent, and the message stays a draft.
  if (useLive.getState().connection === 'lost') await api.GET('/api/v1/state')
  return deliver({ ...message, id: newMessageId() })
}

function announceSending(conversation: string) {
  setNotices(conversation, () => [])
  for (const listener of listeners) listener()
}

export function sendMessage(conversation: string, draft: Draft, delivery?: Delivery) {
  announceSending(conversation)
  return send({ ...draft, conversation, delivery })
}

/** Returns the new conversation's id. */
export const startConversation = (draft: Draft, start: Outgoing['start']) => send({ ...draft, start })

/** Goes on with the messages that a page was sending when it closed. */
export const resumeSending = () =>
  takeAbandoned((message) =>
    deliver(message).catch((error: unknown) => {
      restoreDraft(message.conversation, message)
      toastError(error)
    }),
  )

/** A queued message with its attachments. */
export const readQueued = (id: string, message: string) =>
  data(api.GET('/api/v1/conversations/{id}/queue/{message}', { params: { path: { id, message } } }))

/** Starts a run with a message that a stop or a restart has left in the queue. */
export function sendQueued(id: string, message: string) {
  announceSending(id)
  const params = { path: { id, message } }
  return withVault(() => inOrder(id, () => api.POST('/api/v1/conversations/{id}/queue/{message}/send', { params })))
}

export const stopRun = (id: string) => api.POST('/api/v1/conversations/{id}/stop', inConversation(id))

export const retryRun = (id: string) =>
  withVault(() => inOrder(id, () => api.POST('/api/v1/conversations/{id}/retry', inConversation(id))))
