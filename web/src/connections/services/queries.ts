import { keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query'
import { api, data } from '../../api/client'
import { queryClient, refresh } from '../../api/queries'
import { connectionsQuery } from '../../api/resources'
import type { Schemas } from '../../api/types'
import { withVault } from '../../vault/withVault'

export type Service = Schemas['Connection']
export type Saved = Schemas['SavedConnection']

export const inService = (name: string) => ({ params: { path: { name } } })

export const knownServices = () => queryClient.getQueryData(connectionsQuery.queryKey) ?? []

/** A service as it stands now, for a dialog that outlasts changes to it. */
export const useLatestService = (service: Service) =>
  useQuery(connectionsQuery).data?.find(({ name }) => name === service.name) ?? service

export const guideQuery = (name: string, body: Schemas['ConnectionChoice']) =>
  queryOptions({
    queryKey: ['guide', name, body],
    queryFn: () => data(api.POST('/api/v1/connections/{name}/guide', { ...inService(name), body })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  })

/** Makes a call that may need the vault. By the time it returns, no older reading of the service can show. */
export async function changeService(call: () => Promise<{ data?: Service }>) {
  const { queryKey } = connectionsQuery
  try {
    const changed = await withVault(() => data(call()))
    await queryClient.cancelQueries({ queryKey })
    queryClient.setQueryData(queryKey, (all = []) =>
      all.some(({ name }) => name === changed.name)
        ? all.map((one) => (one.name === changed.name ? changed : one))
        : [...all, changed],
    )
    return changed
  } finally {
    void refresh(...queryKey)
  }
}

export const updateService = (name: string, body: Schemas['ConnectionPatch']) =>
  changeService(() => api.PATCH('/api/v1/connections/{name}', { ...inService(name), body }))

export const answerSignIn = (name: string, text: string) =>
  changeService(() => api.POST('/api/v1/connections/{name}/sign-in/answer', { ...inService(name), body: { text } }))

export const cancelSignIn = (name: string) =>
  changeService(() => api.DELETE('/api/v1/connections/{name}/sign-in', inService(name)))

/** The way in which it was connected, if that is still offered. */
export const savedMethod = ({ methods, saved }: Service) => methods.find(({ name }) => name === saved?.method)

/** The fields that can be changed without signing in again. */
export const adjustableFields = (service: Service) =>
  (savedMethod(service) ?? service.methods[0])?.fields.filter(({ adjustable }) => adjustable) ?? []
