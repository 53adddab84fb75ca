// A stand-in for Hugging Face, with one repository.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { test as base } from '../harness'

export const repository = 'example/tiny-GGUF'

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer)
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)])

/** A well-formed file of 2 MB, whose one tensor makes no model. */
export function gguf() {
  const values = 500_000
  const header = Buffer.concat(
    [
      [Buffer.from('GGUF'), u32(3), u64(1), u64(1)],
      [text('general.architecture'), u32(8), text('llama')],
      [text('token_embd.weight'), u32(1), u64(values), u32(0), u64(0)],
    ].flat(),
  )
  return Buffer.concat([header, Buffer.alloc(-header.length & 31), Buffer.alloc(values * 4, 1)])
}

export class FakeHub {
  url = ''
  /** What to do wrong with the file: stop sending at its half, or change a byte. */
  fault?: 'stall' | 'corrupt'
  /** Where each download began. */
  readonly starts: number[] = []
  readonly #file = gguf()
  readonly server = createServer((request, response) => this.#answer(request, response))

  #answer({ url = '', method, headers }: IncomingMessage, response: ServerResponse) {
    if (!url.includes(repository)) return response.writeHead(404, { 'X-Error-Code': 'RepoNotFound' }).end()
    if (url.startsWith('/api/')) return response.end(JSON.stringify([{ type: 'file', path: 'tiny.gguf' }]))
    const size = this.#file.length
    const start = Number(/\d+/.exec(headers.range ?? '')?.[0] ?? 0)
    response.writeHead(headers.range ? 206 : 200, {
      'X-Repo-Commit': 'c'.repeat(40),
      'X-Linked-Etag': `"${createHash('sha256').update(this.#file).digest('hex')}"`,
      'X-Linked-Size': size,
      'Content-Length': size - start,
      ...(headers.range && { 'Content-Range': `bytes ${start}-${size - 1}/${size}` }),
    })
    if (method === 'HEAD') return response.end()
    this.starts.push(start)
    const rest = Buffer.from(this.#file.subarray(start))
    if (this.fault === 'stall') return response.write(rest.subarray(0, rest.length / 2))
    return response.end(this.fault === 'corrupt' ? rest.fill(0, rest.length - 1) : rest)
  }
}

/** Ambit has this hub, and no llama-server until a test puts one in its home. */
export const test = base.extend<{ hub: FakeHub }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  hub: async ({}, provide) => {
    const hub = new FakeHub()
    await once(hub.server.listen(0, '127.0.0.1'), 'listening')
    hub.url = `http://127.0.0.1:${(hub.server.address() as AddressInfo).port}`
    await provide(hub)
    hub.server.close().closeAllConnections()
  },
  variables: async ({ hub, home }, provide) => provide({ HF_ENDPOINT: hub.url, PATH: home }),
})
