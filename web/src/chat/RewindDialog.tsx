import { useState } from 'react'
import { api, data, inConversation } from '../api/client'
import { hasCode, isUnanswered } from '../api/error'
import { useStatus } from '../api/live'
import type { Schemas } from '../api/types'
import { draftOf, restoreDraft, type Draft } from '../composer/drafts'
import { readQueued, sendMessage } from '../composer/send'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactCode } from '../ui/ExactText'
import { Choices, TextArea } from '../ui/Field'
import { isComposing, matches } from '../ui/keys'
import { Callout } from '../ui/States'
import { toastError } from '../ui/toast'
import { reportRestoration } from './restoration'
import type { Asked } from './rows'
import { t } from './strings'

interface Target {
  conversation: string
  workspace: string
  asked: Asked
}

export const openRewind = (target: Target) => showDialog((close) => <RewindDialog {...target} onClose={close} />)

/** The old message is gone by now, so one that cannot be sent becomes the draft. */
async function resend(conversation: string, draft: Draft) {
  try {
    await sendMessage(conversation, draft)
  } catch (error) {
    restoreDraft(conversation, draft)
    toastError(error)
  }
}

function RewindDialog({ conversation, workspace, asked: { seq, message }, onClose }: Target & { onClose: () => void }) {
  const { text: typed, attachments } = draftOf(message)
  const [text, setText] = useState(typed)
  const [what, setWhat] = useState<Schemas['Rewind']['what']>(workspace ? 'both' : 'conversation')
  const [doubtful, setDoubtful] = useState<string[]>()
  const { queued = [], background = [] } = useStatus(conversation)
  const blank = !text.trim() && attachments.length === 0
  const confirming = doubtful && what !== 'conversation'
  const handBack = (messages: Schemas['UserMessage'][]) => {
    for (const unsent of messages.toReversed()) restoreDraft(conversation, draftOf(unsent))
  }
  const rewind = async () => {
    const waiting = what === 'files' ? [] : await Promise.all(queued.map(({ id }) => readQueued(conversation, id)))
    const body = { seq, what, confirmed: Boolean(confirming) }
    try {
      const restoration = await data(
        api.POST('/api/v1/conversations/{id}/rewind', { ...inConversation(conversation), body }),
      )
      handBack(restoration.unqueued)
      reportRestoration(restoration, what === 'files')
    } catch (error) {
      if (hasCode(error, 'needs_confirmation')) setDoubtful(error.params.paths ?? [])
      // Without an answer, these may be the only copies.
      if (isUnanswered(error)) handBack(waiting)
      throw error
    }
    if (what !== 'files') await resend(conversation, { text, attachments })
  }
  const action = confirming ? 'rewindAnyway' : what === 'files' ? 'restoreFiles' : 'rewindAndSend'
  return (
    <ConfirmDialog
      title={t('editTitle')}
      action={t(action)}
      disabled={what !== 'files' && blank}
      onConfirm={rewind}
      onClose={onClose}
    >
      <TextArea
        label={t('message')}
        hideLabel
        rows={4}
        disabled={what === 'files'}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onFocus={({ target }) => target.value === typed && target.setSelectionRange(text.length, text.length)}
        onKeyDown={(event) => {
          if (matches(event, 'Mod+Enter') && !isComposing(event) && !blank) event.currentTarget.form?.requestSubmit()
        }}
      />
      {workspace ? (
        <Choices
          label={t('rewind')}
          value={what}
          onChange={setWhat}
          options={(['both', 'conversation', 'files'] as const).map((value) => ({
            value,
            label: t(value),
            hint: t(`${value}Hint`),
          }))}
        />
      ) : (
        <p className="muted">{t('conversationHint')}</p>
      )}
      {background.some(({ running }) => running) && <p className="muted">{t('stopsLater')}</p>}
      {confirming && (
        <Callout tone="warning">
          {t('mayBeYours')} <ExactCode text={doubtful.join(', ')} />
        </Callout>
      )}
    </ConfirmDialog>
  )
}
