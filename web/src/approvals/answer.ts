import { useMutation } from '@tanstack/react-query'
import type { Question } from '../api/types'
import { focusComposer } from '../composer/drafts'
import { sendAnswer, type Choice } from '../composer/send'
import { useElapsed } from '../ui/useElapsed'

/** A click that was meant for whatever stood here before must not land on a new question. */
export const armingDelay = 400

/** Answers a question once. It is `closed` just after it appears, and once an answer is on its way. */
export function useAnswer(conversation: string, question: Question) {
  const armed = useElapsed(armingDelay)
  const mutation = useMutation({
    mutationFn: ({ choice, reason }: { choice: Choice; reason?: string }) =>
      sendAnswer(conversation, question, choice, reason),
  })
  const closed = !armed || mutation.isPending || mutation.isSuccess
  const answer = (choice: Choice, reason?: string) => {
    if (closed) return
    mutation.mutate({ choice, reason })
    focusComposer()
  }
  return { closed, answer }
}
