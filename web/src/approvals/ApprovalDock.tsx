import { ShieldQuestion } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import { useActivity } from '../api/live'
import type { Conversation, NoKindLeft, Question } from '../api/types'
import { say } from '../i18n/messages'
import { Button } from '../ui/Button'
import { TextField } from '../ui/Field'
import { isTyping, Keys, matches } from '../ui/keys'
import { Callout } from '../ui/States'
import { useUnsaved } from '../ui/useUnsaved'
import { useAnswer } from './answer'
import { DockedCard } from './DockedCard'
import { Effects, Fact } from './Effects'
import { QuestionCard } from './QuestionCard'
import { t } from './strings'

export function ApprovalDock({ conversation }: { conversation: Conversation }) {
  const question = useActivity(conversation.id, ({ status }) =>
    status.state === 'waiting' ? status.question : undefined,
  )
  if (!question) return null
  const key = `${question.calls[0]} ${question.hash} ${question.prompt}`
  return question.prompt ? (
    <QuestionCard key={key} conversation={conversation.id} question={question} />
  ) : (
    <Approval key={key} conversation={conversation} question={question} />
  )
}

export function headline({ effects, tool, why_code }: Question) {
  const { command, commit, post, remote, memory, send, host_access, browser, ...others } = effects
  const { files, sensitive_reads, schedule, unprotected, ...rest } = others
  rest satisfies NoKindLeft<typeof rest>
  if (why_code === 'no_undo') return t('askNoUndo')
  if (effects.command?.input) return t('askInput')
  if (command) return t('askCommand')
  if (commit) return t('askCommit')
  if (post) return t('askPost', { action: say(post.action_msg ?? post.action) })
  if (remote) return t('askRemote', { tool: remote.tool, server: remote.server })
  if (memory) return t(memory.whole ? 'askWholeMemory' : 'askMemory')
  if (schedule) return t(schedule.cancels ? 'askCancel' : schedule.task ? 'askSchedule' : 'askReminder')
  if (send) return t('askSend', { host: send.host })
  if (host_access) return host_access.registries ? t('askRegistries') : t('askHost', { host: host_access.host })
  if (browser) return browser.host ? t('askSend', { host: browser.host }) : t('askBrowser')
  if (files) return t('askFiles', { count: files.reduce((sum, file) => sum + (file.files ?? 1), 0) })
  if (unprotected) return t('askUnprotected')
  return sensitive_reads ? t('askRead') : t('askOther', { tool })
}

/** Why a question is asked, and all that a yes would do. */
export function ApprovalDetails({ question }: { question: Question }) {
  const why = question.why_code ? t(`why_${question.why_code}`) : question.why
  const pays = question.effects.post?.kind === 'payment'
  return (
    <>
      {question.note_msg && <p className="muted small">{say(question.note_msg)}</p>}
      {why && !pays && <Callout tone="warning">{why}</Callout>}
      <Effects effects={question.effects} />
      {pays && <p className="muted small">{t('whyPayment')}</p>}
      {question.remembered && (
        <dl className="facts small">
          <Fact label={t('remembered')} values={question.remembered} />
        </dl>
      )}
      {question.changed && (
        <dl className="facts small">
          <Fact label={t('changed')} values={question.changed} />
        </dl>
      )}
    </>
  )
}

function Approval({ conversation, question }: { conversation: Conversation; question: Question }) {
  const answering = useAnswer(conversation.id, question)
  const scopes: RuleScope[] = conversation.workspace ? ['conversation', 'always'] : ['conversation']
  return <ApprovalCard question={question} scopes={scopes} {...answering} />
}

type RuleScope = 'conversation' | 'always'

interface ApprovalCardProps<Offered extends RuleScope> {
  question: Question
  /** The ways of allowing that outlast this one action. They are offered where the question has rules. */
  scopes: Offered[]
  closed: boolean
  answer: (choice: 'yes' | 'no' | Offered, reason?: string) => void
}

export function ApprovalCard<Offered extends RuleScope>({
  question,
  scopes,
  closed,
  answer,
}: ApprovalCardProps<Offered>) {
  const [reason = '', setReason] = useUnsaved<string>(`reason ${question.calls[0]} ${question.hash}`)
  const forGood = scopes.some((choice) => choice === 'always')
  const choose = (choice: 'yes' | 'no' | Offered) => answer(choice, choice === 'no' ? reason.trim() : undefined)
  const onKeyDown = (event: KeyboardEvent) => {
    if (matches(event, 'Mod+Enter') || (matches(event, 'Enter') && isTyping(event.target))) {
      event.preventDefault()
      choose(isTyping(event.target) ? 'no' : 'yes')
    }
  }
  const { rules } = question
  const footer = (
    <>
      {rules && (
        <dl className="approval-rules small" tabIndex={rules.length > 2 ? 0 : undefined}>
          <Fact label={t(forGood ? 'rules' : 'rulesHere', { count: rules.length })} values={rules} />
          {question.effects.post && !question.effects.post.batches && (
            <dd className="muted">{t('postRules', { count: rules.length })}</dd>
          )}
        </dl>
      )}
      <div className="approval-choices">
        <Button variant="primary" disabled={closed} onClick={() => choose('yes')}>
          {t('yes')}
          <span className="approval-allow key-hint" aria-hidden>
            <Keys chord="Mod+Enter" />
          </span>
        </Button>
        {rules &&
          scopes.map((choice) => (
            <Button key={choice} disabled={closed} onClick={() => choose(choice)}>
              {t(choice)}
            </Button>
          ))}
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
    </>
  )
  return (
    <DockedCard
      kind="approval"
      icon={ShieldQuestion}
      headline={headline(question)}
      footer={footer}
      onKeyDown={onKeyDown}
    >
      <ApprovalDetails question={question} />
    </DockedCard>
  )
}
