import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'

test('a link to an earlier conversation opens it, and no other page can be linked to', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  model.reply('Then SQLite it is.')
  const earlier = await ambit.converse('Which database?')
  await ambit.until(earlier)
  model.reply(`See [that talk](${routes.conversation(earlier)}), not [this page](/settings/data).`)
  const id = await ambit.converse('What did we decide?')
  await ambit.until(id)
  await ambit.open(page, routes.conversation(id))
  await expect(page.getByText('this page')).toBeVisible()
  await expect(page.locator('.markdown a[href="/settings/data"]')).toHaveCount(0)
  await page.getByRole('link', { name: 'that talk' }).click()
  await expect(page.getByRole('main')).toContainText('Then SQLite it is.')
})
