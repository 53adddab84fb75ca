import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'
import { button } from '../harness/screen'
import { choose, row } from './outside'

test('a removed server takes its rules along', async ({ page, ambit, repo }) => {
  const query = { workspace: repo.path }
  await ambit.setUp(repo.path)
  await ambit.api.PUT('/api/v1/mcp/servers/{name}', { params: { path: { name: 'notes' } }, body: { command: 'true' } })
  for (const rule of ['mcp:notes/add_note', 'edit:docs/**'])
    await ambit.api.POST('/api/v1/rules', { params: { query }, body: { rule } })
  await ambit.open(page, routes.settings('rules'))
  await expect(button(page, 'Revoke mcp:notes/add_note')).toBeVisible()

  await ambit.open(page, routes.connections(repo.path))
  await choose(page, 'notes', 'Remove')
  await expect(page.getByRole('dialog')).toContainText('the rules and grants that allow its tools')
  await button(page, 'Remove').click()
  await expect(row(page, 'notes')).toBeHidden()
  await ambit.open(page, routes.settings('rules'))
  await expect(button(page, 'Revoke edit:docs/**')).toBeVisible()
  await expect(button(page, 'Revoke mcp:notes/add_note')).toBeHidden()
})
