// The reply in progress. Only these rows are redrawn as it streams.
import { Brain } from 'lucide-react'
import { useActivity, type Activity } from '../api/live'
import { say } from '../i18n/messages'
import { Spinner } from '../ui/Button'
import { toolName } from './describe'
import { Fold } from './Fold'
import { StreamingMarkdown } from './Markdown'
import { t } from './strings'

const isThinking = ({ reasoning, text, calling }: Activity) => Boolean(reasoning && !text && !calling)

/** `fold` names the fold that the finished reasoning will have, so that it stays as the user left it. */
export function LiveReasoning({ conversation, fold }: { conversation: string; fold: string }) {
  const reasoning = useActivity(conversation, (activity) => activity.reasoning)
  const thinking = useActivity(conversation, isThinking)
  const line = (
    <>
      {thinking ? <Spinner /> : <Brain />}
      {t(thinking ? 'thinking' : 'reasoning')}
    </>
  )
  return (
    <div className="transcript-row" data-kind="reasoning">
      <Fold id={fold} line={line}>
        <StreamingMarkdown text={reasoning} />
      </Fold>
    </div>
  )
}

export function LiveText({ conversation }: { conversation: string }) {
  return (
    <div className="transcript-row" data-kind="text" aria-busy>
      <StreamingMarkdown text={useActivity(conversation, (activity) => activity.text)} />
    </div>
  )
}

/** `toolActive` says that a tool's row shows the progress. */
export function Progress({ conversation, toolActive }: { conversation: string; toolActive: boolean }) {
  const calling = useActivity(conversation, (activity) => activity.calling)
  const stage = useActivity(conversation, (activity) => activity.stage)
  const working = useActivity(conversation, ({ status }) => status.state === 'running' || status.state === 'elsewhere')
  const thinking = useActivity(conversation, isThinking)
  return (
    <div className="transcript-row" role="status">
      {working && !thinking && !toolActive && (
        <p className="progress row muted">
          <Spinner />
          {calling ? t('preparing', { tool: toolName(calling) }) : say(stage) || t('working')}
        </p>
      )}
    </div>
  )
}
