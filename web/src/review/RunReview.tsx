import { ArrowLeft, FileDiff } from 'lucide-react'
import { useEffect, useRef } from 'react'
import { Link } from 'wouter'
import type { SheetHandle } from '../diff/DiffSheet'
import { routes } from '../platform/routes'
import { Page } from '../ui/Page'
import { EmptyState } from '../ui/States'
import { DiffBrowser, LayoutChoice } from './DiffBrowser'
import { FileActions } from './FileActions'
import type { RunChanges } from './queries'
import { Uncovered } from './RestoreReport'
import { ReviewFooter } from './ReviewFooter'
import { RunButtons, titleOf, UndoneBadge } from './RunControls'
import { t } from './strings'
import { useCommenting } from './useCommenting'
import { useRestore } from './useRestore'

export function RunReview({
  workspace,
  changes,
  initialPath,
}: {
  workspace: string
  changes: RunChanges
  initialPath?: string
}) {
  const { run, items: files, uncovered_msg: uncovered = [] } = changes
  const sheet = useRef<SheetHandle>(null)
  const restore = useRestore(workspace, run.id, files)
  const commenting = useCommenting(run.id, () => sheet.current?.focus())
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
      <LayoutChoice />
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
        <DiffBrowser
          sheet={sheet}
          files={files}
          time={run.time}
          initialPath={initialPath}
          fileActions={(file) => <FileActions file={file} restore={restore} />}
          {...commenting}
        />
      )}
      <ReviewFooter workspace={workspace} run={run} />
    </Page>
  )
}
