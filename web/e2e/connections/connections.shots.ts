import type { Schemas } from '../../src/api/types'
import { routes } from '../../src/platform/routes'
import { expect, photograph } from '../harness'
import { button } from '../harness/screen'
import { key, test } from './service'

test('connections', async ({ page, ambit, repo, service }) => {
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.connections(repo.path))
  await expect(page.getByText('No servers yet.')).toBeVisible()
  await photograph(page, ambit, 'connections-empty')
  await button(page, 'Add a server').click()
  await button(page, 'Add a variable').click()
  await page.getByText('More options').click()
  await photograph(page, ambit, 'connections-add')
  await page.keyboard.press('Escape')

  const database = { command: 'npx', args: ['-y', 'postgres-mcp', '.'], env: { DATABASE_URL: '${DATABASE_URL}' } }
  repo.write({ '.mcp.json': JSON.stringify({ mcpServers: { database } }) })
  const servers: Record<string, Schemas['MCPDefinition']> = {
    tracker: { url: service, headers: { Authorization: `Bearer ${key}` } },
    designs: { url: service },
    reports: { command: 'sh', args: ['-c', 'echo "Error: cannot open reports.db" >&2; exit 1'] },
  }
  for (const [name, body] of Object.entries(servers)) {
    const params = { path: { name }, query: { workspace: repo.path } }
    await ambit.api.PUT('/api/v1/mcp/servers/{name}', { params, body })
    await ambit.api.POST('/api/v1/mcp/servers/{name}/test', { params })
  }
  await page.getByText('2 tools').click()
  await expect(page.getByText('find_issues')).toBeVisible()
  await photograph(page, ambit, 'connections')
  await button(page, 'Sign in').click()
  await page.getByText('another machine').click()
  await photograph(page, ambit, 'connections-sign-in')
})
