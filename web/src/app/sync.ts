// Applies the event stream to the live state, the logs and the query cache.
import { idle, noReply, setNotices, useLive, type Activities, type Activity } from '../api/live'
import { appendToLogs, catchUpLogs } from '../api/logs'
import { queryClient } from '../api/queries'
import { Stream, type Listener } from '../api/stream'
import type { Event, Schemas } from '../api/types'
import { offerTab } from '../device/tab/offer'

/** However fast a model writes, the page is redrawn no more often than this. */
const paintInterval = 50
const keptOutput = 64_000
const refreshDelay = 60
const everything = [
  'conversations',
  'providers',
  'device',
  'prices',
  'settings',
  'state',
  'workspaces',
  'workspace',
  'rules',
  'usage',
  'extensions',
  'memory',
  'servers',
  'connections',
  'goals',
  'automations',
]

/** The first parts of the query keys that an event makes stale. */
function staleAfter(event: Event): string[] {
  switch (event.type) {
    case 'changed': {
      const { topic } = event.data
      const also = {
        vault: ['state', 'servers'],
        providers: ['state'],
        prices: ['usage'],
        workspaces: ['workspace', 'extensions', 'servers'],
      }
      return topic === 'live' ? everything : [topic, ...(also[topic as keyof typeof also] ?? [])]
    }
    case 'user_message':
      return ['conversations']
    case 'reply':
    case 'retry':
    case 'compacted':
      return ['usage']
    case 'delegated':
      return event.data.reply ? ['usage'] : []
    case 'hooked':
      return event.data.changes ? ['workspace'] : []
    case 'tool_finished':
      if (event.data.tool === 'memory') return ['memory']
      return event.data.result.changes || event.data.tool === 'git_commit' ? ['workspace'] : []
    case 'run_finished':
      return ['conversations', 'workspace', 'extensions', 'memory']
    case 'restored':
      return ['workspace', 'goals']
    case 'configured':
      return ['workspaces', 'rules', 'providers', 'state', 'connections']
    default:
      return []
  }
}

/** What a model on this device says while a run waits for it. Each gives way to the next, and the last to the reply. */
const isStage = (notice: Schemas['Notice']) => notice.text_msg?.code?.startsWith('loading.')

function advance(activity: Activity, event: Event): Activity {
  switch (event.type) {
    case 'status':
      return { ...activity, status: event.data }
    case 'notice':
      return isStage(event.data) ? { ...activity, stage: event.data.text_msg } : activity
    case 'delta': {
      const { kind, text } = event.data
      if (kind === 'call') return { ...activity, calling: text }
      return kind === 'notice' ? activity : { ...activity, stage: undefined, [kind]: activity[kind] + text }
    }
    case 'output': {
      const { call, text } = event.data
      return {
        ...activity,
        output: { ...activity.output, [call]: ((activity.output[call] ?? '') + text).slice(-keptOutput) },
      }
    }
    case 'tool_finished': {
      const { [event.data.call]: _finished, ...output } = activity.output
      return { ...activity, output }
    }
    case 'reply':
    case 'retry':
      return { ...activity, ...noReply }
    case 'run_finished':
      return { ...idle, status: activity.status }
    default:
      return activity
  }
}

/** Notices stay until they are dismissed. */
function updateNotices(id: string, event: Event) {
  if (event.type !== 'notice' || isStage(event.data)) return
  const added = event.data.text_msg ?? { text: event.data.text }
  setNotices(id, (notices) => [...notices.filter(({ text }) => text !== added.text), added].slice(-3))
}

class Sync implements Listener {
  #activities: Activities = {}
  /** False while a snapshot is arriving. The page keeps the old state until the new one is whole. */
  #whole = false
  #paintTimer?: number
  readonly #stale = new Set<string>()

  opened(gap: boolean) {
    this.#activities = {}
    this.#whole = false
    catchUpLogs(gap)
  }

  lost() {
    this.#whole = false
    useLive.setState({ connection: 'lost' })
  }

  received(events: Event[]) {
    for (const event of events) this.#apply(event)
    appendToLogs(events)
    if (events.some(({ type }) => type !== 'delta' && type !== 'output')) this.#paint()
    else this.#paintTimer ??= window.setTimeout(() => this.#paint(), paintInterval)
  }

  #apply(event: Event) {
    const id = event.conversation
    if (id) this.#activities[id] = advance(this.#activities[id] ?? idle, event)
    if (id) updateNotices(id, event)
    if (event.type === 'changed' && event.data.topic === 'live') this.#whole = true
    // A call for a host may have gone out before this tab was listening.
    if (event.type === 'changed' && ['host', 'live'].includes(event.data.topic)) void offerTab()
    for (const topic of staleAfter(event)) this.#refreshSoon(topic)
  }

  #paint() {
    clearTimeout(this.#paintTimer)
    this.#paintTimer = undefined
    if (this.#whole) useLive.setState({ activities: { ...this.#activities }, connection: 'live' })
  }

  #refreshSoon(topic: string) {
    if (this.#stale.has(topic)) return
    this.#stale.add(topic)
    setTimeout(async () => {
      this.#stale.delete(topic)
      const queryKey = [topic]
      // A first read that is still under way may predate the change, and would not be made again. So let it end first.
      const firstReads = queryClient
        .getQueryCache()
        .findAll({ queryKey, fetchStatus: 'fetching' })
        .filter((query) => query.state.data === undefined)
      await Promise.allSettled(firstReads.map((query) => query.promise))
      await queryClient.invalidateQueries({ queryKey })
    }, refreshDelay)
  }
}

/** Follows the server from a sequence number on, until the returned function is called. */
export function startSync(after: number) {
  const stream = new Stream(after, new Sync())
  const takeIfShown = () => !document.hidden && stream.take()
  stream.take()
  document.addEventListener('visibilitychange', takeIfShown)
  return () => {
    document.removeEventListener('visibilitychange', takeIfShown)
    stream.close()
  }
}
