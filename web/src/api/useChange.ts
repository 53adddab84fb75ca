import { useMutation } from '@tanstack/react-query'
import { refresh } from './queries'

/** Waits for a change, and then until the topics that it touches have been read again. */
export async function applyChange(call: Promise<unknown>, ...topics: string[]) {
  await call
  await Promise.all(topics.map((topic) => refresh(topic)))
}

/** A change as a mutation. A failure shows as a toast, unless the caller shows it `inline`. */
export const useChange = <Input = void>(
  change: (input: Input) => Promise<unknown>,
  topics: string[],
  { inline = false } = {},
) => useMutation({ mutationFn: (input: Input) => applyChange(change(input), ...topics), meta: { inline } })
