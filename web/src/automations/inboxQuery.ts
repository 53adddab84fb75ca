import { queryOptions, useQuery } from '@tanstack/react-query'
import { all, api } from '../api/client'

/** It stands apart from the other queries, since the navigation needs it at first load. */
export const inboxQuery = queryOptions({
  queryKey: ['automations', 'inbox'],
  queryFn: () => all((query) => api.GET('/api/v1/inbox', { params: { query } })),
})

export const useInboxCount = () => useQuery(inboxQuery).data?.length ?? 0
