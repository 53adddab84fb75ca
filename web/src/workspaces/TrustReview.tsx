import './workspaces.css'
import { useMutation, useQuery } from '@tanstack/react-query'
import { Folder } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { api } from '../api/client'
import { refresh } from '../api/queries'
import { workspaceReviewQuery } from '../api/resources'
import type { Approval, Schemas } from '../api/types'
import { say, sentence } from '../i18n/messages'
import { Button } from '../ui/Button'
import { DialogActions } from '../ui/Dialog'
import { ExactText } from '../ui/ExactText'
import { Checkbox, Choices } from '../ui/Field'
import { Badge, Callout, ErrorNote, Loading } from '../ui/States'
import { approvalModes } from './approvalModes'
import { t } from './strings'

interface TrustReviewProps {
  workspace: string
  /** Gets the folder's real path once it is trusted. */
  onDone: (path: string) => void
  /** Further buttons. */
  children?: ReactNode
}

/** Shows what trusting a folder would let in, and trusts it with an approval mode. */
export function TrustReview({ workspace, onDone, children }: TrustReviewProps) {
  const { data: review, error, isPending } = useQuery(workspaceReviewQuery(workspace))
  const [chosen, setChosen] = useState<Approval>()
  const [wholeRepository, setWholeRepository] = useState(false)
  const approval = chosen ?? ((review?.trusted && review.approval) || review?.recommended) ?? 'ask'
  const trust = useMutation({
    mutationFn: async () => {
      await api.PUT('/api/v1/workspaces/trust', {
        params: { query: { workspace } },
        body: { approval, sandbox: review?.sandbox },
      })
      if (wholeRepository && review?.part_of) {
        const body = { grant: `write-dir:${review.part_of}` }
        await api.POST('/api/v1/workspaces/grants', { params: { query: { workspace } }, body })
      }
      await refresh('workspaces')
    },
    onSuccess: () => onDone(review?.path ?? workspace),
    meta: { inline: true },
  })
  if (isPending) return <Loading />
  const options = approvalModes().map((mode) => ({
    ...mode,
    label: (
      <span className="row">
        {mode.label}
        {mode.value === review?.recommended && <Badge tone="accent">{t('recommended')}</Badge>}
      </span>
    ),
  }))
  return (
    <div className="stack">
      {review && <Findings review={review} />}
      {review && <Choices label={t('approval')} value={approval} options={options} onChange={setChosen} />}
      {review?.part_of && (
        <Checkbox
          label={t('wholeRepository')}
          hint={t('wholeRepositoryHint', { top: review.part_of })}
          checked={wholeRepository}
          onChange={(event) => setWholeRepository(event.target.checked)}
        />
      )}
      <ErrorNote error={error ?? trust.error} />
      <DialogActions>
        {children}
        <Button variant="primary" disabled={!review} busy={trust.isPending} onClick={() => trust.mutate()}>
          {t('trust')}
        </Button>
      </DialogActions>
    </div>
  )
}

function Findings({ review }: { review: Schemas['WorkspaceReview'] }) {
  const names = (label: string, paths: string[]) =>
    paths.length > 0 && (
      <>
        <dt>{label}</dt>
        <dd className="mono">
          <ExactText text={paths.join(', ')} />
        </dd>
      </>
    )
  return (
    <>
      <div className="trust-card">
        <p className="row">
          <Folder />
          <span className="grow mono">
            <ExactText text={review.path} />
          </span>
          {review.repository && <Badge>{t('git')}</Badge>}
        </p>
        <dl className="facts">
          {review.best_sandbox === 'full' && (
            <>
              <dt>{t('sandbox')}</dt>
              <dd>{t('sandbox_full')}</dd>
            </>
          )}
          <dt>{t('undo')}</dt>
          <dd>{t('undoNote')}</dd>
          {names(t('sensitive'), review.sensitive)}
          {names(t('steering'), review.steering)}
        </dl>
        {review.instructions && (
          <details>
            <summary>{t('instructions')}</summary>
            <pre className="verbatim" tabIndex={0}>
              <ExactText text={review.instructions.replaceAll('\r\n', '\n')} />
            </pre>
          </details>
        )}
      </div>
      {review.best_sandbox !== 'full' && (
        <Callout tone="warning">
          {t(`sandbox_${review.best_sandbox}`)}
          <p className="muted small">{say(review.sandbox_problem_msg)}</p>
        </Callout>
      )}
      {review.instructions_problem && <Callout tone="warning">{sentence(review.instructions_problem_msg)}</Callout>}
    </>
  )
}
