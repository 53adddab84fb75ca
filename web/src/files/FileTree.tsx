import { FileSearch, FolderOpen } from 'lucide-react'
import { useId, type KeyboardEvent } from 'react'
import { VList } from 'virtua'
import { refresh } from '../api/queries'
import { useCursor } from '../diff/useCursor'
import { matches } from '../ui/keys'
import { EmptyState, ErrorState, Loading } from '../ui/States'
import type { AddToContext } from './context'
import { changePanel } from './panelState'
import { t } from './strings'
import { indexOfPath, nextStartingWith, toggled, withPage, type Entry, type TreeRow } from './tree'
import { canAttach, TreeItem } from './TreeItem'

interface FileTreeProps {
  workspace: string
  rows: TreeRow[]
  /** The rows are a search's results, from any folder. */
  found: boolean
  onOpen: (path: string) => void
  onAdd: AddToContext
}

export function FileTree({ workspace, rows, found, onOpen, onAdd }: FileTreeProps) {
  const id = useId()
  const cursor = useCursor(rows.length)
  const activate = ({ kind, path }: Entry) =>
    kind === 'folder' ? changePanel(workspace, ({ open }) => ({ open: toggled(open, path) })) : onOpen(path)
  const goTo = (index: number) => index >= 0 && cursor.moveTo(index)

  const onKeyDown = (event: KeyboardEvent) => {
    const row = rows[cursor.index]
    if (!row || cursor.navigate(event) !== undefined) return
    const { entry, open } = row.kind === 'entry' ? row : {}
    if (entry && matches(event, 'Shift+Enter')) {
      if (canAttach(entry)) onAdd({ path: entry.path })
    } else if (entry && (event.key === 'Enter' || event.key === ' ' || (open && matches(event, 'ArrowLeft'))))
      activate(entry)
    else if (matches(event, 'ArrowLeft')) goTo(indexOfPath(rows, row.folder))
    else if (entry?.kind === 'folder' && matches(event, 'ArrowRight')) {
      if (open) goTo(cursor.index + 1)
      else activate(entry)
    } else if (/^[\p{L}\p{N}._]$/u.test(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
      goTo(nextStartingWith(rows, cursor.index, event.key))
    } else return
    event.preventDefault()
  }

  const [first] = rows
  if (first?.kind === 'loading') return <Loading />
  if (first?.kind === 'error') return <ErrorState error={first.error} onRetry={() => void refresh('workspace')} />
  if (first?.kind === 'empty')
    return <EmptyState icon={found ? FileSearch : FolderOpen} title={t(found ? 'noneFound' : 'emptyWorkspace')} />
  return (
    <VList
      {...cursor.listProps}
      className="item-list tree"
      role="tree"
      aria-label={t('files')}
      aria-activedescendant={`${id}-${cursor.index}`}
      data={rows}
      onKeyDown={onKeyDown}
    >
      {(row, index) => (
        <TreeItem
          key={index}
          id={`${id}-${index}`}
          row={row}
          found={found}
          current={index === cursor.index}
          onActivate={(entry) => {
            cursor.place(index)
            activate(entry)
          }}
          onAdd={onAdd}
          onMore={(next) => changePanel(workspace, ({ open }) => ({ open: withPage(open, row.folder, next) }))}
        />
      )}
    </VList>
  )
}
