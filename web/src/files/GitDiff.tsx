import { useQuery } from '@tanstack/react-query'
import { CircleCheck } from 'lucide-react'
import { useRef } from 'react'
import type { FileChange } from '../api/types'
import { DiffSheet, type SheetHandle } from '../diff/DiffSheet'
import { EmptyState, Pending } from '../ui/States'
import { Detail, useLinesFocus } from './Detail'
import { gitDiffQuery, type GitScope } from './queries'
import { t } from './strings'

export function GitDiff({
  workspace,
  scope,
  path,
  onBack,
}: {
  workspace: string
  scope: GitScope
  path?: string
  onBack: () => void
}) {
  const { data, error, refetch } = useQuery(gitDiffQuery(workspace, scope, path))
  return (
    <Detail title={t(scope === 'all' ? 'uncommitted' : scope)} onBack={onBack}>
      {(wide) => {
        if (!data) return <Pending error={error} onRetry={refetch} />
        return data.length > 0 ? (
          <Sheet files={data} wide={wide} />
        ) : (
          <EmptyState icon={CircleCheck} title={t('noDifference')} />
        )
      }}
    </Detail>
  )
}

function Sheet({ files, wide }: { files: FileChange[]; wide: boolean }) {
  const sheet = useRef<SheetHandle>(null)
  useLinesFocus(() => sheet.current?.focus())
  return <DiffSheet ref={sheet} files={files} layout={wide ? 'split' : 'unified'} />
}
