import './review.css'
import { useState, type RefObject } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { FileChange } from '../api/types'
import { DiffSheet, type SheetHandle } from '../diff/DiffSheet'
import type { Layout } from '../diff/rows'
import type { SheetSlots } from '../diff/SheetItem'
import { Segmented } from '../ui/Field'
import { usePhone } from '../ui/layout'
import { FileList, FilePicker } from './FileList'
import { t } from './strings'

const usePreferred = create<{ layout: Layout }>()(
  persist(() => ({ layout: 'unified' as Layout }), { name: 'ambit.review' }),
)

/** Unified or split, where there is room for both. */
export function LayoutChoice() {
  const { layout } = usePreferred()
  if (usePhone()) return null
  return (
    <Segmented<Layout>
      label={t('layout')}
      value={layout}
      options={[
        { value: 'unified', label: t('unified') },
        { value: 'split', label: t('split') },
      ]}
      onChange={(chosen) => usePreferred.setState({ layout: chosen })}
    />
  )
}

interface DiffBrowserProps<File> extends SheetSlots<File> {
  sheet: RefObject<SheetHandle | null>
  files: File[]
  /** When they were changed. */
  time: string
  initialPath?: string
}

/** A list of changed files, and their diffs beside it. */
export function DiffBrowser<File extends FileChange>({
  sheet,
  files,
  time,
  initialPath,
  ...slots
}: DiffBrowserProps<File>) {
  const phone = usePhone()
  const { layout } = usePreferred()
  const [path, setPath] = useState(initialPath ?? files[0]?.path)
  const show = (chosen: string) => sheet.current?.showFile(chosen)
  return (
    <div className="review">
      <FileList time={time} files={files} path={path} onChoose={show} onEnter={() => sheet.current?.focus()} />
      <FilePicker files={files} path={path} onChoose={show} />
      <DiffSheet
        ref={sheet}
        files={files}
        layout={phone ? 'unified' : layout}
        initialPath={initialPath}
        onFile={setPath}
        {...slots}
      />
    </div>
  )
}
