import { MessageCircleQuestion } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import type { Question } from '../api/types'
import { useEnter } from '../composer/useEnter'
import { Button } from '../ui/Button'
import { TextArea } from '../ui/Field'
import { isTyping, Keys, matches } from '../ui/keys'
import { useUnsaved } from '../ui/useUnsaved'
import { useAnswer } from './answer'
import { DockedCard } from './DockedCard'
import { t } from './strings'

/** A question of the model's. It has a field of its own, so that no message meant for the run becomes the answer. */
export function QuestionCard({ conversation, question }: { conversation: string; question: Question }) {
  const { closed, answer } = useAnswer(conversation, question)
  const { prompt, choices = [] } = question
  const [text = '', setText] = useUnsaved<string>(`answer ${conversation} ${question.calls[0]} ${question.hash}`)
  const enter = useEnter()
  const onKeyDown = (event: KeyboardEvent) => {
    const chosen = choices.find((_, index) => matches(event, String(index + 1)))
    if (chosen === undefined || isTyping(event.target)) return
    event.preventDefault()
    answer('yes', chosen)
  }
  const send = () => text.trim() && answer('yes', text.trim())
  const footer = (
    <div className="own-answer row">
      <TextArea
        hideLabel
        rows={1}
        maxLength={10_000}
        label={t('ownAnswer')}
        placeholder={t('ownAnswer')}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onCompositionEnd={enter.onCompositionEnd}
        onKeyDown={(event) => {
          if (!enter.classify(event) || event.shiftKey) return
          event.preventDefault()
          send()
        }}
      />
      <Button variant="primary" disabled={closed || !text.trim()} onClick={send}>
        {t('sendAnswer')}
      </Button>
      <Button disabled={closed} onClick={() => answer('no')}>
        {t('skip')}
      </Button>
    </div>
  )
  return (
    <DockedCard kind="question" icon={MessageCircleQuestion} headline={t('asks')} footer={footer} onKeyDown={onKeyDown}>
      <p className="prompt as-written">{prompt}</p>
      <div className="answers">
        {choices.map((choice, index) => (
          <Button key={index} disabled={closed} onClick={() => answer('yes', choice)}>
            <span className="key-hint" aria-hidden>
              <Keys chord={String(index + 1)} />
            </span>
            {choice}
          </Button>
        ))}
      </div>
    </DockedCard>
  )
}
