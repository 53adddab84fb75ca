// Finds the files that a conversation's answers name.
import { useQuery } from '@tanstack/react-query'
import { createContext, use } from 'react'
import { api, data, inConversation } from '../api/client'
import type { Schemas } from '../api/types'

/** The conversation whose answers are being drawn. Its workspace is empty if the page has no side panel. */
export const AnswersOf = createContext({ conversation: '', workspace: '', scratch: false })

const maxNames = 200
const batches = new Map<string, { names: string[]; answer: Promise<Schemas['NamedFiles']> }>()

/** The names that are asked for at one time share a request. */
async function lookUp(conversation: string, name: string) {
  let batch = batches.get(conversation)
  if (!batch || batch.names.length === maxNames) {
    const names: string[] = []
    const answer = new Promise((resolve) => setTimeout(resolve)).then(() => {
      batches.delete(conversation)
      const request = { ...inConversation(conversation), body: { names } }
      return data(api.POST('/api/v1/conversations/{id}/files/lookup', request))
    })
    batch = { names, answer }
    batches.set(conversation, batch)
  }
  batch.names.push(name)
  return (await batch.answer).files.find((file) => file.name === name) ?? null
}

/** The file that a name means, null if there is none to show, and undefined until that is known. */
export function useNamedFile(name: string) {
  const { conversation, workspace } = use(AnswersOf)
  const { data: file, isError } = useQuery({
    queryKey: ['workspace', workspace, 'named', conversation, name],
    queryFn: () => lookUp(conversation, name),
    enabled: conversation !== '',
    refetchOnMount: 'always',
    refetchOnWindowFocus: 'always',
  })
  return conversation === '' || (isError && !file) ? null : file
}
