import { useMutation } from '@tanstack/react-query'
import { ShieldQuestion } from 'lucide-react'
import { useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { api, inConversation } from '../api/client'
import { useActivity } from '../api/live'
import type { Conversation, Question, Schemas } from '../api/types'
import { focusComposer } from '../composer/drafts'
import { useCommands } from '../palette/commands'
import { Button } from '../ui/Button'
import { Exact } from '../ui/Exact'
import { TextField } from '../ui/Field'
import { isComposing, isTyping, Keys, matches } from '../ui/keys'
import { Callout } from '../ui/States'
import { Effects, Fact } from './Effects'
import { t } from './strings'

/** A click that was meant for whatever stood here before must not land on a new question. */
const armingDelay = 400
const goToChord = 'Mod+J'

export function ApprovalDock({ conversation }: { conversation: Conversation }) {
  const question = useActivity(conversation.id, ({ status }) =>
    status.state === 'waiting' ? status.question : undefined,
  )
  return (
    question && (
      <Approval key={`${question.calls[0]} ${question.hash}`} conversation={conversation} question={question} />
    )
  )
}

function headline({ effects, tool }: Question) {
  if (effects.command) return t('askCommand')
  if (effects.commit) return t('askCommit')
  if (effects.send) return t('askSend', { host: effects.send.host })
  if (effects.files) return t('askFiles', { count: effects.files.length })
  return effects.sensitive_reads ? t('askRead') : t('askOther', { tool })
}

/** It never takes the focus, and its keys work only while the user has put the focus in it, so typing cannot answer it. */
function Approval({ conversation, question }: { conversation: Conversation; question: Question }) {
  const details = useRef<HTMLDivElement>(null)
  const [armed, setArmed] = useState(false)
  const [reason, setReason] = useState('')
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), armingDelay)
    return () => clearTimeout(timer)
  }, [])
  useCommands([{ label: t('goTo'), icon: ShieldQuestion, chord: goToChord, run: () => details.current?.focus() }], 3)
  const answer = useMutation({
    mutationFn: (choice: Schemas['Answer']['choice']) =>
      api.POST('/api/v1/conversations/{id}/answers', {
        ...inConversation(conversation.id),
        body: {
          call: question.calls[0] ?? '',
          hash: question.hash,
          choice,
          reason: choice === 'no' ? reason.trim() : undefined,
        },
      }),
  })
  const closed = !armed || answer.isPending || answer.isSuccess
  const choose = (choice: Schemas['Answer']['choice']) => {
    if (closed) return
    answer.mutate(choice)
    focusComposer()
  }
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event) || event.repeat) return
    if (matches(event, 'Escape')) focusComposer()
    if (matches(event, 'Mod+Enter') || (matches(event, 'Enter') && isTyping(event.target))) {
      event.preventDefault()
      choose(isTyping(event.target) ? 'no' : 'yes')
    }
  }
  const why = question.why_code && t.has(`why_${question.why_code}`) ? t(`why_${question.why_code}`) : question.why
  const { rules } = question
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears the keys of the controls within
    <section className="approval" aria-label={t('label')} onKeyDown={onKeyDown}>
      <header className="row">
        <ShieldQuestion />
        <h2 className="grow">
          <span role="alert">
            <Exact text={headline(question)} />
          </span>
        </h2>
        <span className="approval-go key-hint">
          <Keys chord={goToChord} />
        </span>
      </header>
      <div ref={details} className="approval-details" role="group" aria-label={t('details')} tabIndex={0}>
        {why && <Callout tone="warning">{why}</Callout>}
        <Effects effects={question.effects} />
        {question.changed && (
          <dl className="facts small">
            <Fact label={t('changed')} values={question.changed} />
          </dl>
        )}
      </div>
      <footer>
        {rules && (
          <dl className="approval-rules small" tabIndex={rules.length > 2 ? 0 : undefined}>
            <Fact label={t(conversation.workspace ? 'rules' : 'rulesHere', { count: rules.length })} values={rules} />
          </dl>
        )}
        <div className="approval-choices">
          <Button variant="primary" disabled={closed} onClick={() => choose('yes')}>
            {t('yes')}
            <span className="approval-allow key-hint" aria-hidden>
              <Keys chord="Mod+Enter" />
            </span>
          </Button>
          {rules && (
            <Button disabled={closed} onClick={() => choose('conversation')}>
              {t('conversation')}
            </Button>
          )}
          {rules && conversation.workspace && (
            <Button disabled={closed} onClick={() => choose('always')}>
              {t('always')}
            </Button>
          )}
          <div className="approval-deny row">
            <TextField
              label={t('reason')}
              hideLabel
              placeholder={t('reasonHint')}
              value={reason}
              onChange={(event) => setReason(event.target.value)}
            />
            <Button disabled={closed} onClick={() => choose('no')}>
              {t('no')}
            </Button>
          </div>
        </div>
      </footer>
    </section>
  )
}
