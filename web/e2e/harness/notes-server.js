// An MCP server on standard input and output, with one tool.
import { createInterface } from 'node:readline'

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'add_note', description: 'Add a note', inputSchema: { type: 'object' } }] }),
  'tools/call': (call) => ({ content: [{ type: 'text', text: `Noted: ${call.arguments.text}` }] }),
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line)
  const result = results[method]?.(params)
  const answer = result ? { result } : { error: { code: -32601, message: 'No such method.' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
