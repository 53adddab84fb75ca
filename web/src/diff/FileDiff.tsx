import { useMemo } from 'react'
import { VList } from 'virtua'
import type { FileChange } from '../api/types'
import { useHighlighter } from '../ui/useHighlighter'
import { FileHeading, FileNotes, notesOn } from './FileHeading'
import { gutterFor, lastLineOf } from './gutter'
import { parseDiff } from './hunks'
import { PlainRow } from './Line'
import { diffRows } from './rows'
import { t } from './strings'

/** A longer diff scrolls in a box of its own, which draws only the rows in view. */
const maxPlainRows = 200

/** A compact unified diff. Approvals show it, so it folds nothing, cuts nothing off and leaves no character unseen. */
export function FileDiff({ file }: { file: FileChange }) {
  const colour = useHighlighter()
  const { hunks, crlf } = useMemo(() => parseDiff(file.diff ?? ''), [file.diff])
  const rows = useMemo(() => diffRows(hunks, 'unified', file.path, colour), [hunks, file.path, colour])
  const long = rows.length > maxPlainRows
  return (
    <div
      className="file-diff"
      role="group"
      aria-label={t('changesTo', { path: file.path })}
      style={gutterFor(lastLineOf(hunks))}
    >
      <div className="diff-heading">
        <FileHeading file={file} crlf={crlf} />
      </div>
      <FileNotes remarks={[...notesOn(file), ...(long ? [t('long', { count: rows.length - hunks.length })] : [])]} />
      {long ? (
        <VList
          className="file-diff-scroll"
          style={{ height: 'min(320px, 30dvh)' }}
          role="group"
          aria-label={t('lines')}
          tabIndex={0}
          data={rows}
        >
          {(row, index) => <PlainRow key={index} row={row} />}
        </VList>
      ) : (
        rows.map((row, index) => <PlainRow key={index} row={row} />)
      )}
    </div>
  )
}
