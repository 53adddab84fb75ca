import { useInfiniteQuery } from '@tanstack/react-query'
import { ArrowDown, ArrowUp, CircleCheck, GitBranch } from 'lucide-react'
import { useState } from 'react'
import { hasCode } from '../api/error'
import { OpIcon, ShortPath } from '../diff/FileHeading'
import { errorText } from '../i18n/errors'
import { Button } from '../ui/Button'
import { MoreButton } from '../ui/PagedList'
import { Badge, EmptyState, Pending } from '../ui/States'
import { ListWithDetail } from './Detail'
import { GitDiff } from './GitDiff'
import { gitStatusQuery, type GitFile, type GitScope, type GitStatus } from './queries'
import { t } from './strings'

const groups = [
  { name: 'conflicts', scope: 'all', opOf: (file: GitFile) => (file.conflict ? 'modify' : undefined) },
  { name: 'staged', scope: 'staged', opOf: (file: GitFile) => (file.conflict ? undefined : file.staged) },
  {
    name: 'unstaged',
    scope: 'unstaged',
    opOf: (file: GitFile) => (file.conflict || file.untracked ? undefined : file.unstaged),
  },
  { name: 'untracked', scope: 'unstaged', opOf: (file: GitFile) => (file.untracked ? 'create' : undefined) },
] as const

export function GitTab({ workspace }: { workspace: string }) {
  const status = useInfiniteQuery(gitStatusQuery(workspace))
  const [shown, setShown] = useState<{ scope: GitScope; path?: string }>()
  const { data, error } = status
  if (hasCode(error, 'no_repository'))
    return (
      <EmptyState icon={GitBranch} title={t('noRepository')}>
        {t('noRepositoryHint')}
      </EmptyState>
    )
  if (hasCode(error, 'untrusted'))
    return (
      <EmptyState icon={GitBranch} title={t('gitUntrusted')}>
        {errorText(error)}
      </EmptyState>
    )
  if (!data?.pages[0]) return <Pending error={error} onRetry={status.refetch} />
  const files = data.pages.flatMap((page) => page.items)
  return (
    <ListWithDetail detail={shown && <GitDiff workspace={workspace} {...shown} onBack={() => setShown(undefined)} />}>
      <div className="git-bar">
        <Branch status={data.pages[0]} />
        {files.length > 0 && (
          <Button small onClick={() => setShown({ scope: 'all' })}>
            {t('wholeDiff')}
          </Button>
        )}
      </div>
      {files.length === 0 && (
        <EmptyState icon={CircleCheck} title={t('clean')}>
          {t('cleanHint')}
        </EmptyState>
      )}
      <div className="git-files">
        {groups.map(({ name, scope, opOf }) => {
          const members = files.filter(opOf)
          return (
            members.length > 0 && (
              <section key={name} aria-label={t(name)}>
                <h2 className="menu-label">{t(name)}</h2>
                {members.map((file) => (
                  <button
                    key={file.path}
                    type="button"
                    className="item"
                    onClick={() => setShown({ scope, path: file.path })}
                  >
                    <OpIcon op={opOf(file) ?? 'modify'} />
                    <ShortPath path={file.path} />
                    {file.sensitive && <span className="tree-remark">{t('sensitive')}</span>}
                  </button>
                ))}
              </section>
            )
          )
        })}
        <MoreButton query={status} />
      </div>
    </ListWithDetail>
  )
}

function Branch({ status: { branch, upstream = '', ahead, behind, operation } }: { status: GitStatus }) {
  return (
    <p className="row grow">
      <GitBranch className="muted" />
      <span className="truncate" title={branch}>
        {branch || t('detached')}
      </span>
      {ahead > 0 && (
        <span className="git-distance">
          <ArrowUp role="img" aria-label={t('ahead', { upstream })} />
          {ahead}
        </span>
      )}
      {behind > 0 && (
        <span className="git-distance">
          <ArrowDown role="img" aria-label={t('behind', { upstream })} />
          {behind}
        </span>
      )}
      {operation && <Badge tone="warning">{t(operation)}</Badge>}
    </p>
  )
}
