// The stored events of the conversations opened lately: read from the newest page backwards, and kept current by the stream.
import { create } from 'zustand'
import { api, data } from './client'
import type { Event } from './types'

export interface Log {
  /** Oldest first, without gaps. */
  events: Event[]
  loaded: boolean
  /** The cursor of the page before these events, if there is one. */
  earlier?: string
  loading?: boolean
  /** The latest change put events before the others. */
  prepended?: boolean
  error?: unknown
}

const keptLogs = 8
const emptyLog: Log = { events: [], loaded: false }
const useLogs = create<Record<string, Log>>(() => ({}))

export const getLog = (id: string) => useLogs.getState()[id] ?? emptyLog
export const useLog = <Part>(id: string, select: (log: Log) => Part) => useLogs((logs) => select(logs[id] ?? emptyLog))

export const seqOf = (event: Event | undefined) => event?.seq ?? 0

function merge(held: Event[], added: Event[]) {
  const known = new Set(held.map(seqOf))
  const fresh = added.filter((event) => !known.has(seqOf(event)))
  return fresh.length > 0 ? [...held, ...fresh].sort((a, b) => seqOf(a) - seqOf(b)) : held
}

function update(id: string, change: (log: Log) => Partial<Log>) {
  useLogs.setState((logs) => (logs[id] ? { [id]: { ...logs[id], ...change(logs[id]) } } : logs))
}

const readPage = (id: string, limit: number, cursor?: string) =>
  data(api.GET('/api/v1/conversations/{id}/events', { params: { path: { id }, query: { cursor, limit } } }))

/** Reads the newest page. If that does not reach back to what was held, the older events are let go. */
async function readLatest(id: string) {
  const newestHeld = getLog(id).loaded ? seqOf(getLog(id).events.at(-1)) : 0
  try {
    const { items, next_cursor } = await readPage(id, 150)
    const oldest = seqOf(items.at(-1))
    update(id, ({ events, earlier }) => {
      const joins = newestHeld > 0 && oldest <= newestHeld
      const kept = joins ? events : events.filter((event) => seqOf(event) >= oldest)
      return {
        events: merge(kept, items),
        earlier: joins ? earlier : next_cursor,
        loaded: true,
        prepended: false,
        error: undefined,
      }
    })
  } catch (error) {
    update(id, () => ({ error, loaded: false }))
  }
}

export function openLog(id: string) {
  const { [id]: log, ...others } = useLogs.getState()
  useLogs.setState({ ...Object.fromEntries(Object.entries(others).slice(1 - keptLogs)), [id]: log ?? emptyLog }, true)
  if (!log || (log.error && !log.loaded)) void readLatest(id)
}

export async function readEarlier(id: string, limit = 300) {
  const { earlier, loading } = getLog(id)
  if (!earlier || loading) return
  update(id, () => ({ loading: true, error: undefined }))
  try {
    const { items, next_cursor } = await readPage(id, limit, earlier)
    update(id, (log) => ({
      loading: false,
      ...(log.earlier === earlier && { events: merge(log.events, items), earlier: next_cursor, prepended: true }),
    }))
  } catch (error) {
    update(id, () => ({ loading: false, error }))
  }
}

export function appendToLogs(events: Event[]) {
  const stored = events.filter((event) => event.seq)
  for (const id of new Set(stored.map((event) => event.conversation ?? ''))) {
    update(id, (log) => ({
      events: merge(
        log.events,
        stored.filter((event) => event.conversation === id),
      ),
      prepended: false,
    }))
  }
}

/** After a reconnection, reads again the logs that failed, or after a gap all of them. */
export function catchUpLogs(gap: boolean) {
  for (const [id, log] of Object.entries(useLogs.getState())) if (gap || log.error) void readLatest(id)
}

/** Leaves out what has been rewound. */
export function withoutRewound(events: Event[]) {
  const kept: Event[] = []
  for (const event of events) {
    if (event.type !== 'rewound') kept.push(event)
    else while (kept.length > 0 && seqOf(kept.at(-1)) >= event.data.to) kept.pop()
  }
  return kept
}
