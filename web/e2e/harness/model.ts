import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

export interface Reply {
  reasoning?: string
  text?: string
  /** Tool calls, each a name and its arguments. */
  calls?: [string, object][]
  /** Refuses the request with this status, and the text as the reason. */
  status?: number
}

export interface ModelRequest {
  model: string
  messages: { role: string; content: unknown }[]
  tools?: { function: { name: string } }[]
}

/** A reply that the test writes piece by piece. */
export interface OpenReply {
  think(text: string): Promise<void>
  write(text: string): Promise<void>
  end(rest?: Reply): Promise<void>
  /** Ends the stream before the reply is finished. */
  breakOff(): Promise<void>
}

const chunk = (delta: object, finish_reason: string | null = null, extra = {}) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }], ...extra })}\n\n`

/** A scripted model that speaks the Chat Completions protocol over real HTTP. */
export class FakeModel {
  readonly requests: ModelRequest[] = []
  /** Every path asked for, which also shows whether anything else came by. */
  readonly paths: string[] = []
  models = ['swift-1', 'swift-1-mini']
  /** When set, a request without this key is refused. */
  key?: string
  /** The script of a goal's reviewer. Once it has run out, that has no objection. */
  readonly reviews: Reply[] = []
  /** Scripts for single models, for requests that arrive in any order. */
  byModel: Record<string, Reply[]> = {}
  url = ''
  #calls = 0
  readonly #script: ((response: ServerResponse) => void)[] = []
  readonly #server = createServer((request, response) => void this.#serve(request, response))

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`
  }

  stop() {
    this.#server.closeAllConnections()
    this.#server.close()
  }

  /** Adds replies to the script, one for each request. */
  reply(...replies: (Reply | string)[]) {
    for (const reply of replies)
      this.#script.push((response) => this.#finish(response, typeof reply === 'string' ? { text: reply } : reply))
  }

  /** Adds a reply that stays open until the test ends it. */
  open(): OpenReply {
    const asked = new Promise<ServerResponse>((resolve) => this.#script.push(resolve))
    return {
      think: async (reasoning_content) => void (await asked).write(chunk({ reasoning_content })),
      write: async (content) => void (await asked).write(chunk({ content })),
      end: async (rest = {}) => this.#finish(await asked, rest),
      breakOff: async () => void (await asked).end(),
    }
  }

  /** All that the latest request told the model, for toContain. */
  get heard() {
    return JSON.stringify(this.requests.at(-1)?.messages ?? [])
  }

  async #serve(request: IncomingMessage, response: ServerResponse) {
    this.paths.push(request.url ?? '')
    if (this.key && request.headers.authorization !== `Bearer ${this.key}`)
      return this.#finish(response, { status: 401, text: 'Bad key.' })
    if (request.url?.startsWith('/v1/models')) {
      response.setHeader('Content-Type', 'application/json')
      return response.end(JSON.stringify({ data: this.models.map((id) => ({ id, context_length: 200_000 })) }))
    }
    if (request.url !== '/v1/chat/completions') return this.#finish(response, { status: 404, text: 'No such path.' })
    const asked = (await json(request)) as ModelRequest
    response.setHeader('Content-Type', 'text/event-stream')
    if (asked.tools?.some((tool) => tool.function.name === 'raise_objection'))
      return this.#finish(response, this.reviews.shift() ?? { text: 'No objection.' })
    this.requests.push(asked)
    const own = this.byModel[asked.model]?.shift()
    if (own) return this.#finish(response, own)
    const next = this.#script.shift()
    return next ? next(response) : this.#finish(response, { status: 400, text: 'The script has no more replies.' })
  }

  #finish(response: ServerResponse, { reasoning, text, calls = [], status }: Reply) {
    if (status) {
      response
        .writeHead(status, { 'Content-Type': 'application/json' })
        .end(JSON.stringify({ error: { message: text } }))
      return
    }
    if (reasoning) response.write(chunk({ reasoning_content: reasoning }))
    if (text) response.write(chunk({ content: text }))
    calls.forEach(([name, input], index) => {
      const call = {
        index,
        id: `call_${++this.#calls}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      }
      response.write(chunk({ tool_calls: [call] }))
    })
    const usage = { prompt_tokens: Math.ceil(this.heard.length / 4), completion_tokens: 40 }
    response.end(`${chunk({}, calls.length > 0 ? 'tool_calls' : 'stop', { usage })}data: [DONE]\n\n`)
  }
}
