import './review.css'
import { useInfiniteQuery, useQuery } from '@tanstack/react-query'
import { ChevronDown, ChevronRight, FileDiff } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import { routes } from '../platform/routes'
import { Segmented } from '../ui/Field'
import { TimeAgo } from '../ui/Frame'
import { closeDrawer } from '../ui/layout'
import { PagedList } from '../ui/PagedList'
import { EmptyState, ErrorNote, Loading } from '../ui/States'
import { FileSummary } from './FileList'
import { changedRunsQuery, runChangesQuery, type ChangedRun } from './queries'
import { Uncovered } from './RestoreReport'
import { RunButtons, titleOf, UndoneBadge } from './RunControls'
import { t } from './strings'
import { useRestore } from './useRestore'

const filesListed = 12

/** The runs that changed a workspace, for the side panel. The newest is open. */
export function RunList({ workspace, conversation }: { workspace: string; conversation?: string }) {
  const [scope, setScope] = useState<'conversation' | 'folder'>('conversation')
  const runs = useInfiniteQuery(changedRunsQuery(workspace, scope === 'conversation' ? conversation : undefined))
  return (
    <>
      {conversation && (
        <div className="run-scope">
          <Segmented
            label={t('scope')}
            value={scope}
            options={[
              { value: 'conversation', label: t('thisConversation') },
              { value: 'folder', label: t('wholeFolder') },
            ]}
            onChange={setScope}
          />
        </div>
      )}
      <div className="run-list">
        <PagedList
          query={runs}
          empty={
            <EmptyState icon={FileDiff} title={t('noRuns')}>
              {t('noRunsHint')}
            </EmptyState>
          }
        >
          {(run, index) => <RunItem key={run.id || run.time} workspace={workspace} run={run} newest={index === 0} />}
        </PagedList>
      </div>
    </>
  )
}

function RunItem({ workspace, run, newest }: { workspace: string; run: ChangedRun; newest: boolean }) {
  const [chosen, setOpen] = useState<boolean>()
  const open = !run.damaged && (chosen ?? newest)
  return (
    <li className="run">
      <button
        type="button"
        className="run-title"
        aria-expanded={open}
        disabled={run.damaged}
        onClick={() => setOpen(!open)}
      >
        {open ? <ChevronDown /> : <ChevronRight />}
        <span className="grow">
          <span className="truncate run-name" title={titleOf(run)}>
            {titleOf(run)}
          </span>
          <span className="small muted">
            {t('files', { count: run.files })} · <TimeAgo time={run.time} />
          </span>
        </span>
        <UndoneBadge run={run} />
      </button>
      {open && <RunFiles workspace={workspace} run={run} />}
    </li>
  )
}

function RunFiles({ workspace, run }: { workspace: string; run: ChangedRun }) {
  const { data, error } = useQuery(runChangesQuery(workspace, run.id))
  const files = data?.items ?? []
  const restore = useRestore(workspace, run.id, files)
  const address = (file?: string) => routes.review({ workspace, run: run.id, conversation: run.conversation, file })
  if (!data) return error ? <ErrorNote error={error} /> : <Loading />
  return (
    <div className="run-body">
      <ul className="plain-list">
        {files.slice(0, filesListed).map((file) => (
          <li key={file.path}>
            <Link className="item" href={address(file.path)} onClick={closeDrawer}>
              <FileSummary file={file} />
            </Link>
          </li>
        ))}
        {files.length > filesListed && (
          <li>
            <Link className="item muted" href={address()} onClick={closeDrawer}>
              {t('moreFiles', { count: files.length - filesListed })}
            </Link>
          </li>
        )}
      </ul>
      <Uncovered items={data.uncovered_msg} />
      {restore.feedback}
      <div className="row run-actions">
        <Link className="button secondary small" href={address()} onClick={closeDrawer}>
          <FileDiff />
          {t('review')}
        </Link>
        <RunButtons small run={data.run} restore={restore} />
      </div>
    </div>
  )
}
