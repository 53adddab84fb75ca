import { useMutation, useQuery } from '@tanstack/react-query'
import { Inbox as InboxIcon, ShieldQuestion } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import { api } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { armingDelay } from '../approvals/answer'
import { ApprovalCard, headline } from '../approvals/ApprovalDock'
import { routes } from '../platform/routes'
import { ExactText } from '../ui/ExactText'
import { TimeAgo, Scroller } from '../ui/Frame'
import { Loaded } from '../ui/Section'
import { Callout, EmptyState } from '../ui/States'
import { useElapsed } from '../ui/useElapsed'
import { UnlockButton } from '../vault/VaultForm'
import { reasonOf, StopButton, Subject, TranscriptLink } from './History'
import { inboxQuery } from './inboxQuery'
import { byId } from './queries'
import { t } from './strings'

type Item = Schemas['InboxItem']

/** One question is open at a time: the chosen one, or else the oldest. */
export function Inbox() {
  const [chosen, setChosen] = useState<string>()
  return (
    <Scroller label={t('inbox')}>
      <Loaded query={useQuery(inboxQuery)}>
        {(items) => {
          const open = items.find(({ run }) => run.id === chosen) ?? items[0]
          if (!open)
            return (
              <EmptyState icon={InboxIcon} title={t('inboxEmpty')}>
                {t('inboxEmptyLead')}
              </EmptyState>
            )
          return (
            <div className="narrow">
              <div className="part">
                <div className="row">
                  <h2 className="truncate">
                    <Link href={routes.automation(open.run.automation)}>{open.name}</Link>
                  </h2>
                  <span className="grow truncate muted small">
                    <TimeAgo time={open.run.ended ?? open.run.created} />
                  </span>
                  <TranscriptLink run={open.run} />
                  <StopButton key={open.run.id} run={open.run} />
                </div>
                <ParkedQuestion item={open} />
              </div>
              {items.length > 1 && (
                <ul className="plain-list settings-card" aria-label={t('alsoWaiting')}>
                  {items.map(
                    (item) =>
                      item !== open && <Waiting key={item.run.id} item={item} onOpen={() => setChosen(item.run.id)} />,
                  )}
                </ul>
              )}
            </div>
          )
        }}
      </Loaded>
    </Scroller>
  )
}

function Waiting({ item: { name, run, question }, onOpen }: { item: Item; onOpen: () => void }) {
  return (
    <li>
      <button type="button" className="list-row" onClick={onOpen}>
        <ShieldQuestion className="toned" data-tone="warning" />
        <span className="list-title truncate">{name}</span>
        <span className="grow truncate muted">
          <ExactText text={[headline(question), run.subject].filter(Boolean).join(' · ')} />
        </span>
        <span className="list-figure">
          <TimeAgo time={run.ended ?? run.created} />
        </span>
      </button>
    </li>
  )
}

/** A parked run's question. A run that parks again, even on the same one, gets a fresh card. */
export function ParkedQuestion({ item }: { item: Item }) {
  const { run, question } = item
  return (
    <>
      <Subject run={run} />
      {run.code !== 'approval' && (
        <Callout tone="warning" role="status" action={run.code === 'vault_locked' && <UnlockButton />}>
          {reasonOf(run)}
        </Callout>
      )}
      <Card key={`${run.id} ${run.ended} ${question.hash}`} item={item} />
    </>
  )
}

function Card({ item: { run, question } }: { item: Item }) {
  const armed = useElapsed(armingDelay)
  const sending = useMutation({
    mutationFn: (answer: Omit<Schemas['InboxAnswer'], 'hash'>) =>
      api.POST('/api/v1/automation-runs/{id}/answers', { ...byId(run.id), body: { ...answer, hash: question.hash } }),
    onSettled: () => void refresh('automations'),
  })
  const closed = !armed || sending.isPending || sending.isSuccess
  return (
    <ApprovalCard
      question={question}
      scopes={['always']}
      closed={closed}
      answer={(choice, reason) => closed || sending.mutate({ choice, reason })}
    />
  )
}
