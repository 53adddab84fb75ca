import { ChevronDown, ChevronRight } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import type { FileChange } from '../api/types'
import { Button } from '../ui/Button'
import { FileHeading, FileNotes, notesOn } from './FileHeading'
import type { DiffLine } from './hunks'
import { HunkHeader, Line } from './Line'
import type { SheetRow } from './sheet'
import { t } from './strings'

/** What a sheet's owner adds to it. */
export interface SheetSlots<File> {
  /** Stands at the end of a file's heading. */
  fileActions?: (file: File) => ReactNode
  /** Stands under a line. */
  belowLine?: (file: File, line: DiffLine) => ReactNode
  onComment?: (file: File, line: DiffLine) => void
}

interface SheetItemProps<File> extends SheetSlots<File> {
  row: SheetRow<File>
  index: number
  /** If the cursor is in this row, the cell that it prefers. */
  current?: number
  folded: boolean
  onFold: (path: string) => void
  onPoint: (index: number, cell: number) => void
}

export const describeLine = (line: DiffLine) => t(`${line.kind}Line`, { line: line.after ?? line.before ?? 0 })

/** Scrolling changes none of a row's properties, so it draws only the rows that come into view. */
export const SheetItem = memo(Row) as typeof Row

function Row<File extends FileChange>(props: SheetItemProps<File>) {
  const { row, current, folded, onFold, fileActions } = props
  if (row.kind === 'lines') return <Lines {...props} row={row} />
  return (
    <div className="sheet-row" data-current={current !== undefined || undefined}>
      {row.kind === 'hunk' && <HunkHeader header={row.header} />}
      {row.kind === 'remarks' && <FileNotes remarks={notesOn(row.file)} />}
      {row.kind === 'file' && (
        <div className="sheet-heading">
          <Button
            small
            variant="ghost"
            className="icon"
            icon={folded ? ChevronRight : ChevronDown}
            aria-expanded={!folded}
            aria-label={t('changesTo', { path: row.file.path })}
            onClick={() => onFold(row.file.path)}
          />
          <h2 className="diff-heading grow">
            <FileHeading file={row.file} crlf={row.crlf} />
          </h2>
          {fileActions?.(row.file)}
        </div>
      )}
    </div>
  )
}

function Lines<File>({
  row,
  index,
  current,
  onPoint,
  onComment,
  belowLine,
}: SheetItemProps<File> & { row: { kind: 'lines' } }) {
  const { file, cells, look } = row
  const split = cells.length === 2
  const currentCell = current === undefined ? -1 : cells[current] ? current : cells.findIndex(Boolean)
  const below = cells.map((line, cell) => line && line !== cells[cell + 1] && belowLine?.(file, line))
  const commentButton = (line: DiffLine) =>
    onComment && (
      <button
        type="button"
        className="line-comment"
        tabIndex={-1}
        aria-label={t('commentOn', { line: describeLine(line) })}
        onClick={() => onComment(file, line)}
      />
    )
  return (
    <div className={split ? 'sheet-split' : undefined}>
      {cells.map((line, cell) => (
        <div key={cell} className={line ? undefined : 'sheet-gap'} onPointerDown={() => onPoint(index, cell)}>
          {line && (
            <Line
              line={line}
              look={look}
              side={split ? (cell === 0 ? 'before' : 'after') : undefined}
              current={cell === currentCell}
              action={commentButton(line)}
            />
          )}
        </div>
      ))}
      {below.some(Boolean) &&
        below.map((content, cell) => (
          <div key={cell} onPointerDown={() => onPoint(index, cell)}>
            {content}
          </div>
        ))}
    </div>
  )
}
