import { ArrowLeft, FileDiff } from 'lucide-react'
import { useEffect, useRef, useState } from 'react'
import { Link } from 'wouter'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { routes } from '../app/routes'
import { DiffSheet, type SheetHandle } from '../diff/DiffSheet'
import type { Layout } from '../diff/rows'
import { Segmented } from '../ui/Field'
import { usePhone } from '../ui/layout'
import { Page } from '../ui/Page'
import { EmptyState } from '../ui/States'
import { FileActions } from './FileActions'
import { FileList, FilePicker } from './FileList'
import type { RunChanges } from './queries'
import { Uncovered } from './RestoreReport'
import { ReviewFooter } from './ReviewFooter'
import { RunButtons, titleOf, UndoneBadge } from './RunControls'
import { t } from './strings'
import { useCommenting } from './useCommenting'
import { useRestore } from './useRestore'

const usePreferred = create<{ layout: Layout }>()(
  persist(() => ({ layout: 'unified' as Layout }), { name: 'ambit.review' }),
)

export function RunReview({
  workspace,
  changes,
  initialPath,
}: {
  workspace: string
  changes: RunChanges
  initialPath?: string
}) {
  const { run, items: files, uncovered } = changes
  const phone = usePhone()
  const { layout } = usePreferred()
  const sheet = useRef<SheetHandle>(null)
  const [path, setPath] = useState(initialPath ?? files[0]?.path)
  const restore = useRestore(workspace, run.id, files)
  const commenting = useCommenting(run.id, () => sheet.current?.focus())
  const show = (chosen: string) => sheet.current?.showFile(chosen)
  useEffect(() => sheet.current?.focus(), [])

  const actions = (
    <>
      <Link
        className="button ghost review-back"
        href={routes.conversation(run.conversation)}
        aria-label={t('backToConversation')}
      >
        <ArrowLeft />
        <span>{t('conversation')}</span>
      </Link>
      {!phone && (
        <Segmented<Layout>
          label={t('layout')}
          value={layout}
          options={[
            { value: 'unified', label: t('unified') },
            { value: 'split', label: t('split') },
          ]}
          onChange={(chosen) => usePreferred.setState({ layout: chosen })}
        />
      )}
      <RunButtons run={run} restore={restore} />
    </>
  )
  return (
    <Page title={titleOf(run)} detail={<UndoneBadge run={run} />} actions={actions}>
      <div className="review-notices">
        {restore.feedback}
        <Uncovered items={uncovered} />
      </div>
      {files.length === 0 ? (
        <EmptyState icon={FileDiff} title={t('onlyUncovered')}>
          {t('onlyUncoveredHint')}
        </EmptyState>
      ) : (
        <div className="review">
          <FileList run={run} files={files} path={path} onChoose={show} onEnter={() => sheet.current?.focus()} />
          <FilePicker files={files} path={path} onChoose={show} />
          <DiffSheet
            ref={sheet}
            files={files}
            layout={phone ? 'unified' : layout}
            initialPath={initialPath}
            onFile={setPath}
            fileActions={(file) => <FileActions file={file} restore={restore} />}
            {...commenting}
          />
        </div>
      )}
      <ReviewFooter workspace={workspace} run={run} />
    </Page>
  )
}
