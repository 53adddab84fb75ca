import { infiniteQueryOptions, keepPreviousData, queryOptions } from '@tanstack/react-query'
import { all, api, data, paged } from '../api/client'
import type { Schemas } from '../api/types'

export type Automation = Schemas['Automation']
export type Run = Schemas['AutomationRun']
export type Timetable = Schemas['Timetable']

/** The parameters of a route under one automation, or one run. */
export const byId = (id: string) => ({ params: { path: { id } } })

export const automationsQuery = queryOptions({
  queryKey: ['automations', 'list'],
  queryFn: () => all((query) => api.GET('/api/v1/automations', { params: { query } })),
})

export const automationQuery = (id: string) =>
  queryOptions({
    queryKey: ['automations', 'one', id],
    queryFn: () => data(api.GET('/api/v1/automations/{id}', byId(id))),
  })

export const runsQuery = (id: string) =>
  infiniteQueryOptions({
    queryKey: ['automations', 'runs', id],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/automations/{id}/runs', { params: { path: { id }, query: { cursor } } })),
    ...paged,
  })

export const channelsQuery = queryOptions({
  queryKey: ['automations', 'channels'],
  queryFn: () => data(api.GET('/api/v1/notices/channels')),
})

export const templatesQuery = queryOptions({
  queryKey: ['automation-templates'],
  queryFn: () => all((query) => api.GET('/api/v1/automation-templates', { params: { query } })),
  staleTime: Infinity,
})

export const previewQuery = (body: Timetable) =>
  queryOptions({
    queryKey: ['schedule-preview', body],
    queryFn: () => data(api.POST('/api/v1/schedules/preview', { body })),
    placeholderData: keepPreviousData,
  })
