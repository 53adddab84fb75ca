import * as acp from '@agentclientprotocol/sdk'
import { once } from 'node:events'
import { Readable, Writable } from 'node:stream'
import type { Ambit } from '../harness/ambit'

type Kind = acp.SessionUpdate['sessionUpdate']

/** An editor: the protocol's own SDK, as the client of `ambit acp`. */
export class Editor {
  readonly updates: acp.SessionUpdate[] = []
  readonly asked: acp.RequestPermissionRequest[] = []
  /** The options that the user picks, in order. Past them, a request stays unanswered. */
  readonly picks: string[] = []
  readonly agent: acp.ClientContext
  sessionId = ''
  readonly #process

  constructor(ambit: Ambit) {
    this.#process = ambit.spawn('acp')
    const { stdin, stdout } = this.#process
    this.agent = acp
      .client({ name: 'tests' })
      .onNotification('session/update', ({ params }) => {
        if (params.sessionId === this.sessionId) this.updates.push(params.update)
      })
      .onRequest('session/request_permission', ({ params }) => {
        this.asked.push(params)
        const optionId = this.picks.shift()
        return optionId ? { outcome: { outcome: 'selected', optionId } } : new Promise<never>(() => {})
      })
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>)).agent
  }

  async open(cwd: string, mcpServers: acp.McpServer[] = []) {
    const session = await this.agent.request('session/new', { cwd, mcpServers })
    this.sessionId = session.sessionId
    return session
  }

  async say(text: string, ...rest: acp.ContentBlock[]) {
    const prompt: acp.ContentBlock[] = [{ type: 'text', text }, ...rest]
    return (await this.agent.request('session/prompt', { sessionId: this.sessionId, prompt })).stopReason
  }

  setMode(modeId: string) {
    return this.agent.request('session/set_mode', { sessionId: this.sessionId, modeId })
  }

  cancel() {
    return this.agent.notify('session/cancel', { sessionId: this.sessionId })
  }

  all<K extends Kind>(kind: K) {
    return this.updates.filter(
      (update): update is acp.SessionUpdate & { sessionUpdate: K } => update.sessionUpdate === kind,
    )
  }

  text(kind: 'agent_message_chunk' | 'agent_thought_chunk' | 'user_message_chunk' = 'agent_message_chunk') {
    return this.all(kind)
      .map(({ content }) => (content.type === 'text' ? content.text : ''))
      .join('')
  }

  /** The tool calls as they stand after their updates. */
  get calls() {
    const changes = this.all('tool_call_update')
    return this.all('tool_call').map(
      (call) =>
        Object.assign({}, call, ...changes.filter((change) => change.toolCallId === call.toolCallId)) as acp.ToolCall,
    )
  }

  /** Closes the pipe, as an editor does, and returns the exit status. */
  async quit() {
    if (this.#process.exitCode === null) {
      this.#process.stdin.end()
      await once(this.#process, 'exit')
    }
    return this.#process.exitCode
  }
}
