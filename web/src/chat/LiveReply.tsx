import { Brain } from 'lucide-react'
import { useActivity } from '../api/live'
import { Spinner } from '../ui/Button'
import { toolName } from './describe'
import { Fold } from './Fold'
import { StreamingMarkdown } from './Markdown'
import { t } from './strings'

/** The reply in progress. Only this is redrawn as it streams. `toolActive` says that a tool's row shows the progress. */
export function LiveReply({ conversation, toolActive }: { conversation: string; toolActive: boolean }) {
  const text = useActivity(conversation, (activity) => activity.text)
  const reasoning = useActivity(conversation, (activity) => activity.reasoning)
  const calling = useActivity(conversation, (activity) => activity.calling)
  const working = useActivity(conversation, ({ status }) => status.state === 'running' || status.state === 'elsewhere')
  const thinking = reasoning && !text && !calling
  return (
    <>
      {reasoning && (
        <div className="transcript-row" data-kind="reasoning">
          <Fold
            id={conversation}
            line={
              thinking ? (
                <>
                  <Spinner />
                  {t('thinking')}
                </>
              ) : (
                <>
                  <Brain />
                  {t('reasoning')}
                </>
              )
            }
          >
            <StreamingMarkdown text={reasoning} />
          </Fold>
        </div>
      )}
      {text && (
        <div className="transcript-row" data-kind="text" aria-busy>
          <StreamingMarkdown text={text} />
        </div>
      )}
      <div className="transcript-row" role="status">
        {working && !thinking && !toolActive && (
          <p className="progress row muted">
            <Spinner />
            {calling ? t('preparing', { tool: toolName(calling) }) : t('working')}
          </p>
        )}
      </div>
    </>
  )
}
