import './sheet.css'
import {
  createContext,
  use,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useRef,
  useState,
  type KeyboardEvent,
  type Ref,
} from 'react'
import { VList, type CustomItemComponentProps } from 'virtua'
import { matches } from '../ui/keys'
import type { FileChange } from '../api/types'
import { gutterFor } from './gutter'
import type { DiffLine } from './hunks'
import type { Layout } from './rows'
import { useSheet, type SheetRow } from './sheet'
import { describeLine, SheetItem, type SheetSlots } from './SheetItem'
import { t } from './strings'
import { useCursor } from './useCursor'

export interface SheetHandle {
  showFile(path: string): void
  focus(): void
}

interface DiffSheetProps<File> extends SheetSlots<File> {
  files: File[]
  layout: Layout
  /** The file to open at. */
  initialPath?: string
  /** Told which file is at the top. */
  onFile?: (path: string) => void
  ref?: Ref<SheetHandle>
}

const headingHeight = 38
const StuckRow = createContext(0)

function Item({ style, index, children, ref }: CustomItemComponentProps) {
  const stuck = use(StuckRow) === index
  return (
    <div ref={ref} style={stuck ? { ...style, position: 'sticky', top: 0, zIndex: 2 } : style}>
      {children}
    </div>
  )
}

/** The diffs of any number of files as one virtual list, with a line cursor for the keyboard. */
export function DiffSheet<File extends FileChange>({
  files,
  layout,
  initialPath,
  onFile,
  ref,
  ...slots
}: DiffSheetProps<File>) {
  const frame = useRef<HTMLDivElement>(null)
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set())
  const [topPath, setTopPath] = useState(initialPath)
  const topLine = useRef<DiffLine>(undefined)
  const [side, setSide] = useState(1)
  const { rows, starts, lastLine } = useSheet(files, layout, folded)
  const cursor = useCursor(rows.length, headingHeight)
  const startOf = (path?: string) => starts[files.findIndex((file) => file.path === path)] ?? 0
  const current = rows[cursor.index]
  const line = lineAt(current, side)
  const stuck = startOf(topPath)

  const showFile = (path?: string) => {
    cursor.place(startOf(path))
    cursor.list.current?.scrollToIndex(startOf(path), { align: 'start' })
    if (path) onFile?.(path)
  }
  useImperativeHandle(ref, () => ({
    showFile,
    focus: () => frame.current?.querySelector<HTMLElement>('.diff-sheet-list')?.focus(),
  }))
  const keepPlace = useEffectEvent(() => {
    const index = rows.findIndex(
      (row) => row.kind === 'lines' && topLine.current && row.cells.includes(topLine.current),
    )
    if (index < 0) return showFile(topPath)
    cursor.place(index)
    cursor.list.current?.scrollToIndex(index, { align: 'start' })
  })
  useEffect(() => keepPlace(), [layout])

  const onScroll = (offset: number) => {
    const list = cursor.list.current
    const top = list?.findItemIndex(offset + 1) ?? 0
    const row = rows[top]
    if (!list || !row) return
    topLine.current = lineAt(row, side)
    setTopPath(row.file.path)
    // The last files cannot reach the top, so at the end the one that was asked for counts.
    const atEnd = offset + list.viewportSize >= list.scrollSize - 1
    onFile?.((atEnd && current && cursor.index > top ? current : row).file.path)
  }

  const toggleFold = (path: string) => {
    if (path === topPath || topPath === undefined) showFile(path)
    else cursor.place(startOf(path))
    setFolded(new Set(folded.has(path) ? [...folded].filter((other) => other !== path) : [...folded, path]))
  }

  const point = (index: number, cell: number) => {
    cursor.place(index)
    setSide(cell)
  }

  const stepFile = (step: number) => {
    const file = files[starts.findLastIndex((start) => start <= cursor.origin()) + step]
    if (file) showFile(file.path)
  }

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || !current || cursor.navigate(event) !== undefined) return
    const comment = () => line && slots.onComment?.(current.file, line)
    const keys = {
      J: () => stepFile(1),
      K: () => stepFile(-1),
      X: () => toggleFold(current.file.path),
      C: comment,
      Enter: current.kind === 'file' ? () => toggleFold(current.file.path) : comment,
      ArrowLeft: () => setSide(0),
      ArrowRight: () => setSide(1),
    }
    const [, act] = Object.entries(keys).find(([chord]) => matches(event, chord)) ?? []
    if (act) event.preventDefault()
    act?.()
  }

  return (
    <div ref={frame} className="diff-sheet" style={gutterFor(lastLine)}>
      <StuckRow value={stuck}>
        <VList
          {...cursor.listProps}
          keepMounted={[...new Set([stuck, cursor.index])].filter((index) => index < rows.length)}
          className="diff-sheet-list"
          role="group"
          aria-label={t('diff')}
          data={rows}
          item={Item}
          itemSize={20}
          onScroll={onScroll}
          onKeyDown={onKeyDown}
        >
          {(row, index) => (
            <SheetItem
              key={index}
              row={row}
              current={index === cursor.index ? side : undefined}
              folded={folded.has(row.file.path)}
              index={index}
              onFold={toggleFold}
              onPoint={point}
              {...slots}
            />
          )}
        </VList>
      </StuckRow>
      <p className="visually-hidden" aria-live="polite">
        {line ? `${describeLine(line)}: ${line.text.slice(0, 500)}` : current?.file.path}
      </p>
    </div>
  )
}

function lineAt(row: SheetRow<unknown> | undefined, side: number) {
  return row?.kind === 'lines' ? (row.cells[side] ?? row.cells.find(Boolean)) : undefined
}
