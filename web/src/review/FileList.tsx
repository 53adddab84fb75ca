import { Undo2 } from 'lucide-react'
import { useEffect, useId, useRef, useState, type KeyboardEvent } from 'react'
import { VList, type VListHandle } from 'virtua'
import type { FileChange } from '../api/types'
import { LineCounts, OpIcon, ShortPath } from '../diff/FileHeading'
import { SelectField, TextField } from '../ui/Field'
import { TimeAgo } from '../ui/Frame'
import { isComposing } from '../ui/keys'
import { t } from './strings'

type ListedFile = FileChange & { undone?: boolean }

interface SelectionProps {
  files: ListedFile[]
  path?: string
  onChoose: (path: string) => void
}

export function FileSummary({ file }: { file: ListedFile }) {
  return (
    <>
      <OpIcon op={file.op} />
      <ShortPath path={file.path} />
      {file.undone ? <Undo2 className="muted" role="img" aria-label={t('wholly')} /> : <LineCounts {...file} />}
    </>
  )
}

const total = (files: ListedFile[], count: 'added' | 'removed') =>
  files.reduce((sum, file) => sum + (file[count] ?? 0), 0)

/** The changed files beside the diff. The filter keeps the focus: arrows go through the files, and Enter into the diff. */
export function FileList({
  time,
  files,
  path,
  onChoose,
  onEnter,
}: SelectionProps & { time: string; onEnter: () => void }) {
  const id = useId()
  const list = useRef<VListHandle>(null)
  const [filter, setFilter] = useState('')
  const shown = files.filter((file) => file.path.toLowerCase().includes(filter.trim().toLowerCase()))
  const index = shown.findIndex((file) => file.path === path)
  useEffect(() => {
    if (index >= 0) list.current?.scrollToIndex(index, { align: 'nearest' })
  }, [index])

  const onKeyDown = (event: KeyboardEvent) => {
    const file = shown[{ ArrowDown: index + 1, ArrowUp: index - 1, Enter: Math.max(index, 0) }[event.key] ?? -1]
    if (!file || isComposing(event)) return
    event.preventDefault()
    onChoose(file.path)
    if (event.key === 'Enter') onEnter()
  }

  return (
    <div className="review-files">
      <div className="review-files-head">
        <p className="row small muted">
          {t('files', { count: files.length })}
          <LineCounts added={total(files, 'added')} removed={total(files, 'removed')} />
          <TimeAgo time={time} />
        </p>
        <TextField
          hideLabel
          label={t('filterFiles')}
          placeholder={t('filterFiles')}
          role="combobox"
          aria-expanded={shown.length > 0}
          aria-controls={id}
          aria-activedescendant={index < 0 ? undefined : `${id}-${index}`}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      {shown.length === 0 ? (
        <p className="state muted">{t('noFileMatches')}</p>
      ) : (
        <VList
          ref={list}
          id={id}
          className="item-list"
          role="listbox"
          tabIndex={-1}
          aria-label={t('changedFiles')}
          data={shown}
          keepMounted={index < 0 ? [] : [index]}
        >
          {(file, at) => (
            <div
              key={file.path}
              id={`${id}-${at}`}
              className="item"
              role="option"
              tabIndex={-1}
              aria-selected={at === index}
              onPointerUp={() => onChoose(file.path)}
            >
              <FileSummary file={file} />
            </div>
          )}
        </VList>
      )}
    </div>
  )
}

/** Takes the list's place where there is no room for it. */
export function FilePicker({ files, path, onChoose }: SelectionProps) {
  if (files.length < 2) return null
  return (
    <div className="review-picker">
      <SelectField hideLabel label={t('goToFile')} value={path} onChange={(event) => onChoose(event.target.value)}>
        {files.map((file) => (
          <option key={file.path} value={file.path}>
            {file.path}
          </option>
        ))}
      </SelectField>
    </div>
  )
}
