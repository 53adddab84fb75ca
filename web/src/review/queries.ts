import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query'
import { api, data, inConversation, paged } from '../api/client'
import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'

export type ChangedFile = Schemas['ChangedFile']
export type ChangedRun = Schemas['ChangedRun']
export type RunChanges = Schemas['RunChanges']
export type Restoration = Schemas['Restoration']
export type Selection = Schemas['Selection']
export type Direction = 'undo' | 'redo'

export const changedRunsQuery = (workspace: string, conversation?: string) =>
  infiniteQueryOptions({
    queryKey: ['workspace', workspace, 'runs', conversation],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/changes', { params: { query: { workspace, conversation, cursor } } })),
    ...paged,
  })

/** All of a run's changes, however many pages they take. */
export const runChangesQuery = (workspace: string, run: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'run', run],
    queryFn: async (): Promise<RunChanges> => {
      const read = (cursor?: string) =>
        data(api.GET('/api/v1/changes/{run}', { params: { path: { run }, query: { workspace, cursor, limit: 1000 } } }))
      let changes = await read()
      while (changes.next_cursor) {
        const next = await read(changes.next_cursor)
        changes = { ...next, items: [...changes.items, ...next.items] }
      }
      return changes
    },
  })

export async function restore(workspace: string, run: string, direction: Direction, body: Selection) {
  try {
    return await data(
      api.POST(`/api/v1/changes/{run}/${direction}`, { params: { path: { run }, query: { workspace } }, body }),
    )
  } finally {
    await refresh('workspace', workspace)
  }
}

/** Only a plain "not found" counts as gone. */
export const conversationExists = (id: string) =>
  api.GET('/api/v1/conversations/{id}', inConversation(id)).then(
    () => true,
    (error: unknown) => !hasCode(error, 'not_found'),
  )
