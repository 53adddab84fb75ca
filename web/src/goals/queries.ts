import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query'
import { api, data, paged } from '../api/client'
import type { Schemas } from '../api/types'
import { wholeDiff } from '../review/Result'

export type Goal = Schemas['Goal']
export type GoalDetail = Schemas['GoalDetail']

export const inGoal = (id: string) => ({ params: { path: { id } } })

export const goalsQuery = (state?: Goal['state']) =>
  infiniteQueryOptions({
    queryKey: ['goals', 'list', state],
    queryFn: ({ pageParam: cursor }) => data(api.GET('/api/v1/goals', { params: { query: { state, cursor } } })),
    ...paged,
  })

export const timelineQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['goals', 'timeline', id],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/goals/{id}/timeline', { params: { path: { id }, query: { cursor } } })),
    ...paged,
  })

export const spendingQuery = (id: string) =>
  queryOptions({
    queryKey: ['goals', 'spending', id],
    queryFn: () => data(api.GET('/api/v1/goals/{id}/spending', inGoal(id))),
  })

/** All that a goal has changed, however many pages it takes. The tree is the first page's, so a later change is stale. */
export const diffQuery = (id: string) =>
  queryOptions({
    queryKey: ['goals', 'diff', id],
    queryFn: () => wholeDiff((query) => data(api.GET('/api/v1/goals/{id}/diff', { params: { path: { id }, query } }))),
    staleTime: 0,
  })

export const suggestionsQuery = (workspace: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'goal-suggestions'],
    queryFn: () => data(api.GET('/api/v1/goals/suggestions', { params: { query: { workspace } } })),
    enabled: Boolean(workspace),
    staleTime: 0,
  })
