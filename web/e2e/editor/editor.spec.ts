import { once } from 'node:events'
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { test as base, expect } from '../harness'
import type { Reply } from '../harness/model'
import { Editor } from './editor'

const test = base.extend<{ start: () => Promise<Editor> }>({
  start: async ({ ambit, repo }, provide) => {
    const editors: Editor[] = []
    repo.commit({ 'sum.js': 'export const sum = (a, b) => a - b\n' })
    await provide(async () => {
      const editor = new Editor(ambit)
      editors.push(editor)
      const greeting = await editor.agent.request('initialize', { protocolVersion: 1 })
      expect(greeting).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } })
      return editor
    })
    for (const editor of editors) expect(await editor.quit()).toBe(0)
  },
})

const call = (name: string, input: object): Reply => ({ calls: [[name, input]] })
const mend = call('edit_file', { path: 'sum.js', edits: [{ old: 'a - b', new: 'a + b' }] })

test('an editor trusts a folder, approves a diff and a command, and loads it all again', async ({
  start,
  ambit,
  model,
  repo,
}) => {
  await ambit.setUp()
  const editor = await start()
  expect((await editor.open(repo.path)).modes?.currentModeId).toBe('ask')
  model.reply(
    { reasoning: 'Look first.', ...call('update_plan', { steps: [{ text: 'Mend sum', status: 'doing' }] }) },
    call('read_file', { path: 'sum.js' }),
    mend,
    call('run_command', { script: "echo '``` ![](x)' | tee made.txt" }),
    'Mended.',
  )
  editor.picks.push('ask', 'yes', 'yes')
  expect(await editor.say('Mend sum')).toBe('end_turn')

  const path = join(repo.path, 'sum.js')
  const diff = { type: 'diff', path, oldText: 'export const sum = (a, b) => a - b\n', newText: repo.read('sum.js') }
  expect(diff.newText).toContain('a + b')
  expect(editor.asked[1]?.toolCall.content).toContainEqual(diff)
  expect(JSON.stringify(editor.asked[2]?.toolCall.content)).toMatch(/"````\\nRun the script.*sandbox: full/)
  const work = [
    { status: 'completed' },
    { kind: 'read', status: 'completed', locations: [{ path }] },
    { kind: 'edit', status: 'completed', content: [{ type: 'content' }, diff] },
    { kind: 'execute', status: 'completed', content: [{}, {}, { type: 'diff', newText: '``` ![](x)\n' }] },
  ]
  expect(editor.calls.slice(1)).toMatchObject(work)
  expect(editor.all('plan')).toMatchObject([{ entries: [{ content: 'Mend sum', status: 'in_progress' }] }])
  expect([editor.text('agent_thought_chunk'), editor.text()]).toEqual(['Look first.', 'Mended.'])

  const later = await start()
  const { sessionId } = editor
  expect((await later.agent.request('session/list', { cwd: repo.path })).sessions).toMatchObject([
    { sessionId, title: 'Mend sum' },
  ])
  later.sessionId = sessionId
  await later.agent.request('session/load', { sessionId, cwd: repo.path, mcpServers: [] })
  expect([later.text('user_message_chunk'), later.text()]).toEqual(['Mend sum', 'Mended.'])
  expect(later.calls).toMatchObject(work)
  model.reply('Still here.')
  await later.say('And now?')
  expect(model.heard).toContain('Mended.')

  await once(ambit.spawn('undo', '--workspace', repo.path), 'exit')
  expect([repo.read('sum.js'), repo.read('made.txt')]).toEqual([diff.oldText, undefined])
})

test('modes, denials and answers that were not offered decide what runs', async ({ start, ambit, model, repo }) => {
  await ambit.setUp(repo.path)
  const editor = await start()
  await editor.open(repo.path)
  for (const [mode, ...picks] of [['plan'], ['ask', 'no'], ['ask', 'made-up']] as const) {
    await editor.setMode(mode)
    editor.picks.push(...picks)
    model.reply(mend, 'No.')
    await editor.say('Mend it')
    expect([editor.calls.at(-1)?.status, repo.git('status', '--short')]).toEqual(['failed', ''])
  }
  await editor.setMode('edits')
  model.reply(mend, 'Done.')
  await editor.say('Mend it')
  expect([editor.asked.length, repo.git('status', '--short')]).toEqual([2, ' M sum.js\n'])
  await expect(editor.setMode('yolo')).rejects.toThrow('there is no mode')

  const later = await start()
  const loaded = await later.agent.request('session/load', {
    sessionId: editor.sessionId,
    cwd: repo.path,
    mcpServers: [],
  })
  expect(loaded?.modes?.currentModeId).toBe('ask')
})

test('a reply streams, and cancel stops it, a question or a command', async ({ start, ambit, model, repo }) => {
  await ambit.setUp(repo.path)
  const editor = await start()
  await editor.open(repo.path)
  const cancelled = async (shown: () => boolean) => {
    const turn = editor.say('Go')
    await expect.poll(shown).toBe(true)
    await editor.cancel()
    expect(await turn).toBe('cancelled')
  }
  void model.open().write('Half a')
  await cancelled(() => editor.text() === 'Half a')
  model.reply(mend)
  await cancelled(() => editor.asked.length === 1)
  await editor.setMode('auto')
  model.reply(call('run_command', { script: 'echo be"gun"; sleep 600' }))
  await cancelled(() => JSON.stringify(editor.calls).includes('begun'))
  expect(editor.calls.map(({ status }) => status)).toEqual(['failed', 'failed'])
  expect(repo.git('status', '--short')).toBe('')

  void model.open().write('Left alone')
  editor.say('Go on').catch(() => {})
  await expect.poll(() => editor.text()).toContain('Left alone')
  expect(await editor.quit()).toBe(0)
})

test('a prompt takes files and slash commands, and the model’s question has choices', async ({
  start,
  ambit,
  model,
  repo,
}) => {
  repo.write({ '.agents/commands/greet.md': '---\ndescription: Greet\n---\nSay hello to $ARGUMENTS' })
  await ambit.setUp(repo.path)
  const editor = await start()
  await editor.open(repo.path)
  await expect
    .poll(() => editor.all('available_commands_update')[0]?.availableCommands.map(({ name }) => name))
    .toEqual(expect.arrayContaining(['greet', 'compact']))
  model.reply(call('ask_user', { question: 'Which tone?', choices: ['Warm', 'Curt'] }), 'Hi.')
  editor.picks.push('1')
  await editor.say('/greet the team')
  expect(model.heard).toMatch(/Say hello to the team.*"role":"tool"[^}]*Curt/)

  const uri = (name: string) => pathToFileURL(join(repo.path, name)).href
  model.reply('Seen.')
  await editor.say(
    'Compare',
    { type: 'resource_link', name: 'x', uri: uri('메모 1.md') },
    { type: 'resource', resource: { uri: uri('a.js'), text: 'unsaved text' } },
  )
  expect(model.heard).toContain('Compare 메모 1.md')
  expect(model.heard).toContain('unsaved text')
  await expect(editor.say('See', { type: 'resource', resource: { uri: uri('.env'), text: 'A=b' } })).rejects.toThrow(
    '.env usually holds secrets',
  )
})

test('the editor’s MCP server is used through the gate', async ({ start, ambit, model, repo }) => {
  copyFileSync(join(import.meta.dirname, '../harness/notes-server.js'), join(repo.path, 'notes.mjs'))
  await ambit.setUp(repo.path, 'auto')
  const editor = await start()
  await editor.open(repo.path, [
    { name: 'notes', command: 'node', args: ['notes.mjs'], env: [] },
    { name: 'broken', command: '', args: [], env: [] },
  ])
  // Another session, without servers, does not take them away.
  await editor.agent.request('session/new', { cwd: repo.path, mcpServers: [] })
  model.reply(
    call('find_tools', { query: 'add a note' }),
    call('call_tool', { name: 'mcp__notes__add_note', arguments: { text: 'milk' } }),
    'Done.',
  )
  editor.picks.push('yes')
  await editor.say('Note it')
  expect([editor.asked.length, model.heard.includes('Noted: milk')]).toEqual([1, true])
  expect(editor.text()).toContain('MCP server broken is not used')
})

test('what cannot be done is refused with its cause, and the session goes on', async ({
  start,
  ambit,
  model,
  repo,
}) => {
  const editor = await start()
  await expect(editor.open('relative')).rejects.toThrow('absolute path')
  await expect(editor.say('Hello')).rejects.toThrow('is not open')
  await expect(
    editor.agent.request('session/load', { sessionId: 'none', cwd: repo.path, mcpServers: [] }),
  ).rejects.toThrow('there is no conversation')
  await editor.open(repo.path)
  editor.picks.push('no')
  await expect(editor.say('Hello')).rejects.toThrow('ambit provider add')
  await ambit.setUp()
  await expect(editor.say(' ')).rejects.toThrow('needs text')
  model.reply({ status: 400, text: 'Out of credit.' }, call('read_file', { path: 'sum.js' }), 'I cannot see it.')
  await expect(editor.say('Hello')).rejects.toThrow('Out of credit')
  expect(await editor.say('Read sum.js')).toBe('end_turn')
  expect([editor.asked.length, model.heard.includes('a - b')]).toEqual([1, false])
})

test('an editor is told that a broken reply is dropped, and gets the next as a new message', async ({
  start,
  ambit,
  model,
  repo,
}) => {
  await ambit.setUp()
  const editor = await start()
  await editor.open(repo.path)
  const broken = model.open()
  model.reply('Whole.')
  editor.picks.push('ask')
  const turn = editor.say('Go')
  await broken.write('Half')
  await broken.breakOff()
  expect(await turn).toBe('end_turn')
  expect(editor.text()).toMatch(/^Half.*reply above is dropped.*Whole\.$/s)
  const [half, , whole] = editor.all('agent_message_chunk')
  expect(whole?.messageId).not.toBe(half?.messageId)
})

test('an editor is shown a screenshot', async ({ start, ambit, model, repo }) => {
  await ambit.setUp(repo.path, 'auto')
  const editor = await start()
  await editor.open(repo.path)
  model.reply(
    call('browser', { action: 'open', url: 'http://localhost:8000/' }),
    call('browser', { action: 'screenshot' }),
    'Nothing is there.',
  )
  expect(await editor.say('Take a screenshot')).toBe('end_turn')
  expect(editor.calls.at(-1)?.content).toContainEqual({
    type: 'content',
    content: { type: 'image', mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) },
  })
})
