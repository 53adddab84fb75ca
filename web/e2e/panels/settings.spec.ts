import { readFileSync } from 'node:fs'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'

test('theme, language and notifications apply at once and last @full-browser', async ({ page, ambit, context }) => {
  await ambit.setUp()
  await context.grantPermissions(['notifications'])
  await ambit.open(page, routes.settings())
  const saved = async () => (await ambit.api.GET('/api/v1/settings')).data
  await page.getByRole('switch', { name: 'Desktop notifications' }).click()
  await expect.poll(saved).toMatchObject({ notifications: true })
  await page.getByRole('radio', { name: 'Dark' }).click()
  await page.getByRole('radio', { name: '한국어' }).click()
  await expect.poll(saved).toMatchObject({ theme: 'dark', language: 'ko' })
  await expect(page.locator('html[lang=ko][data-theme=dark]')).toBeAttached()
  await expectAccessible(page)

  await page.getByRole('link', { name: '이 컴퓨터' }).click()
  await expect(page.getByRole('listitem').filter({ hasText: '데이터 폴더' })).toContainText(ambit.home)
})

test('providers, prices and the search service are set up and removed', async ({ page, ambit, model }) => {
  await ambit.setUp()
  await ambit.api.PUT('/api/v1/providers/{name}', {
    params: { path: { name: 'spare' } },
    body: { protocol: 'chat', base_url: model.url, model: 'swift-1-mini' },
  })
  await ambit.open(page, routes.settings('providers'))
  const dialog = page.getByRole('dialog')
  await page.getByRole('button', { name: 'More for spare' }).click()
  await page.getByRole('menuitem', { name: 'Make default' }).click()
  await expect(page.getByRole('listitem').filter({ hasText: 'spare' })).toContainText('Default')

  await page.getByRole('button', { name: 'Add a price' }).click()
  await dialog.getByLabel('Input').fill(' $0.075')
  await dialog.getByLabel('Output').fill('2,5')
  await expect(dialog.getByRole('alert')).toHaveText('Enter an amount such as 2.50.')
  await expectAccessible(page)
  await dialog.getByLabel('Output').fill('2.5')
  await page.keyboard.press('Enter')
  await expect(page.getByText('Input $0.075 · Output $2.50')).toBeVisible()
  expect((await ambit.api.GET('/api/v1/prices')).data?.items).toEqual([
    { provider: 'spare', model: 'swift-1-mini', input: 0.075, output: 2.5 },
  ])

  await page.getByRole('button', { name: 'More for local' }).click()
  await page.getByRole('menuitem', { name: 'Remove' }).click()
  await dialog.getByRole('button', { name: 'Remove' }).click()
  await expect(dialog).toBeHidden()
  await expect(page.getByRole('button', { name: /More for (local|spare)/ })).toHaveCount(1)

  await page.getByRole('link', { name: 'Web' }).click()
  await page.getByRole('button', { name: 'Set up' }).click()
  await dialog.getByLabel('Address').fill(model.url)
  await page.keyboard.press('Enter')
  await page.getByRole('switch').click()
  await expect(page.getByRole('switch')).not.toBeChecked()
  expect((await ambit.api.GET('/api/v1/settings')).data).toMatchObject({
    web: false,
    search: { service: 'searxng', base_url: model.url },
  })
})

test('a folder’s trust, grants and rules are changed, audited and revoked', async ({ page, ambit, repo }) => {
  const query = { workspace: repo.path }
  await ambit.setUp(repo.path)
  await ambit.api.PUT('/api/v1/workspaces/trust', { params: { query }, body: { approval: 'ask', sandbox: 'full' } })
  for (let n = 0; n < 50; n++)
    await ambit.api.POST('/api/v1/rules', { params: { query }, body: { rule: `edit:docs/${n}/**` } })
  const folders = async () => (await ambit.api.GET('/api/v1/workspaces')).data?.items
  const dialog = page.getByRole('dialog')
  await ambit.open(page, routes.settings('folders'))
  await page.getByRole('radio', { name: 'Auto-edit' }).click()
  await expect(page.getByRole('radio', { name: 'Auto-edit' })).toBeChecked()
  await page.getByLabel('Sandbox', { exact: true }).selectOption('Off')
  await expect(dialog).toContainText('Stops nothing.')
  expect(await folders()).toMatchObject([{ approval: 'edits', sandbox: 'full' }])
  await dialog.getByRole('button', { name: 'Weaken it' }).click()

  await page.getByRole('button', { name: 'Add a grant' }).click()
  await dialog.getByLabel('Port number').fill('many')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('is not a grant')
  await dialog.getByLabel('Port number').fill('env:DATABASE_URL')
  await page.keyboard.press('Enter')
  await expect(dialog).toBeHidden()
  expect(await folders()).toMatchObject([{ sandbox: 'off', grants: ['env:DATABASE_URL'] }])
  await expectAccessible(page)

  await page.getByRole('link', { name: 'Saved rules' }).click()
  await page.getByRole('button', { name: 'Add a rule' }).click()
  await dialog.getByLabel('Rule').fill('run:git status')
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: 'Revoke run:git status' }).click()
  await expect(page.getByRole('button', { name: /^Revoke/ })).toHaveCount(50)

  await page.getByRole('link', { name: 'Audit log' }).click()
  const entries = page.getByRole('main').getByRole('listitem')
  await expect(entries.first()).toContainText('run:git status')
  await expect(entries).toHaveCount(50)
  await page.getByRole('button', { name: 'Show more' }).click()
  await expect(entries.filter({ hasText: 'docs/0/' })).toHaveCount(1)

  await page.getByRole('link', { name: 'Trusted folders' }).click()
  await page.getByRole('button', { name: 'Stop trusting' }).click()
  await dialog.getByRole('button', { name: 'Stop trusting' }).click()
  await expect(page.getByText('No folder is trusted yet.')).toBeVisible()
  expect((await ambit.api.GET('/api/v1/rules')).data?.items).toEqual([])
})

test('an export brings conversations back, and permissions only when asked', async ({ page, ambit, repo, model }) => {
  await ambit.setUp(repo.path, 'auto')
  model.reply('Kept.')
  const id = await ambit.converse('Keep this')
  await ambit.until(id)
  await ambit.open(page, routes.settings('data'))
  const downloading = page.waitForEvent('download')
  await page.getByRole('button', { name: 'Export' }).click()
  const exported = readFileSync(await (await downloading).path())
  await ambit.api.DELETE('/api/v1/conversations/{id}', { params: { path: { id } } })
  await ambit.api.DELETE('/api/v1/workspaces/trust', { params: { query: { workspace: repo.path } } })

  const dialog = page.getByRole('dialog')
  const choose = (buffer: Buffer) =>
    page
      .getByRole('main')
      .locator('input[type=file]')
      .setInputFiles({ name: 'saved.jsonl', mimeType: 'text/plain', buffer })
  await choose(Buffer.from('not an export'))
  await expect(page.getByRole('main').getByRole('alert')).toContainText('Nothing was imported')
  for (const permissions of [false, true]) {
    await choose(exported)
    await expect(dialog).toContainText(permissions ? 'is here already' : '1 new conversation')
    await expect(dialog).toContainText(repo.path)
    await dialog.getByRole('checkbox').setChecked(permissions)
    await dialog.getByRole('button', { name: 'Import' }).click()
    await expect(dialog).toBeHidden()
    expect((await ambit.api.GET('/api/v1/workspaces')).data?.items).toHaveLength(Number(permissions))
  }
  await expect(page.getByRole('link', { name: 'Keep this' })).toBeVisible()
})
