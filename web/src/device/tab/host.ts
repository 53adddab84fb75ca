// Answers the turns that Ambit gives this tab. It is loaded with the first of them.
import { api, data } from '../../api/client'
import { hasCode } from '../../api/error'
import type { Schemas } from '../../api/types'
import { canRunModels, hasGPU } from './abilities'
import { Engine, type Report } from './engine'

type Turn = Schemas['BrowserTurn']

const longestError = 1000

/** Sends a turn's reports in order. What comes while one is on its way gathers into the next. */
class Reporter {
  #waiting?: Report
  #sending = false

  constructor(
    private readonly id: string,
    private readonly onLost: () => void,
  ) {}

  readonly tell = (news: Report) => {
    const chunks = [...(this.#waiting?.chunks ?? []), ...(news.chunks ?? [])]
    this.#waiting = { ...this.#waiting, ...news, chunks }
    if (!this.#sending) void this.#send()
  }

  async #send() {
    this.#sending = true
    try {
      for (let body; (body = this.#waiting);) {
        this.#waiting = undefined
        await api.POST('/api/v1/device/turns/{id}/reports', { params: { path: { id: this.id } }, body })
      }
      this.#sending = false
    } catch (error) {
      // Nothing more is sent, since a reply must not go on with a hole in it.
      if (!hasCode(error, 'not_found')) this.onLost()
    }
  }
}

export class Host {
  #turn?: { stop: AbortController; reporter: Reporter }
  #loaded?: { model: string; engine: Engine; ready: Report }
  #gpuFailed = false

  constructor(private readonly leave: () => void) {}

  /** Stops the turn under way, and starts the one given. */
  take(turn?: Turn) {
    this.#turn?.stop.abort()
    this.#turn = undefined
    if (!turn) return
    const [stop, reporter] = [new AbortController(), new Reporter(turn.id, this.leave)]
    this.#turn = { stop, reporter }
    this.#answer(turn, stop.signal, reporter.tell).catch((error: unknown) => {
      const reason = (error instanceof Error && error.message) || String(error)
      if (!stop.signal.aborted) reporter.tell({ error: reason.slice(0, longestError) })
    })
  }

  showLife() {
    this.#turn?.reporter.tell({})
  }

  close() {
    this.take()
    this.#loaded?.engine.close()
  }

  async #answer(turn: Turn, signal: AbortSignal, tell: (news: Report) => void) {
    if (this.#loaded?.model !== JSON.stringify(turn.model) || this.#loaded.engine.dead) {
      this.#gpuFailed ||= Boolean(this.#loaded?.engine.dead && this.#loaded.ready.gpu)
      this.#loaded?.engine.close()
      this.#loaded = undefined
      this.#loaded = await this.#load(turn, signal, tell)
    }
    const { engine, ready } = this.#loaded
    tell(ready)
    await engine.run({ answer: turn.request }, signal, tell)
    tell({ done: true })
  }

  async #load({ id, model }: Turn, signal: AbortSignal, tell: (news: Report) => void) {
    if (!canRunModels()) throw new Error('it lacks 64-bit WebAssembly, which current Chrome, Edge and Firefox have')
    let told = 0
    // Getting the file is the first half, and reading it the second.
    const progress = (half: 0 | 1, percent: number) => {
      const loading = Math.max(Math.floor(half * 50 + percent / 2), 1)
      if (loading > told) tell({ loading: (told = loading) })
    }
    progress(0, 0)
    const file = await fetchModel(id, signal, (bytes) => progress(0, (bytes / model.size) * 100))
    if (file.size !== model.size) throw new Error('its file has changed')
    const attempt = async (gpu: boolean) => {
      const engine = new Engine()
      let ready: Report = {}
      await engine.run({ load: file, window: model.context_window, gpu }, signal, (news) => {
        if (news.threads) ready = news
        else if (news.loading) progress(1, news.loading)
      })
      return { model: JSON.stringify(model), engine, ready }
    }
    if (this.#gpuFailed || !(await hasGPU())) return attempt(false)
    return attempt(true).catch(() => attempt(false))
  }
}

async function fetchModel(id: string, signal: AbortSignal, onProgress: (bytes: number) => void) {
  const params = { path: { id } }
  const body = await data(api.GET('/api/v1/device/turns/{id}/model', { params, parseAs: 'stream', signal }))
  let bytes = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, next) {
      onProgress((bytes += piece.length))
      next.enqueue(piece)
    },
  })
  return new Response(body?.pipeThrough(counter)).blob()
}
