import { queryOptions, useQuery } from '@tanstack/react-query'
import { all, api } from '../api/client'

/** These stand apart from the other queries, since the app needs them at first load. */
export const inboxQuery = queryOptions({
  queryKey: ['automations', 'inbox'],
  queryFn: () => all((query) => api.GET('/api/v1/inbox', { params: { query } })),
})

export const noticesQuery = queryOptions({
  queryKey: ['automations', 'notices'],
  queryFn: () => all((query) => api.GET('/api/v1/notices', { params: { query } })),
})

export const useInboxCount = () => useQuery(inboxQuery).data?.length ?? 0
