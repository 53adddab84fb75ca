import { MessageCircleQuestion } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import type { Question } from '../api/types'
import { Button } from '../ui/Button'
import { Keys, matches } from '../ui/keys'
import { useAnswer } from './answer'
import { DockedCard } from './DockedCard'
import { t } from './strings'

/** A question of the model's. The composer takes an answer in the user's own words. */
export function QuestionCard({ conversation, question }: { conversation: string; question: Question }) {
  const { closed, answer } = useAnswer(conversation, question)
  const { prompt, choices = [] } = question
  const onKeyDown = (event: KeyboardEvent) => {
    const chosen = choices.find((_, index) => matches(event, String(index + 1)))
    if (chosen === undefined) return
    event.preventDefault()
    answer('yes', chosen)
  }
  const footer = (
    <div className="row">
      <span className="grow muted small">{t(choices.length > 0 ? 'orOwnWords' : 'ownWords')}</span>
      <Button small disabled={closed} onClick={() => answer('no')}>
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
