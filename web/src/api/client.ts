import createClient from 'openapi-fetch'
import { apiError, ApiError } from './error'
import type { paths } from './schema'
import { setToken, useToken } from './token'
import type { Schemas } from './types'

async function send(request: Request) {
  const { token } = useToken.getState()
  if (token) request.headers.set('Authorization', `Bearer ${token}`)
  const response = await fetch(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : new ApiError('offline', 'Ambit is not answering.')
  })
  if (response.ok) return response
  // A proxy in between answers in its own form.
  const refusal = (await response.json().catch(() => ({}))) as Partial<Schemas['Error']>
  if (refusal.code === 'unauthorized' && token === useToken.getState().token) setToken(null)
  if (!refusal.code) throw new ApiError('offline', response.statusText, response.status)
  throw apiError(refusal as Schemas['Error'], response.status)
}

/** The typed client. Every failure is thrown as an ApiError. */
export const api = createClient<paths>({ baseUrl: location.origin, fetch: send })

/** The body of a call's response: `data(api.GET('/api/v1/state'))`. */
export const data = async <Body>(call: Promise<{ data?: Body }>) => (await call).data as Body

export interface Page<Item> {
  items: Item[]
  next_cursor?: string
}

/** Reads a list to its end: `all((query) => api.GET('/api/v1/rules', { params: { query } }))`. */
export async function all<Item>(read: (paging: { cursor?: string; limit: number }) => Promise<{ data?: Page<Item> }>) {
  const items: Item[] = []
  let cursor: string | undefined
  do {
    const page = await data(read({ cursor, limit: 1000 }))
    items.push(...page.items)
    cursor = page.next_cursor
  } while (cursor)
  return items
}

/** The options with which useInfiniteQuery follows a list's cursors. */
export const paged = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next_cursor?: string }) => page.next_cursor,
}

/** The parameters of a route under one conversation. */
export const inConversation = (id: string) => ({ params: { path: { id } } })

/** Hands the user a file, which a call with `parseAs: 'blob'` gives. */
export function download(content: Blob, name: string) {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(content), download: name })
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000)
}
