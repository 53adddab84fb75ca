import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { test as base } from '../harness'

const token = 'a-token-from-the-sign-in'
export const key = 'a-key-that-the-user-typed-1234'

const results: Record<string, object> = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {}, prompts: {} },
    serverInfo: { name: 'tracker', version: '1' },
  },
  'tools/list': {
    tools: [
      { name: 'find_issues', description: 'Search the issues by <b>words</b>', inputSchema: { type: 'object' } },
      { name: 'close_issue', description: 'Close an issue, with a comment', inputSchema: { type: 'object' } },
    ],
  },
  'prompts/list': { prompts: [{ name: 'triage', description: 'Sort the new issues' }] },
}

type Answer = [status: number, body?: object, headers?: Record<string, string>]

async function call(request: IncomingMessage, origin: string): Promise<Answer> {
  if (![token, key].some((secret) => request.headers.authorization === `Bearer ${secret}`))
    return [401, {}, { 'WWW-Authenticate': `Bearer resource_metadata="${origin}/resource"` }]
  if (request.method !== 'POST') return [405]
  const { id, method } = JSON.parse(await text(request)) as { id?: number; method: string }
  if (id === undefined) return [202]
  const result = results[method]
  return [
    200,
    { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No such method.' } }) },
  ]
}

async function answer(request: IncomingMessage, origin: string): Promise<Answer> {
  const { pathname, searchParams: query } = new URL(request.url ?? '', origin)
  switch (pathname) {
    case '/mcp':
      return call(request, origin)
    case '/resource':
      return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }]
    case '/.well-known/oauth-authorization-server':
      return [
        200,
        {
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        },
      ]
    case '/register':
      return [201, { ...(JSON.parse(await text(request)) as object), client_id: 'ambit' }]
    case '/authorize':
      return [200, { consent: `${query.get('redirect_uri')}?code=a-code&state=${query.get('state')}` }]
    case '/token':
      return [200, { access_token: token, token_type: 'Bearer', expires_in: 3600 }]
    default:
      return [404]
  }
}

/** `service` is the address of an MCP server that takes a key or a sign-in. Its sign-in page shows where consent leads. */
export const test = base.extend<{ service: string }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  service: async ({}, provide) => {
    const server = createServer(async (request, response) => {
      const [status, body, headers] = await answer(request, `http://${request.headers.host}`)
      response.writeHead(status, { 'Content-Type': 'application/json', ...headers }).end(JSON.stringify(body))
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    await provide(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`)
    server.close().closeAllConnections()
  },
})
