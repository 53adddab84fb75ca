import './review.css'
import { useQuery } from '@tanstack/react-query'
import { FileDiff } from 'lucide-react'
import { useSearchParams } from 'wouter'
import { hasCode } from '../api/error'
import { Page } from '../ui/Page'
import { EmptyState, Pending } from '../ui/States'
import { runChangesQuery } from './queries'
import { RunReview } from './RunReview'
import { t } from './strings'

/** A run's changes at full width, at routes.review. */
export function ReviewPage() {
  const [params] = useSearchParams()
  const workspace = params.get('workspace') ?? ''
  const run = params.get('run') ?? ''
  const named = Boolean(workspace && run)
  const { data, error, refetch } = useQuery({ ...runChangesQuery(workspace, run), enabled: named })
  if (data)
    return <RunReview key={run} workspace={workspace} changes={data} initialPath={params.get('file') ?? undefined} />
  return (
    <Page title={t('review')}>
      {!named || hasCode(error, 'not_found') ? (
        <EmptyState icon={FileDiff} title={t('noRun')}>
          {t('noRunHint')}
        </EmptyState>
      ) : (
        <Pending error={error} onRetry={refetch} />
      )}
    </Page>
  )
}
