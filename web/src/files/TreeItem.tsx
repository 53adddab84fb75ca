import clsx from 'clsx'
import { ChevronDown, ChevronRight, File, FileLock, FileSymlink, Paperclip } from 'lucide-react'
import { useEffect, useEffectEvent, type MouseEvent } from 'react'
import { ShortPath } from '../diff/FileHeading'
import { errorText } from '../i18n/errors'
import { Tip } from '../ui/Button'
import type { AddToContext } from './context'
import { t } from './strings'
import type { Entry, TreeRow } from './tree'

interface TreeItemProps {
  id: string
  row: TreeRow
  found: boolean
  current: boolean
  onActivate: (entry: Entry) => void
  onAdd: AddToContext
  /** Called when the end of what is loaded of a folder comes into view. */
  onMore: (cursor: string) => void
}

export const canAttach = (entry: Entry) => entry.kind === 'file' && !entry.sensitive

function EntryIcon({ entry, open }: { entry: Entry; open: boolean }) {
  if (entry.kind === 'folder') return open ? <ChevronDown /> : <ChevronRight />
  if (entry.sensitive) return <FileLock />
  return entry.kind === 'link' ? <FileSymlink /> : <File />
}

export function TreeItem({ id, row, found, current, onActivate, onAdd, onMore }: TreeItemProps) {
  const next = row.kind === 'more' ? row.cursor : undefined
  const askForMore = useEffectEvent(onMore)
  useEffect(() => {
    if (next) askForMore(next)
  }, [next])

  const shared = {
    id,
    role: 'treeitem',
    'aria-level': row.depth + 1,
    'aria-selected': current,
    style: { paddingLeft: 8 + row.depth * 14 },
  }
  if (row.kind !== 'entry') {
    const text = row.kind === 'error' ? errorText(row.error) : t(row.kind === 'empty' ? 'emptyFolder' : 'loading')
    return (
      <div {...shared} className="item muted tree-note" title={text}>
        <span className="truncate">{text}</span>
      </div>
    )
  }

  const { entry, open } = row
  const onClick = (event: MouseEvent) =>
    (event.target as Element).closest('.tree-add') ? onAdd({ path: entry.path }) : onActivate(entry)
  return (
    <div
      {...{ ...shared, onClick }}
      className={clsx('item', { muted: entry.ignored })}
      aria-expanded={entry.kind === 'folder' ? open : undefined}
    >
      <EntryIcon entry={entry} open={open} />
      <ShortPath path={found ? entry.path : entry.name} />
      {(entry.sensitive || entry.ignored) && (
        <span className="tree-remark">{t(entry.sensitive ? 'sensitive' : 'ignored')}</span>
      )}
      {canAttach(entry) && (
        <Tip text={t('add')} chord="Shift+Enter">
          <span className="tree-add" aria-hidden>
            <Paperclip />
          </span>
        </Tip>
      )}
    </div>
  )
}
