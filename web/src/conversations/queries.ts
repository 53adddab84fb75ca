import { infiniteQueryOptions } from '@tanstack/react-query'
import { api, data, inConversation, paged } from '../api/client'
import { inOrder } from '../api/order'
import { queryClient, refresh } from '../api/queries'
import { conversationQuery } from '../api/resources'
import type { Conversation, Schemas } from '../api/types'
import { changedSettings } from './settings'
import { t } from './strings'

export const conversationsQuery = (archived: boolean) =>
  infiniteQueryOptions({
    queryKey: ['conversations', 'list', archived],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/conversations', { params: { query: { archived, cursor } } })),
    ...paged,
  })

/** A conversation as the list has it, which lets its page be drawn before the server answers. */
export const listedConversation = (id: string) =>
  queryClient
    .getQueryData(conversationsQuery(false).queryKey)
    ?.pages.flatMap((page) => page.items)
    .find((conversation) => conversation.id === id)

export const titleOf = (conversation: Conversation) => conversation.title || t('untitled')

/** Shows a change at once, and saves it. If that fails, what the server holds comes back. */
export async function updateConversation(id: string, body: Schemas['ConversationPatch']) {
  const { queryKey } = conversationQuery(id)
  const before = queryClient.getQueryData(queryKey)
  // A read that is under way would bring the old values back.
  if (before) void queryClient.cancelQueries({ queryKey })
  queryClient.setQueryData(
    queryKey,
    before && { ...before, ...body, settings: changedSettings(before.settings, body.settings) },
  )
  try {
    await inOrder(id, () => api.PATCH('/api/v1/conversations/{id}', { ...inConversation(id), body }))
  } catch (error) {
    queryClient.setQueryData(queryKey, before)
    throw error
  } finally {
    void refresh('conversations')
  }
}
