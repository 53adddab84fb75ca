// A workspace's own command, skill and hooks, and an MCP server, for the specs and screenshots of the chat.
import { readFileSync } from 'node:fs'
import type { Ambit } from './ambit'
import type { Reply } from './model'
import type { Repository } from './repository'

const hook = (command: string, matcher = '') => [{ matcher, hooks: [{ type: 'command', command }] }]

export const extensions = {
  'ship.command.md': '---\ndescription: Prepare a release\nargument-hint: <version>\n---\nPrepare release $1.\n',
  '.agents/skills/changelog/SKILL.md':
    '---\nname: changelog\ndescription: Write the changelog\n---\nNewest entries first.\n',
  '.assistant/hooks.json': JSON.stringify({
    hooks: {
      UserPromptSubmit: hook('if grep -q production; then echo "Not from here." >&2; exit 2; fi; echo "Branch: main"'),
      PreToolUse: hook('echo "Nothing is deleted here." >&2; exit 2', 'delete_file'),
    },
  }),
}

/** Trusts the folder's hooks and servers. */
export async function trustRunnables(ambit: Ambit, repo: Repository) {
  const query = { workspace: repo.path }
  const { data } = await ambit.api.GET('/api/v1/extensions/runnables', { params: { query } })
  for (const { hash } of data?.items ?? [])
    await ambit.api.PUT('/api/v1/extensions/runnables/{hash}', {
      params: { path: { hash }, query },
      body: { trusted: true },
    })
}

export const notesServer = {
  'notes-server.mjs': readFileSync(new URL('notes-server.js', import.meta.url)),
  '.mcp.json': JSON.stringify({ mcpServers: { notes: { command: 'node', args: ['notes-server.mjs'] } } }),
}

/** A server that has never been started is reached through the tool search. */
export const addNote = (note: object): Reply[] => [
  { calls: [['find_tools', { query: 'note' }]] },
  { calls: [['call_tool', { name: 'mcp__notes__add_note', arguments: note }]] },
]
