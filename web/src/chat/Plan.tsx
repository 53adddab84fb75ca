import { useQuery } from '@tanstack/react-query'
import { Circle, CircleCheck, CircleDot, ListTodo } from 'lucide-react'
import { api, data } from '../api/client'
import { useActivity } from '../api/live'
import { seqOf, withoutRewound, useLog } from '../api/logs'
import type { Event, Schemas } from '../api/types'
import { Fold } from './Fold'
import { t } from './strings'

const icons = { pending: Circle, doing: CircleDot, done: CircleCheck }

export function Checklist({ steps }: Schemas['Plan']) {
  return (
    <ol className="checklist plain-list">
      {steps.map(({ text, status }, index) => {
        const Icon = icons[status]
        return (
          <li key={index} data-status={status}>
            <Icon role="img" aria-label={t(`step_${status}`)} />
            {text}
          </li>
        )
      })}
    </ol>
  )
}

const latestPlan = (events: Event[]) => withoutRewound(events).findLast((event) => event.type === 'plan')

/** The plan in force. In a long run it may lie before the events that are loaded. */
function usePlan(id: string, busy: boolean) {
  const events = useLog(id, (log) => log.events)
  const partial = useLog(id, (log) => Boolean(log.earlier))
  const loaded = latestPlan(events)
  const first = seqOf(events[0])
  const { data: found = [] } = useQuery({
    queryKey: ['plans', id, first],
    queryFn: async () => {
      const query = { types: ['plan', 'rewound'], limit: 50 }
      const params = { path: { id }, query }
      const querySerializer = { array: { style: 'form', explode: false } } as const
      return (await data(api.GET('/api/v1/conversations/{id}/events', { params, querySerializer }))).items.toReversed()
    },
    // At rest, only a plan of the latest run is shown.
    enabled: partial && !loaded && (busy || !events.some(({ type }) => type === 'run_started')),
    placeholderData: (before) => before,
  })
  const plan = loaded ?? latestPlan([...found.filter((event) => seqOf(event) < first), ...events])
  return { steps: plan?.data.steps ?? [], ofLatestRun: plan?.run === events.findLast(({ run }) => run)?.run }
}

/** The model's checklist, for as long as there is something to watch. The transcript keeps each version. */
export function PlanDock({ conversation }: { conversation: string }) {
  const state = useActivity(conversation, ({ status }) => status.state)
  const busy = state !== 'idle'
  const { steps, ofLatestRun } = usePlan(conversation, busy)
  const next = steps.find(({ status }) => status === 'doing') ?? steps.find(({ status }) => status === 'pending')
  if (steps.length === 0 || !(next ? busy || ofLatestRun : busy && ofLatestRun)) return null
  const line = (
    <>
      <ListTodo />
      <span className="tool-verb">{t('plan')}</span>
      <span className="plan-next truncate">{next?.text}</span>
      <span className="tool-outcome">
        {t('stepsDone', { done: steps.filter(({ status }) => status === 'done').length, all: steps.length })}
      </span>
    </>
  )
  return (
    <section className="dock-panel" aria-label={t('plan')}>
      <Fold id={`${conversation}.plan`} line={line} openByDefault={busy && state !== 'waiting'}>
        <Checklist steps={steps} />
      </Fold>
    </section>
  )
}
