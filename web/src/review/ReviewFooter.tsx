import { useLocation } from 'wouter'
import { addToDraft } from '../composer/drafts'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { Keys } from '../ui/keys'
import { toast } from '../ui/toast'
import { asMessage, replaceComments, useComments } from './comments'
import { conversationExists, type ChangedRun } from './queries'
import { t } from './strings'

/** The review's keys, and its comments on their way to the composer. */
export function ReviewFooter({ workspace, run }: { workspace: string; run: ChangedRun }) {
  const [, navigate] = useLocation()
  const comments = useComments(run.id)
  const count = Object.keys(comments).length

  // Undo data outlives a deleted conversation, whose comments then start a new one.
  const handOver = async () => {
    const conversation = (await conversationExists(run.conversation)) ? run.conversation : undefined
    addToDraft(conversation, { text: asMessage(Object.values(comments)) })
    replaceComments(run.id, {})
    navigate(conversation ? routes.conversation(conversation) : routes.newConversation(workspace))
  }
  const discard = () => {
    replaceComments(run.id, {})
    toast(t('discarded'), { action: { label: t('bringBack'), run: () => replaceComments(run.id, comments) } })
  }

  return (
    <div className="review-footer">
      <p className="review-keys">
        <span>
          <Keys chord="ArrowUp" />
          <Keys chord="ArrowDown" />
          {t('keyLine')}
        </span>
        <span>
          <Keys chord="J" />
          <Keys chord="K" />
          {t('keyFile')}
        </span>
        <span>
          <Keys chord="X" />
          {t('keyFold')}
        </span>
        <span>
          <Keys chord="C" />
          {t('comment')}
        </span>
      </p>
      {count > 0 && (
        <div className="row review-comments">
          <span className="muted">{t('comments', { count })}</span>
          <Button variant="ghost" onClick={discard}>
            {t('discard')}
          </Button>
          <Button variant="primary" onClick={handOver}>
            {t('addToMessage')}
          </Button>
        </div>
      )}
    </div>
  )
}
