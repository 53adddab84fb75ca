import { useActivity } from '../api/live'
import type { FileChange } from '../api/types'
import { Diffs, Effects } from '../approvals/Effects'
import { LineCounts } from '../diff/FileHeading'
import { Spinner } from '../ui/Button'
import { Exact } from '../ui/Exact'
import { Badge } from '../ui/States'
import { imageAddress } from './Attachments'
import { argumentsOf, describeCall } from './describe'
import { Fold } from './Fold'
import { Grants } from './Grants'
import { Output } from './Output'
import { summaryPhrase } from './phraseStrings'
import type { ToolRow } from './rows'
import { t } from './strings'

/** The calls of one proposal share their changes. Each shows those that it names, if they can be told apart. */
function ownChanges({ call, effects, result }: ToolRow): FileChange[] {
  const changes = effects?.files ?? result?.changes ?? []
  const { path, to } = argumentsOf(call)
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
  const { icon: Icon, verb, subject } = describeCall(call)
  const waiting = useActivity(
    conversation,
    ({ status }) => !result && Boolean(status.question?.calls.includes(call.id)),
  )
  const running = useActivity(conversation, ({ status }) => !result && Boolean(row.started) && status.state !== 'idle')
  const talking = useActivity(conversation, ({ output }) => !result && call.id in output)
  const line = (
    <>
      {running ? <Spinner /> : <Icon />}
      <span className="tool-verb">{verb}</span>
      {subject && (
        <span className="truncate mono">
          <Exact text={subject} />
        </span>
      )}
      <span className="tool-outcome row">
        {waiting ? <Badge tone="warning">{t('needsApproval')}</Badge> : <Outcome row={row} />}
      </span>
    </>
  )
  return (
    <>
      <Fold id={id} line={line} openByDefault={talking}>
        {talking ? <LiveOutput conversation={conversation} call={call.id} /> : <Details row={row} />}
      </Fold>
      {result?.grants && workspace && <Grants grants={result.grants} workspace={workspace} />}
    </>
  )
}

function LiveOutput({ conversation, call }: { conversation: string; call: string }) {
  return <Output live text={useActivity(conversation, ({ output }) => output[call] ?? '')} />
}

function Outcome({ row }: { row: ToolRow }) {
  const { decision, result } = row
  if (decision?.allowed === false) return <Badge>{t('denied')}</Badge>
  if (!result) return null
  // It was asked about, and the run ended before an answer.
  if (row.effects && !row.started && !decision) return <Badge>{t('notRun')}</Badge>
  if (result.is_error)
    return <Badge tone="danger">{result.summary ? summaryPhrase(result.summary) : t('failed')}</Badge>
  // The list of background commands says how it is doing now.
  if (row.effects?.command?.background && result.summary === 'running') return t('inBackground')
  const changes = ownChanges(row)
  const total = (field: 'added' | 'removed') => changes.reduce((sum, change) => sum + (change[field] ?? 0), 0)
  return (
    <>
      {changes.length > 0 && <LineCounts added={total('added')} removed={total('removed')} />}
      {result.summary && <span className="truncate">{summaryPhrase(result.summary)}</span>}
    </>
  )
}

function Details({ row }: { row: ToolRow }) {
  const { call, effects, decision, result } = row
  const denied = decision?.allowed === false
  const shown = effects && Object.keys(effects).length > 0
  const onlyDiffs = effects?.files && !result?.is_error
  return (
    <>
      {denied && decision.by === 'mode' && <p className="muted">{t('deniedByMode')}</p>}
      {denied && decision.by === 'user' && decision.detail && <p>{t('yourReason', { reason: decision.detail })}</p>}
      {shown ? (
        <Effects effects={{ ...effects, files: undefined }} />
      ) : (
        <pre className="verbatim output muted" role="group" aria-label={t('arguments')} tabIndex={0}>
          <Exact text={call.arguments} />
        </pre>
      )}
      {result?.text && !denied && !onlyDiffs && <Output text={result.text} />}
      {result?.images?.map((image, index) => (
        <img key={index} className="result-image" src={imageAddress(image)} alt={t('resultImage')} />
      ))}
      {!effects?.commit && <Diffs files={ownChanges(row)} />}
    </>
  )
}
