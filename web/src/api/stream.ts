// The app's one event stream. A browser allows six connections to a host, so tabs share it: the tab that was
// opened or shown last holds it, under a lock, and passes everything on to the others.
import { createParser } from 'eventsource-parser'
import { api, data } from './client'
import type { Event } from './types'

export interface Listener {
  /** A connection has begun, and a snapshot will follow. With `gap`, stored events may have been missed. */
  opened(gap: boolean): void
  received(events: Event[]): void
  lost(): void
}

/** Connections are numbered by time, so that late word from an earlier one can be ignored. */
type Message = { connection: number } & (
  { kind: 'opened'; after: number } | { kind: 'events'; events: Event[] } | { kind: 'lost' }
)

const name = 'ambit.events'
/** The server sends a comment every 20 seconds, so a longer silence is a dead tunnel. */
const silenceLimit = 50_000
/** The time between reads, in which a fast reply's many small pieces gather into one. */
const batchInterval = 15

const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds))

export class Stream {
  #connection = 0
  #turn = new AbortController()
  /** This tab's own connection, and the way to drop it. */
  #own?: { connection: number; drop: () => void }
  readonly #channel = new BroadcastChannel(name)

  constructor(
    private after: number,
    private readonly listener: Listener,
  ) {
    this.#channel.addEventListener('message', (message: MessageEvent<Message>) => this.#handle(message.data))
  }

  /** Connects now, taking the stream from whichever tab has it. */
  take() {
    void this.#hold(true)
  }

  close() {
    this.#turn.abort()
    this.#channel.close()
  }

  async #hold(steal: boolean) {
    this.#turn.abort()
    const turn = (this.#turn = new AbortController())
    // Plain HTTP beyond loopback has no locks. There each tab keeps its own stream.
    if (!isSecureContext) return this.#keepReading(turn.signal)
    // A browser can take seconds over its first lock, and a stolen one is sure to come.
    const reading = steal && this.#keepReading(turn.signal)
    try {
      await navigator.locks.request(
        name,
        steal ? { steal } : { signal: turn.signal },
        () => reading || this.#keepReading(turn.signal),
      )
    } catch {
      // Another tab took it: wait in line, in case that one closes.
      if (!turn.signal.aborted) void this.#hold(false)
    }
  }

  async #keepReading(signal: AbortSignal) {
    for (let failures = 0; !signal.aborted; failures++) {
      const connection = Math.max(Date.now(), this.#connection + 1)
      const started = performance.now()
      await this.#read(connection, signal).catch(() => {})
      if (signal.aborted) return
      if (performance.now() - started > 2000) failures = 0
      // A reader that fell behind is dropped and gets straight back in, which is not worth a word.
      if (failures > 0) this.#publish({ kind: 'lost', connection })
      await pause(Math.min(100 * 2 ** failures, 2000))
    }
  }

  async #read(connection: number, turn: AbortSignal) {
    const silent = new AbortController()
    this.#own = { connection, drop: () => silent.abort() }
    const watch = () => setTimeout(() => silent.abort(), silenceLimit)
    let watchdog = watch()
    try {
      const { after } = this
      const signal = AbortSignal.any([turn, silent.signal])
      const body = await data(api.GET('/api/v1/events', { params: { query: { after } }, parseAs: 'stream', signal }))
      const reader = body?.getReader()
      const decoder = new TextDecoder()
      const events: Event[] = []
      const parser = createParser({ onEvent: (message) => events.push(JSON.parse(message.data) as Event) })
      this.#publish({ kind: 'opened', connection, after })
      for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
        clearTimeout(watchdog)
        watchdog = watch()
        parser.feed(decoder.decode(chunk.value, { stream: true }))
        if (events.length > 0) this.#publish({ kind: 'events', connection, events: events.splice(0) })
        // A hidden tab's timers are slow, and it may have an approval to announce.
        if (!document.hidden) await pause(batchInterval)
      }
    } finally {
      clearTimeout(watchdog)
      silent.abort()
    }
  }

  #publish(message: Message) {
    if (isSecureContext) this.#channel.postMessage(message)
    this.#handle(message)
  }

  #handle(message: Message) {
    if (message.connection < this.#connection) return
    if (message.kind === 'lost') return this.listener.lost()
    if (message.kind === 'opened') {
      this.#connection = message.connection
      // Nobody heeds an older connection. If the lock stays with this tab, it makes a newer one.
      if (this.#own && this.#own.connection < message.connection) this.#own.drop()
      this.listener.opened(message.after > this.after)
      this.after = Math.max(this.after, message.after)
    } else if (message.connection === this.#connection) {
      for (const { seq = 0 } of message.events) this.after = Math.max(this.after, seq)
      this.listener.received(message.events)
    }
  }
}
