import { keepPreviousData, useQueries, useQuery } from '@tanstack/react-query'
import { useCallback } from 'react'
import { baseName } from '../i18n/format'
import { usePanelState } from './panelState'
import { findQuery, folderQuery } from './queries'
import { flatten, root, type Entry, type FolderPage, type OpenFolders } from './tree'

const requestsOf = (open: OpenFolders) =>
  [...open].flatMap(([folder, cursors]) => cursors.map((cursor) => ({ folder, cursor })))

/** The rows of a workspace's tree, of which only the open folders are read; or with a query, the files that match it. */
export function useTreeRows(workspace: string, query: string) {
  const { open } = usePanelState(workspace)
  const combine = useCallback(
    (results: FolderPage[]) => {
      const pages = new Map<string, FolderPage[]>()
      requestsOf(open).forEach(({ folder }, index) =>
        pages.set(folder, [...(pages.get(folder) ?? []), results[index] ?? {}]),
      )
      return flatten(pages)
    },
    [open],
  )
  const tree = useQueries({
    queries: requestsOf(open).map(({ folder, cursor }) => folderQuery(workspace, folder, cursor)),
    combine,
  })
  const { data, error } = useQuery({
    ...findQuery(workspace, query),
    enabled: query !== '',
    placeholderData: keepPreviousData,
  })
  if (query === '') return tree
  const items = data?.items.map(({ path }): Entry => ({ path, name: baseName(path), kind: 'file', size: 0 }))
  return flatten(new Map([[root, [{ data: items && { items }, error }]]]))
}
