import { queryOptions } from '@tanstack/react-query'
import { all, api, data, type Page } from '../api/client'

type Listing = { params: { query: { workspace: string; cursor?: string; limit: number } } }

/** Extensions are files, which an editor changes without a word to the server. */
export const staleTime = 1000

const listQuery =
  <Item>(name: string, read: (listing: Listing) => Promise<{ data?: Page<Item> }>) =>
  (workspace: string) =>
    queryOptions({
      queryKey: ['extensions', name, workspace],
      queryFn: () => all((paging) => read({ params: { query: { workspace, ...paging } } })),
      staleTime,
    })

export const skillsQuery = listQuery('skills', (listing) => api.GET('/api/v1/skills', listing))
export const instructionsQuery = listQuery('instructions', (listing) =>
  api.GET('/api/v1/extensions/instructions', listing),
)
export const agentsQuery = listQuery('agents', (listing) => api.GET('/api/v1/extensions/agents', listing))
export const runnablesQuery = listQuery('runnables', (listing) => api.GET('/api/v1/extensions/runnables', listing))
export const problemsQuery = listQuery('problems', (listing) => api.GET('/api/v1/extensions/problems', listing))

export const memoryQuery = queryOptions({
  queryKey: ['memory', 'text'],
  queryFn: () => data(api.GET('/api/v1/memory')),
  staleTime,
})

/** The parameters of a route under one skill or one server. */
export const byName = (workspace: string, name: string) => ({ params: { path: { name }, query: { workspace } } })

/** Trusts or declines a hook or a declared server, as it was when it had this hash. */
export const setTrust = (workspace: string, hash: string, trusted: boolean) =>
  api.PUT('/api/v1/extensions/runnables/{hash}', {
    params: { path: { hash }, query: { workspace } },
    body: { trusted },
  })
