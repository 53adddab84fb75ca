import { readFileSync } from 'node:fs'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible } from '../harness'
import { button, command } from '../harness/screen'
import { choose, row } from './outside'
import { key, test } from './service'

test('a command fails, is mended, switched off and removed, and a folder’s server waits for trust', async ({
  page,
  ambit,
  repo,
}) => {
  const declare = (...args: string[]) =>
    repo.write({
      '.mcp.json': JSON.stringify({
        mcpServers: { team: { command: process.execPath, args, env: { KEY: '${TEAM_KEY}' } } },
      }),
    })
  repo.write({ 'my notes.mjs': readFileSync(new URL('../harness/notes-server.js', import.meta.url)) })
  declare('other.mjs')
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.connections(repo.path))
  const dialog = page.getByRole('dialog')
  const [notes, team] = [row(page, 'notes'), row(page, 'team')]
  await expect(team).toContainText('Not trusted')
  await command(page, 'Add an MCP server')
  await dialog.getByLabel('Name', { exact: true }).fill('team')
  await expect(dialog.getByRole('alert')).toHaveText('Another server has that name.')
  await dialog.getByLabel('Name', { exact: true }).fill('notes')
  await dialog.getByLabel('Command line').fill(`sh -c 'echo "no database" >&2; exit 3'`)
  await button(page, 'Add a variable').click()
  await dialog.getByLabel('Name 1').fill('API_KEY')
  await dialog.getByLabel('Value 1').fill(key)
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  await expect(notes).toContainText('It ended with status 3')
  await expect(notes.getByRole('group', { name: 'The end of what notes printed' })).toHaveText('no database')

  await choose(page, 'notes', 'Edit')
  await expect(dialog.getByLabel('Value 1')).toHaveValue('••••')
  const ifKeyIsKept = `test $(printf %s "$API_KEY" | wc -c) = ${key.length} && exec "$0" "$1"`
  await dialog.getByLabel('Command line').fill(`sh -c '${ifKeyIsKept}' ${process.execPath} "my notes.mjs"`)
  await page.keyboard.press('Enter')
  await expect(notes.getByRole('status').first()).toHaveText('Connected')
  await notes.getByText('1 tool').click()
  await expect(notes).toContainText('add_note')
  await notes.getByRole('switch').click()
  await expect(notes.getByRole('status')).toHaveText('Off')
  await choose(page, 'notes', 'Remove')
  await button(page, 'Remove').click()
  await expect(notes).toBeHidden()

  // The file changes between the click and its arrival, so the click was for what no longer stands.
  await page.route(
    '**/extensions/runnables/*',
    async (route) => {
      declare('my notes.mjs')
      await route.continue()
    },
    { times: 1 },
  )
  await button(page, 'Trust and start').click()
  await expect(team).toContainText("'my notes.mjs'")
  await expect(team.getByRole('status')).toHaveText('Not trusted')
  await expect(button(page, 'Trust and start')).not.toHaveAttribute('aria-busy')
  await button(page, 'Trust and start').click()
  await expect(team).toContainText('is not set')
  await button(page, 'Set TEAM_KEY').click()
  await dialog.getByLabel('Value').fill(key)
  await page.keyboard.press('Enter')
  await expect(team).toContainText('In the vault')
  await button(page, 'Test team').click()
  await expect(team.getByRole('status')).toHaveText('Connected')
  await choose(page, 'team', 'Stop trusting')
  await expect(team.getByRole('status')).toHaveText('Not trusted')
})

test('an address is signed in to, also from another machine, or given a key', async ({
  page,
  context,
  ambit,
  service,
}) => {
  await ambit.setUp()
  await ambit.open(page)
  await page.getByRole('link', { name: 'Connections' }).click()
  await expect(page.getByText('No servers yet.')).toBeVisible()
  const dialog = page.getByRole('dialog')
  const tracker = row(page, 'tracker')
  const state = tracker.getByRole('status').first()
  await button(page, 'Add a server').click()
  await dialog.getByLabel('Name', { exact: true }).fill('tracker')
  await dialog.getByRole('radio', { name: 'HTTP' }).click()
  await dialog.getByLabel('Address').fill('example.com')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('must start with https://')
  await dialog.getByLabel('Address').fill(` ${service} `)
  await page.keyboard.press('Enter')

  const beginSignIn = async () => {
    const opened = context.waitForEvent('page')
    await button(page, 'Sign in').click()
    const tab = await opened
    return { tab, ...(JSON.parse(await tab.locator('pre').innerText()) as { consent: string }) }
  }
  const { tab, consent } = await beginSignIn()
  await expect(state).toHaveText('Signing in')
  await tab.goto(consent)
  await tab.close()
  await expect(state).toHaveText('Connected')
  await tracker.getByText('2 tools · 1 prompt').click()
  await expect(tracker).toContainText('Search the issues by <b>words</b>')
  await expect(tracker).toContainText('/tracker:triage')

  await choose(page, 'tracker', 'Sign out')
  await expect(tracker).not.toContainText('Signed in')
  await button(page, 'Test tracker').click()
  const remote = await beginSignIn()
  await remote.tab.close()
  await tracker.getByText('another machine').click()
  await tracker.getByLabel('Paste the address').fill(remote.consent)
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  await expect(state).toHaveText('Connected')

  await choose(page, 'tracker', 'Sign out')
  await expect(state).not.toHaveText('Connected')
  await choose(page, 'tracker', 'Edit')
  await button(page, 'Add a header').click()
  await dialog.getByLabel('Name 1').fill('Authorization')
  await dialog.getByLabel('Value 1').fill(`Bearer ${key}`)
  await page.keyboard.press('Enter')
  await expect(state).toHaveText('Connected')
  expect(JSON.stringify((await ambit.api.GET('/api/v1/mcp/servers')).data)).not.toContain(key)
})
