import type { Schemas } from '../api/types'

export type Entry = Schemas['TreeEntry']

/** What has come of asking for one page of a folder. With neither field, the answer is on its way. */
export interface FolderPage {
  data?: { items: Entry[]; next_cursor?: string }
  error?: unknown
}

export type TreeRow = { depth: number; folder: string } & (
  | { kind: 'entry'; entry: Entry; open: boolean }
  | { kind: 'loading' | 'empty' }
  | { kind: 'more'; cursor: string }
  | { kind: 'error'; error: unknown }
)

export const root = '.'

/** The open folders, each with the cursors of the pages asked for. */
export type OpenFolders = ReadonlyMap<string, string[]>

export const onlyRoot: OpenFolders = new Map([[root, ['']]])

/** Opens a folder, or closes it with all that is in it, so that nothing out of sight is kept fresh. */
export function toggled(open: OpenFolders, folder: string): OpenFolders {
  if (!open.has(folder)) return new Map(open).set(folder, [''])
  return new Map([...open].filter(([path]) => path !== folder && !path.startsWith(`${folder}/`)))
}

export function withPage(open: OpenFolders, folder: string, cursor: string): OpenFolders {
  const cursors = open.get(folder)
  return !cursors || cursors.includes(cursor) ? open : new Map(open).set(folder, [...cursors, cursor])
}

/** The rows in view, from the pages of each open folder. */
export function flatten(pages: ReadonlyMap<string, FolderPage[]>, folder = root, depth = 0): TreeRow[] {
  const own = pages.get(folder) ?? []
  const rows = own
    .flatMap((page) => page.data?.items ?? [])
    .flatMap((entry): TreeRow[] => {
      const open = entry.kind === 'folder' && pages.has(entry.path)
      return [{ kind: 'entry', entry, open, depth, folder }, ...(open ? flatten(pages, entry.path, depth + 1) : [])]
    })
  const { data, error } = own.at(-1) ?? {}
  if (error) rows.push({ kind: 'error', error, depth, folder })
  else if (!data) rows.push({ kind: 'loading', depth, folder })
  else if (data.next_cursor) rows.push({ kind: 'more', cursor: data.next_cursor, depth, folder })
  else if (rows.length === 0) rows.push({ kind: 'empty', depth, folder })
  return rows
}

export const indexOfPath = (rows: TreeRow[], path: string) =>
  rows.findIndex((row) => row.kind === 'entry' && row.entry.path === path)

/** The next row after `from`, wrapping round, whose name starts with a letter; or -1. */
export function nextStartingWith(rows: TreeRow[], from: number, letter: string) {
  const starts = (row: TreeRow) => row.kind === 'entry' && row.entry.name.toLowerCase().startsWith(letter.toLowerCase())
  const later = rows.findIndex((row, index) => index > from && starts(row))
  return later >= 0 ? later : rows.findIndex(starts)
}
