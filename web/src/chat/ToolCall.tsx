import { useActivity } from '../api/live'
import type { FileChange, Schemas } from '../api/types'
import { Diffs, Effects } from '../approvals/Effects'
import { imageAddress } from '../composer/Attachments'
import { LineCounts } from '../diff/FileHeading'
import { sentence } from '../i18n/messages'
import { Spinner } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { Badge, Callout } from '../ui/States'
import { argumentsOf, describeCall, summaryOf } from './describe'
import { Fold } from './Fold'
import { Grants } from './Grants'
import { Output } from './Output'
import { Checklist } from './Plan'
import type { ToolRow } from './rows'
import { t } from './strings'

/** The calls of one proposal share their changes. Each shows those that it names, if they can be told apart. */
function ownChanges({ call, effects, result }: ToolRow): FileChange[] {
  if (effects?.memory) return [effects.memory.file]
  const changes = effects?.files ?? result?.changes ?? []
  const { path, to, rename_to } = argumentsOf(call)
  if (rename_to) return changes
  const named = String(path ?? to).replace(/^\.\//, '')
  const own = changes.filter((change) => change.path === named || change.via === named)
  return own.length > 0 ? own : changes
}

export function ToolCall({
  id,
  row,
  conversation,
  workspace,
}: {
  id: string
  row: ToolRow
  conversation: string
  workspace: string
}) {
  const { call, result } = row
  const { icon: Icon, verb, subject } = describeCall(call, row.effects, row.title, row.tool)
  const waiting = useActivity(
    conversation,
    ({ status }) => !result && Boolean(status.question?.calls.includes(call.id) || (row.parked && !row.decision)),
  )
  const asks = call.name === 'ask_user'
  const running = useActivity(conversation, ({ status }) => !result && Boolean(row.started) && status.state !== 'idle')
  const talking = useActivity(conversation, ({ output }) => !result && call.id in output)
  const line = (
    <>
      {running && !waiting ? <Spinner /> : <Icon />}
      <span className="tool-verb">{verb}</span>
      {subject && (
        <span className={asks ? 'truncate' : 'truncate mono'}>
          <ExactText text={subject} />
        </span>
      )}
      <span className="tool-outcome row">
        {waiting ? <Badge tone="warning">{t(asks ? 'needsAnswer' : 'needsApproval')}</Badge> : <Outcome row={row} />}
      </span>
    </>
  )
  return (
    <>
      <Fold id={id} line={line} openByDefault={talking}>
        {talking ? <LiveOutput conversation={conversation} call={call.id} /> : <Details row={row} />}
      </Fold>
      {result?.image_file && <Images result={result} />}
      {result?.new_errors && <Callout tone="warning">{sentence(result.new_errors_msg)}</Callout>}
      {result?.grants && workspace && <Grants grants={result.grants} workspace={workspace} />}
    </>
  )
}

/** A screenshot, which has a file for the user, shows without the call being opened. */
function Images({ result }: { result?: Schemas['ToolResult'] }) {
  return result?.images?.map((image, index) => (
    <img key={index} className="result-image" src={imageAddress(image)} alt={t('resultImage')} />
  ))
}

function LiveOutput({ conversation, call }: { conversation: string; call: string }) {
  return <Output live text={useActivity(conversation, ({ output }) => output[call] ?? '')} />
}

const answerIn = ({ answer, text }: Schemas['ToolResult']) => answer ?? text

function Outcome({ row }: { row: ToolRow }) {
  const { decision, result } = row
  if (decision?.allowed === false) return <Badge>{t('denied')}</Badge>
  if (!result) return null
  // It was asked about, and the run ended before an answer.
  if (row.effects && !row.started && !decision) return <Badge>{t('notRun')}</Badge>
  if (row.call.name === 'ask_user')
    return result.is_error ? <Badge>{t('notAnswered')}</Badge> : <span className="truncate">{answerIn(result)}</span>
  if (result.is_error) return <Badge tone="danger">{summaryOf(result) || t('failed')}</Badge>
  const changes = ownChanges(row)
  const total = (field: 'added' | 'removed') => changes.reduce((sum, change) => sum + (change[field] ?? 0), 0)
  return (
    <>
      {changes.length > 0 && <LineCounts added={total('added')} removed={total('removed')} />}
      {result.summary && !row.effects?.memory && <span className="truncate">{stateOf(result, row)}</span>}
    </>
  )
}

/** A row does not say that a command runs, which would go out of date. The list of background commands does. */
function stateOf(result: Schemas['ToolResult'], { effects }: ToolRow) {
  const command = effects?.command
  if (!command || !result.background_pending) return summaryOf(result)
  if (!command.input) return t('inBackground')
  return t('typedInto', { command: (command.script ?? command.argv?.[0] ?? '').slice(0, 40) })
}

/** Why a call failed, if that was written for a person. Otherwise the model's text is shown. */
function errorOf(result?: Schemas['ToolResult']) {
  const code = result?.error_msg?.code
  return code && code !== 'wrapped' ? sentence(result.error_msg) : ''
}

function Details({ row }: { row: ToolRow }) {
  const { call, effects, decision, result } = row
  if (row.plan) return <Checklist steps={row.plan.steps} />
  const { question } = argumentsOf(call)
  if (call.name === 'ask_user' && typeof question === 'string' && !result?.is_error)
    return (
      <>
        <p className="as-written muted">{question}</p>
        {result && <p className="as-written">{answerIn(result)}</p>}
      </>
    )
  const denied = decision?.allowed === false
  const error = errorOf(result)
  // It was refused before it had effects to show.
  if (error && !row.started) return <p className="as-written">{error}</p>
  const shown = effects && Object.keys(effects).length > 0
  const onlyDiffs = (effects?.files || effects?.memory) && !result?.is_error
  return (
    <>
      {denied && decision.by === 'mode' && <p className="muted">{t('deniedByMode')}</p>}
      {denied && ['rule', 'rule that may match'].includes(decision.by) && (
        <p className="muted">{t('deniedByRule', { rule: decision.detail ?? '' })}</p>
      )}
      {denied && decision.by === 'hook' && <p className="muted">{t('deniedByHook')}</p>}
      {denied && decision.by === 'user' && decision.detail && <p>{t('yourReason', { reason: decision.detail })}</p>}
      {shown ? (
        <Effects effects={{ ...effects, files: undefined, memory: undefined }} />
      ) : (
        <pre className="verbatim output muted" role="group" aria-label={t('arguments')} tabIndex={0}>
          <ExactText text={call.arguments} />
        </pre>
      )}
      {error && <p className="as-written">{error}</p>}
      {result?.text && !error && !denied && !onlyDiffs && (
        <Output text={result.text} screen={effects?.command?.terminal} />
      )}
      {!result?.image_file && <Images result={result} />}
      {!effects?.commit && <Diffs files={ownChanges(row)} />}
    </>
  )
}
