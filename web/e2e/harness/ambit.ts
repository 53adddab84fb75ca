import { expect, type Page } from '@playwright/test'
import { spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import createClient from 'openapi-fetch'
import type { paths } from '../../src/api/schema'
import type { Approval, Schemas } from '../../src/api/types'
import { lengthen } from './history'
import type { FakeModel } from './model'

const token = 'a-fixed-token-for-the-browser-tests'

async function strictFetch(request: Request) {
  const response = await fetch(request)
  if (!response.ok) throw new Error(`${request.method} ${request.url}: ${await response.text()}`)
  return response
}

/** The line with which a server says that it is ready. */
export function firstLine(server: ChildProcessWithoutNullStreams) {
  let errors = ''
  server.stderr.on('data', (text: Buffer) => (errors += text.toString()))
  return new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).once('line', resolve)
    server.once('error', reject)
    server.once('close', () => reject(new Error(`${server.spawnargs.join(' ')} ended: ${errors}`)))
  })
}

/** The built binary, serving from a scratch home with a cleared environment. */
export class Ambit {
  origin = ''
  /** The API as a script sees it. A refusal throws. */
  api = createClient<paths>()
  readonly env: Record<string, string>
  #server?: ChildProcess

  constructor(
    readonly home: string,
    readonly model: FakeModel,
    env: Record<string, string>,
  ) {
    this.env = {
      PATH: process.env.PATH ?? '',
      LANG: 'C.UTF-8',
      HOME: home,
      AMBIT_HOME: join(home, '.ambit'),
      AMBIT_TOKEN: token,
      AMBIT_DISCOVER: '',
      ...env,
    }
  }

  get pid() {
    return this.#server?.pid
  }

  /** Starts another process of the binary on the same data. */
  spawn(...args: string[]) {
    return spawn(process.env.AMBIT_BIN ?? '', args, { env: this.env, cwd: this.home })
  }

  /** Starts the server; after a stop, at the same address. A launcher is a command that executes it. */
  async start(launcher: string[] = []) {
    const address = this.origin ? new URL(this.origin).host : '127.0.0.1:0'
    const [program = '', ...args] = [
      ...launcher,
      process.env.AMBIT_BIN ?? '',
      'serve',
      '--no-open',
      '--listen',
      address,
    ]
    const server = spawn(program, args, { env: this.env, cwd: this.home })
    this.#server = server
    this.origin = new URL(await firstLine(server)).origin
    this.api = createClient<paths>({
      baseUrl: this.origin,
      fetch: strictFetch,
      headers: { Authorization: `Bearer ${token}` },
    })
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const server = this.#server
    if (server?.kill(signal)) await once(server, 'exit')
  }

  async link() {
    return (await this.api.POST('/api/v1/session/links')).data?.url ?? ''
  }

  /** Opens an address of the app, signed in by a fresh link. */
  async open(page: Page, path = '/') {
    await page.goto(this.origin + path + new URL(await this.link()).hash)
    await expect(page.getByRole('main')).toBeVisible()
  }

  /** Does what the first run does: saves the fake model as the default provider, and trusts a folder. */
  async setUp(workspace?: string, approval: Approval = 'ask') {
    await this.api.PUT('/api/v1/providers/{name}', {
      params: { path: { name: 'local' } },
      body: { protocol: 'chat', base_url: this.model.url, model: this.model.models[0], context_window: 200_000 },
    })
    await this.api.PATCH('/api/v1/settings', { body: { default_provider: 'local' } })
    if (workspace)
      await this.api.PUT('/api/v1/workspaces/trust', { params: { query: { workspace } }, body: { approval } })
  }

  /** Starts a conversation with a message and returns its id. */
  async converse(text: string, rest: Schemas['NewConversation'] = {}) {
    return (await this.api.POST('/api/v1/conversations', { body: { message: { text }, ...rest } })).data?.id ?? ''
  }

  async say(id: string, text: string) {
    await this.api.POST('/api/v1/conversations/{id}/messages', { params: { path: { id } }, body: { text } })
  }

  /** Imports a conversation of many messages, modelled on a real exchange, and returns its id. */
  async longConversation(messages: number) {
    this.model.reply('ANSWER')
    const sample = await this.converse('QUESTION')
    await this.until(sample)
    const { data = '' } = await this.api.GET('/api/v1/export', { parseAs: 'text' })
    const id = sample.slice(0, -4) + 'long'
    const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/x-ndjson' }
    const body = lengthen(data, id, messages)
    await strictFetch(new Request(`${this.origin}/api/v1/import`, { method: 'POST', headers, body }))
    return id
  }

  /** Waits until a conversation is in a state. */
  async until(id: string, state: Schemas['Status']['state'] = 'idle') {
    const read = async () =>
      (await this.api.GET('/api/v1/conversations/{id}', { params: { path: { id } } })).data?.status.state
    await expect.poll(read, { intervals: [20, 50, 100] }).toBe(state)
  }
}
