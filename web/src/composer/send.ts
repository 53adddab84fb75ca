import { api, data, inConversation } from '../api/client'
import { isBusy, setNotices, useLive } from '../api/live'
import { inOrder } from '../api/order'
import { queryClient } from '../api/queries'
import { conversationQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { withVault } from '../vault/withVault'
import type { Draft } from './drafts'
import { keepWaiting } from './waiting'

export type Delivery = Schemas['NewMessage']['delivery']

const listeners = new Set<() => void>()

/** Calls back whenever this tab sends a message, until the returned function is called. */
export function onSent(listener: () => void) {
  listeners.add(listener)
  return () => void listeners.delete(listener)
}

const messageOf = ({ text, attachments }: Draft) => ({
  text: text.trim(),
  attachments: attachments.map(({ media_type: _shown, workspace: _from, ...attachment }) => attachment),
})

export async function sendMessage(id: string, draft: Draft, delivery?: Delivery) {
  setNotices(id, () => [])
  for (const listener of listeners) listener()
  const status = useLive.getState().activities[id]?.status
  if (status && isBusy(status)) keepWaiting(id, draft)
  const body = { ...messageOf(draft), delivery }
  await withVault(() =>
    inOrder(id, () => api.POST('/api/v1/conversations/{id}/messages', { ...inConversation(id), body })),
  )
}

export async function startConversation(
  draft: Draft,
  start: Pick<Schemas['NewConversation'], 'workspace' | 'settings'>,
) {
  const body = { ...start, message: messageOf(draft) }
  const conversation = await withVault(() => data(api.POST('/api/v1/conversations', { body })))
  queryClient.setQueryData(conversationQuery(conversation.id).queryKey, conversation)
  return conversation
}

export const stopRun = (id: string) => api.POST('/api/v1/conversations/{id}/stop', inConversation(id))

export const retryRun = (id: string) =>
  withVault(() => inOrder(id, () => api.POST('/api/v1/conversations/{id}/retry', inConversation(id))))
