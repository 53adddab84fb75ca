import { Pencil } from 'lucide-react'
import { useActivity } from '../api/live'
import { AttachmentChip } from '../composer/Attachments'
import { CopyButton, IconButton } from '../ui/Button'
import { Fold } from './Fold'
import { useOfGoal } from './GoalNotice'
import { openRewind } from './RewindDialog'
import type { Asked } from './rows'
import { t } from './strings'

export function UserMessage({
  asked,
  conversation,
  workspace,
}: {
  asked: Asked
  conversation: string
  workspace: string
}) {
  const idle = useActivity(conversation, ({ status }) => status.state === 'idle')
  const ofGoal = useOfGoal(conversation)
  const { text, attachments, command } = asked.message
  return (
    <article className="user-message" aria-label={t('you')}>
      <div className="user-actions">
        <CopyButton text={command ?? text} />
        {idle && !ofGoal && (
          <IconButton
            small
            icon={Pencil}
            label={t('edit')}
            onClick={() => openRewind({ conversation, workspace, asked })}
          />
        )}
      </div>
      <div className="user-bubble">
        {(command ?? text) && <p className="as-written">{command ?? text}</p>}
        {command && (
          <Fold id={`${asked.seq}.expansion`} line={t('expansion')}>
            <p className="as-written">{text}</p>
          </Fold>
        )}
        {attachments && (
          <ul className="chips plain-list">
            {attachments.map((attachment, index) => (
              <AttachmentChip key={index} attachment={attachment} />
            ))}
          </ul>
        )}
      </div>
    </article>
  )
}
