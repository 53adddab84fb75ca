import { Pencil } from 'lucide-react'
import { useActivity } from '../api/live'
import { CopyButton, IconButton } from '../ui/Button'
import { AttachmentChip } from './Attachments'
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
  const { text, attachments } = asked.message
  return (
    <article className="user-message" aria-label={t('you')}>
      <div className="user-actions">
        <CopyButton text={text} />
        {idle && (
          <IconButton
            small
            icon={Pencil}
            label={t('edit')}
            onClick={() => openRewind({ conversation, workspace, asked })}
          />
        )}
      </div>
      <div className="user-bubble">
        {text && <p className="as-written">{text}</p>}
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
