import './composer.css'
import { ArrowUp, ListEnd, Paperclip, Square, TextCursor, X } from 'lucide-react'
import { useRef, useState } from 'react'
import { isAsking, isBusy, useActivity } from '../api/live'
import { inOrder } from '../api/order'
import { IconButton } from '../ui/Button'
import { runCommand, useCommands } from '../ui/commands'
import { FileInput } from '../ui/Field'
import { Callout } from '../ui/States'
import { toastError } from '../ui/toast'
import { attachFiles, attachmentName } from './attach'
import { AttachmentChip } from './Attachments'
import {
  clearDraft,
  focusComposer,
  getDraft,
  inFolder,
  isEmpty,
  restoreDraft,
  setDraft,
  useDraft,
  type Attachment,
  type Draft,
} from './drafts'
import { withMentions, withoutMention } from './mentions'
import { MessageInput } from './MessageInput'
import { ModelPicker } from './ModelPicker'
import { Modes, type SettingsProps } from './Modes'
import { stopRun, type Delivery } from './send'
import { localCommand } from './slash'
import { t } from './strings'
import { Usage } from './Usage'
import { useDrop } from './useDrop'

interface ComposerProps extends SettingsProps {
  /** Absent before a conversation's first message. */
  conversation?: string
  workspace: string
  onSend: (draft: Draft, delivery: Delivery) => Promise<unknown>
}

export function Composer({ conversation, workspace, onSend, ...settings }: ComposerProps) {
  const busy = useActivity(conversation, ({ status }) => isBusy(status))
  const elsewhere = useActivity(conversation, ({ status }) => status.state === 'elsewhere')
  const asking = useActivity(conversation, isAsking)
  const empty = useDraft(conversation, (draft) => isEmpty(inFolder(draft, workspace)))
  const dragging = useDrop(conversation)
  const picker = useRef<HTMLInputElement>(null)
  const [sending, setSending] = useState(false)
  const stop = () => conversation && stopRun(conversation).then(focusComposer, toastError)
  useCommands(
    [
      busy && { label: t('stopRun'), icon: Square, chord: 'Mod+.', slash: 'stop', run: stop },
      { label: t('focus'), icon: TextCursor, chord: 'Mod+I', keysOnly: true, run: focusComposer },
    ],
    2,
  )

  const submit = async (delivery: Delivery) => {
    const draft = getDraft(conversation)
    // A second first message would start a second conversation.
    if (isEmpty(inFolder(draft, workspace)) || (sending && !conversation)) return
    const own = localCommand(workspace, draft.text)
    if (own) {
      setDraft(conversation, { text: '' })
      return runCommand(own.command, own.words)
    }
    clearDraft(conversation)
    focusComposer()
    setSending(true)
    try {
      await onSend(await inOrder('mentions', () => withMentions(draft, workspace)), delivery)
    } catch (error) {
      restoreDraft(conversation, draft)
      toastError(error)
    }
    setSending(false)
  }

  if (elsewhere) return <Callout role="status">{t('elsewhere')}</Callout>
  const atRest = workspace ? 'placeholderFolder' : 'placeholder'
  const placeholder = t(dragging ? 'drop' : asking ? 'placeholderAsking' : busy ? 'placeholderBusy' : atRest)
  return (
    <div className="composer" data-dragging={dragging || undefined}>
      <DraftAttachments conversation={conversation} workspace={workspace} />
      <MessageInput conversation={conversation} workspace={workspace} placeholder={placeholder} onSubmit={submit} />
      <div className="composer-bar">
        <div className="composer-options">
          <IconButton icon={Paperclip} label={t('attach')} onClick={() => picker.current?.click()} />
          <FileInput ref={picker} multiple onChoose={(files) => void attachFiles(conversation, files)} />
          <Modes workspace={workspace} {...settings} />
          <ModelPicker {...settings} />
        </div>
        {conversation && <Usage conversation={conversation} />}
        {busy && (
          <IconButton
            variant="secondary"
            className="stop"
            icon={Square}
            label={t('stop')}
            chord="Mod+."
            onClick={stop}
          />
        )}
        {busy && !empty && (
          <IconButton
            variant="secondary"
            icon={ListEnd}
            label={t('queue')}
            chord="Alt+Enter"
            onClick={() => submit('queue')}
          />
        )}
        {!(busy && empty) && (
          <IconButton
            variant="primary"
            icon={ArrowUp}
            label={t(busy ? 'steer' : 'send')}
            chord="Enter"
            busy={sending && empty}
            disabled={empty}
            onClick={() => submit('steer')}
          />
        )}
      </div>
    </div>
  )
}

function DraftAttachments({ conversation, workspace }: { conversation?: string; workspace: string }) {
  const all = useDraft(conversation, (draft) => draft.attachments)
  const { attachments } = inFolder({ text: '', attachments: all }, workspace)
  if (attachments.length === 0) return null
  const remove = (removed: Attachment) => {
    const text = withoutMention(getDraft(conversation).text, attachmentName(removed))
    setDraft(conversation, { text, attachments: all.filter((other) => other !== removed) })
    focusComposer()
  }
  return (
    <ul className="chips plain-list" aria-label={t('attachments')}>
      {attachments.map((attachment, index) => {
        const { text, data, media_type } = attachment
        const name = attachmentName(attachment)
        return (
          <AttachmentChip
            key={index}
            attachment={{ name, text, image: data && media_type ? { data, media_type } : undefined }}
          >
            <IconButton small icon={X} label={t('remove', { name })} onClick={() => remove(attachment)} />
          </AttachmentChip>
        )
      })}
    </ul>
  )
}
