// The model gets what the user saw.
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'
import { Repository } from '../harness/repository'
import { numbered } from '../harness/scenes'
import { button, composer, expectAnswer, send } from '../harness/screen'

test('lines are sent as they were shown, though the file has changed', async ({ page, ambit, repo, model }) => {
  repo.commit({ 'notes.txt': numbered(10, (number) => `first ${number}`) })
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  await page.getByRole('treeitem', { name: 'notes.txt' }).click()
  await page.getByRole('option', { name: 'first 5' }).click()
  await page.getByRole('option', { name: 'first 8' }).click({ modifiers: ['Shift'] })
  await button(page, 'Add lines 5–8 to context').click()
  repo.write({ 'notes.txt': numbered(10, (number) => `second ${number}`) })

  model.reply('Read.')
  await send(page, 'Look')
  await expectAnswer(page, 'Read.')
  expect(model.heard).toContain(JSON.stringify('"notes.txt:5-8">\nfirst 5\nfirst 6\nfirst 7\nfirst 8\n').slice(1, -1))
  expect(model.heard).not.toContain('second 5')
})

test('a typed path is attached, but no removed file and none of another folder', async ({
  page,
  ambit,
  repo,
  model,
}) => {
  const other = new Repository(join(ambit.home, 'billing'))
  repo.commit({ 'README.md': 'About the shop' })
  other.commit({ 'README.md': 'About invoices', 'src/tax.ts': 'const vat = 10', 'draft.md': 'Half a thought' })
  await ambit.setUp(other.path)
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  const pick = async (typed: string, name: string) => {
    await composer(page).pressSequentially(typed)
    await expect(page.getByRole('option', { name })).toBeVisible()
    await page.keyboard.press('Tab')
    await expect(button(page, `Remove ${name}`)).toBeVisible()
  }
  await pick('@READ', 'README.md')
  await button(page, 'Folder: storefront').click()
  await page.getByRole('menuitemradio', { name: /^billing/ }).click()
  await expect(button(page, 'Remove README.md')).toBeHidden()
  await pick('@dra', 'draft.md')
  await button(page, 'Remove draft.md').click()

  model.reply('Read.')
  await send(page, `${await composer(page).inputValue()}(@src/tax.ts), as @kim asked`)
  await expectAnswer(page, 'Read.')
  expect(model.heard).toContain('const vat = 10')
  expect(model.heard).not.toMatch(/About the shop|About invoices|Half a thought/)
})
