import { infiniteQueryOptions, queryOptions } from '@tanstack/react-query'
import { all, api, data, paged } from '../api/client'
import type { Schemas } from '../api/types'

export type FilePreview = Schemas['Preview']
export type GitFile = Schemas['GitFile']
export type GitStatus = Schemas['GitStatus']
export type GitScope = 'all' | 'staged' | 'unstaged'

/** The user's editor sends no events, so these are read again whenever the window gets the focus. */
const onDisk = { refetchOnWindowFocus: 'always', refetchOnMount: 'always' } as const

export const folderQuery = (workspace: string, path: string, cursor: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'tree', path, cursor],
    queryFn: () => data(api.GET('/api/v1/files/tree', { params: { query: { workspace, path, cursor, limit: 1000 } } })),
    ...onDisk,
  })

export const findQuery = (workspace: string, q: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'matching', q],
    queryFn: ({ signal }) => data(api.GET('/api/v1/files/find', { params: { query: { workspace, q } }, signal })),
  })

/** Where a file is sought: in a workspace, or in all the folders of a conversation. */
export type Place = { workspace: string } | { conversation: string }

export const readPreview = (place: Place, path: string) =>
  data(api.GET('/api/v1/files/preview', { params: { query: { ...place, path } } }))

export const previewQuery = (place: Place, path: string) =>
  queryOptions({
    queryKey: ['workspace', place, 'preview', path],
    queryFn: () => readPreview(place, path),
    gcTime: 30_000,
    ...onDisk,
  })

export const pageQuery = (place: Place, { path, version }: FilePreview, page: number) =>
  queryOptions({
    queryKey: ['page', place, path, version, page],
    queryFn: ({ signal }) =>
      data(api.GET('/api/v1/files/page', { params: { query: { ...place, path, page } }, signal })),
    staleTime: Infinity,
    gcTime: 30_000,
  })

export const gitStatusQuery = (workspace: string) =>
  infiniteQueryOptions({
    queryKey: ['workspace', workspace, 'status'],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET('/api/v1/git/status', { params: { query: { workspace, cursor, limit: 300 } } })),
    ...paged,
    ...onDisk,
  })

export const gitDiffQuery = (workspace: string, scope: GitScope, path?: string) =>
  queryOptions({
    queryKey: ['workspace', workspace, 'diff', scope, path],
    queryFn: () =>
      all((paging) => api.GET('/api/v1/git/diff', { params: { query: { workspace, scope, path, ...paging } } })),
    gcTime: 30_000,
    ...onDisk,
  })
