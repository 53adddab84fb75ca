import { Bot } from 'lucide-react'
import { useActivity } from '../api/live'
import type { Schemas } from '../api/types'
import { Diffs } from '../approvals/Effects'
import { Spinner } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { Badge } from '../ui/States'
import { argumentsOf, describeCall, summaryOf } from './describe'
import { Fold } from './Fold'
import { Markdown } from './Markdown'
import { Output } from './Output'
import type { ToolRow } from './rows'
import { t } from './strings'

interface Step {
  tool: string
  title?: string
  asked?: Schemas['Call']
  result?: Schemas['ToolResult']
}

/** A subagent's calls by id, in order. One that was refused has a result but no start. */
function stepsOf(delegated: Schemas['Delegated'][] = []) {
  const steps = new Map<string, Step>()
  const latest = new Map<string, string>()
  delegated.forEach(({ started, finished }, index) => {
    for (const call of started?.calls ?? []) latest.set(call, `${index} ${call}`)
    if (started) steps.set(`${index} ${started.calls[0]}`, started)
    if (!finished) return
    const key = latest.get(finished.call) ?? String(index)
    latest.delete(finished.call)
    steps.set(key, { ...steps.get(key), ...finished })
  })
  return [...steps]
}

/** A call of `delegate`: the task, each step of the subagent, its report, and the changes that came of it. */
export function Subagent({ id, row, conversation }: { id: string; row: ToolRow; conversation: string }) {
  const { call, result, decision } = row
  const { agent, task } = argumentsOf(call)
  const steps = stepsOf(row.delegated)
  const running = useActivity(conversation, ({ status }) => !result && Boolean(row.started) && status.state !== 'idle')
  const waiting = useActivity(
    conversation,
    ({ status }) => !result && `${status.question?.calls[0]}.`.startsWith(`${call.id}.`),
  )
  const line = (
    <>
      {running && !waiting ? <Spinner /> : <Bot />}
      <span className="tool-verb">{t('tool_delegate')}</span>
      <Badge>
        <ExactText text={String(agent ?? '').slice(0, 64)} />
      </Badge>
      <span className="truncate">{String(task ?? '').slice(0, 300)}</span>
      <span className="tool-outcome row">
        {waiting && <Badge tone="warning">{t('needsApproval')}</Badge>}
        {decision?.allowed === false ? (
          <Badge>{t('denied')}</Badge>
        ) : (
          result?.is_error && <Badge tone="danger">{t('failed')}</Badge>
        )}
        {steps.length > 0 && t('steps', { count: steps.length })}
      </span>
    </>
  )
  const latest = running && steps.at(-1)?.[1]
  return (
    <>
      <Fold id={id} line={line}>
        <p className="as-written muted">{String(task ?? call.arguments)}</p>
        {steps.length > 0 && (
          <div>
            {steps.map(([key, step]) => (
              <Fold key={key} id={`${id} ${key}`} line={<StepLine step={step} running={running} />}>
                <Output text={step.result?.text ?? ''} />
              </Fold>
            ))}
          </div>
        )}
        {result?.text && (result.is_error ? <Output text={result.text} /> : <Markdown text={result.text} />)}
        <Diffs files={result?.changes ?? []} />
      </Fold>
      {latest && (
        <p className="latest-step row muted">
          <StepLine step={latest} running={false} />
        </p>
      )}
    </>
  )
}

function StepLine({ step: { tool, title, asked, result }, running }: { step: Step; running: boolean }) {
  const { icon: Icon, verb, subject } = describeCall(asked ?? { id: '', name: tool, arguments: '' }, {}, title, tool)
  return (
    <>
      {running && !result ? <Spinner /> : <Icon />}
      <span className="tool-verb">{verb}</span>
      <span className="truncate mono">
        <ExactText text={asked ? subject : (title ?? '')} />
      </span>
      <span className="tool-outcome row">
        {result?.is_error ? <Badge tone="danger">{t('failed')}</Badge> : summaryOf(result)}
      </span>
    </>
  )
}
