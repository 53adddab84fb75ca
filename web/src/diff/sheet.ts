import { useMemo } from 'react'
import { useHighlighter } from '../ui/useHighlighter'
import type { FileChange } from '../api/types'
import { lastLineOf } from './gutter'
import { parseDiff } from './hunks'
import { diffRows, type DiffRow, type Layout } from './rows'

/** A row of several files' diffs, one after the other. */
export type SheetRow<File> = { file: File } & (DiffRow | { kind: 'file'; crlf: boolean } | { kind: 'remarks' })

/** Lays files out as one list of rows. `starts` holds the index of each file's heading. */
export function useSheet<File extends FileChange>(files: File[], layout: Layout, folded: ReadonlySet<string>) {
  const colour = useHighlighter()
  const parsed = useMemo(() => files.map((file) => ({ file, ...parseDiff(file.diff ?? '') })), [files])
  const sections = useMemo(
    () =>
      parsed.map(({ file, hunks, crlf }): SheetRow<File>[] => [
        { file, kind: 'file', crlf },
        { file, kind: 'remarks' },
        ...diffRows(hunks, layout, file.path, colour).map((row) => ({ file, ...row })),
      ]),
    [parsed, layout, colour],
  )
  return useMemo(() => {
    const rows = sections
      .flat()
      .filter(
        (row) =>
          row.kind === 'file' || (!folded.has(row.file.path) && (row.kind !== 'remarks' || hasRemarks(row.file))),
      )
    const starts = rows.flatMap((row, index) => (row.kind === 'file' ? index : []))
    return { rows, starts, lastLine: parsed.reduce((most, { hunks }) => Math.max(most, lastLineOf(hunks)), 0) }
  }, [parsed, sections, folded])
}

const hasRemarks = (file: FileChange) => Boolean(file.note || file.via || !file.diff)
