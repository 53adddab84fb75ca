// Queries that several areas share.
import { queryOptions } from '@tanstack/react-query'
import { all, api, data, inConversation } from './client'

export const stateQuery = queryOptions({ queryKey: ['state'], queryFn: () => data(api.GET('/api/v1/state')) })

export const settingsQuery = queryOptions({ queryKey: ['settings'], queryFn: () => data(api.GET('/api/v1/settings')) })

export const providersQuery = queryOptions({
  queryKey: ['providers'],
  queryFn: () => all((query) => api.GET('/api/v1/providers', { params: { query } })),
})

/** Asks the provider itself, so it is kept out of the topics that refresh by themselves. */
export const modelsQuery = (name: string) =>
  queryOptions({
    queryKey: ['models', name],
    queryFn: () => all((query) => api.GET('/api/v1/providers/{name}/models', { params: { path: { name }, query } })),
    staleTime: 5 * 60_000,
    refetchOnWindowFocus: false,
  })

export const connectionsQuery = queryOptions({
  queryKey: ['connections'],
  queryFn: () => all((query) => api.GET('/api/v1/connections', { params: { query } })),
})

export const workspacesQuery = queryOptions({
  queryKey: ['workspaces'],
  queryFn: () => all((query) => api.GET('/api/v1/workspaces', { params: { query } })),
})

export const workspaceReviewQuery = (workspace: string) =>
  queryOptions({
    queryKey: ['workspaces', 'review', workspace],
    queryFn: () => data(api.GET('/api/v1/workspaces/review', { params: { query: { workspace } } })),
  })

export const goalQuery = (id: string) =>
  queryOptions({
    queryKey: ['goals', 'one', id],
    queryFn: () => data(api.GET('/api/v1/goals/{id}', { params: { path: { id } } })),
  })

export const conversationQuery = (id: string) =>
  queryOptions({
    queryKey: ['conversations', 'one', id],
    queryFn: () => data(api.GET('/api/v1/conversations/{id}', inConversation(id))),
  })
