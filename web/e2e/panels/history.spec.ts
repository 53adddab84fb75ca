import { readFileSync } from 'node:fs'
import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'
import { mendCart, project, runSteps } from '../harness/scenes'
import { button, command } from '../harness/screen'

test('a conversation is found by its title, and exported without what was rewound', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply('Kept answer.', 'Dropped answer.')
  const id = await ambit.converse('Kept question')
  await ambit.until(id)
  await ambit.say(id, 'Dropped question')
  await ambit.until(id)
  const path = { id }
  const { data } = await ambit.api.GET('/api/v1/conversations/{id}/events', { params: { path } })
  const seq = data?.items.find((event) => event.type === 'user_message')?.seq ?? 0
  await ambit.api.POST('/api/v1/conversations/{id}/rewind', { params: { path }, body: { seq, what: 'conversation' } })
  await ambit.api.PATCH('/api/v1/conversations/{id}', { params: { path }, body: { title: 'Quarterly 보고서' } })

  await ambit.open(page, routes.search('보고 quarter'))
  await page
    .getByRole('main')
    .getByRole('link', { name: /Quarterly 보고서/ })
    .click()
  await expect(page.getByText('Kept answer.')).toBeVisible()
  const download = page.waitForEvent('download')
  await command(page, 'Export as Markdown')
  const markdown = readFileSync(await (await download).path(), 'utf8')
  expect(markdown).toMatch(/Kept question[^]*Kept answer/)
  expect(markdown).not.toContain('Dropped')
})

test('a deleted conversation’s run loses its title, and can still be undone', async ({ page, ambit, repo }) => {
  repo.commit(project)
  const { id, review } = await runSteps(ambit, repo, mendCart)
  const { data } = await ambit.api.GET('/api/v1/conversations/{id}', { params: { path: { id } } })
  await ambit.open(page, routes.conversation(id))
  await command(page, 'Delete…')
  await button(page, 'Delete for good').click()
  await expect(page.getByRole('dialog')).toBeHidden()

  await ambit.open(page, review)
  await expect(page.getByRole('main')).toContainText('Untitled run')
  await expect(page.locator('body')).not.toContainText(data?.title ?? '')
  await button(page, 'Undo run').click()
  await expect(page.getByText('Undid the changes to 3 files.')).toBeVisible()
  expect(repo.git('status', '--porcelain')).toBe('')
})
