import { useMutation } from '@tanstack/react-query'
import { api, inConversation } from '../api/client'
import type { Question, Schemas } from '../api/types'
import { focusComposer } from '../composer/drafts'
import { useElapsed } from '../ui/useElapsed'

type Choice = Schemas['Answer']['choice']

/** A click that was meant for whatever stood here before must not land on a new question. */
export const armingDelay = 400

const sendAnswer = (conversation: string, { calls, hash }: Question, choice: Choice, reason?: string) =>
  api.POST('/api/v1/conversations/{id}/answers', {
    ...inConversation(conversation),
    body: { call: calls[0] ?? '', hash, choice, reason },
  })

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
