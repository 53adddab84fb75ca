// Forms keep what was typed, and say what they would replace.
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'
import { button } from '../harness/screen'
import { skill } from '../skills/files'

test('an empty home imports from the first page, and goes on to the key that is missing', async ({ page, ambit }) => {
  const provider = { name: 'work', protocol: 'chat', base_url: `${ambit.origin}/v1`, model: 'm', has_key: true }
  const lines = [{ ambit_export: 2 }, { provider }, { memory: 'Likes tea.' }, { end: true }]
  const buffer = Buffer.from(lines.map((line) => JSON.stringify(line)).join('\n'))
  await ambit.open(page)
  const choosing = page.waitForEvent('filechooser')
  await button(page, 'Import an export').click()
  await (await choosing).setFiles({ name: 'old.jsonl', mimeType: 'text/plain', buffer })
  const dialog = page.getByRole('dialog')
  await expect(dialog.getByRole('list', { name: 'Also new (1)' })).toContainText('memory.md')
  await expect(dialog.getByRole('list', { name: 'To sign in or set up again' })).toContainText('work')
  await dialog.getByRole('checkbox').check()
  await dialog.getByRole('button', { name: 'Import' }).click()
  await expect(page).toHaveURL(/settings\/providers$/)
  await expect(page.getByRole('main')).toContainText('work')
})

test('the first run goes on after a reload, and Back keeps its folder', async ({ page, ambit, repo }) => {
  await ambit.open(page)
  await expect(page.getByRole('heading', { name: 'Connect a model' })).toBeVisible()
  await ambit.setUp()
  await page.reload()
  await page.getByLabel('Folder path').fill('~/storefront')
  await button(page, 'Use this folder').click()
  await expect(button(page, 'Trust this folder')).toBeVisible()
  await page.reload()
  await button(page, 'Back').click()
  await expect(page.getByLabel('Folder path')).toHaveValue(repo.path)
  await button(page, 'Continue without a folder').click()
  await page.reload()
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('New conversation')
})

test("the terminal's link opens its conversation, also with no model saved", async ({ page, ambit, model }) => {
  model.reply('From the terminal')
  const flags = ['--provider', 'chat', '--base-url', model.url, '--model', model.models[0] ?? '']
  const run = ambit.spawn('run', ...flags, 'hello')
  run.stdin.end()
  await once(run, 'exit')
  const { data } = await ambit.api.GET('/api/v1/conversations')
  await page.goto(`${await ambit.link()}&conversation=${data?.items[0]?.id}`)
  await expect(page.getByText('From the terminal')).toBeVisible()
})

test('forms keep their text on Back, until Cancel', async ({ page, ambit, repo }) => {
  await ambit.setUp(repo.path)
  for (const [list, link, field] of [
    [routes.goals(), 'New goal', 'Objective'],
    [routes.automations(), 'New automation', 'Instruction'],
  ] as const) {
    await ambit.open(page, list)
    const open = () => page.getByRole('link', { name: link }).first().click()
    await open()
    await page.getByLabel(field).fill('Half written')
    await page.goBack()
    await open()
    await expect(page.getByLabel(field)).toHaveValue('Half written')
    await page.getByRole('link', { name: 'Cancel' }).click()
    await open()
    await expect(page.getByLabel(field)).toBeEmpty()
  }

  await ambit.open(page, routes.settings())
  await page.getByRole('link', { name: 'Web' }).click()
  await button(page, 'Set up').click()
  await page.getByLabel('Address').fill('http://127.0.0.1:1')
  await page.goBack()
  await page.mouse.click(5, 5)
  await expect(page.getByLabel('Address')).toHaveValue('http://127.0.0.1:1')
})

test('a new host or price says first what it replaces', async ({ page, ambit, model }) => {
  await ambit.setUp()
  const params = { path: { name: 'local' } }
  await ambit.api.PUT('/api/v1/providers/{name}', { params, body: { key: 'a-dummy-key' } })
  await ambit.api.PUT('/api/v1/prices', { body: { provider: 'local', model: 'swift-1', input: 1, output: 4 } })
  const saved = async () => (await ambit.api.GET('/api/v1/providers')).data?.items[0]
  await ambit.open(page, routes.settings('providers'))
  const dialog = page.getByRole('dialog')
  await button(page, 'Edit local').click()
  await expect(dialog).toContainText('Leave it empty to keep the saved key')
  await dialog.getByLabel('Base URL').fill(model.url.replace('127.0.0.1', 'localhost'))
  await expect(dialog).not.toContainText('keep the saved key')
  await expect(dialog.getByRole('status')).toContainText(
    `deletes the key, sign-in and headers that local has for ${model.url}`,
  )
  await button(page, 'Save').click()
  await expect(dialog.getByRole('checkbox')).toBeFocused()
  expect(await saved()).toMatchObject({ has_key: true })
  await dialog.getByRole('checkbox').check()
  await button(page, 'Save').click()
  await expect.poll(saved).toMatchObject({ has_key: false })

  await button(page, 'Add a price').click()
  await expect(dialog.getByRole('status')).toContainText('Input $1.00 · Output $4.00')
  await expect(button(page, 'Replace')).toBeVisible()
})

test('a path may start at home, and an import leaves a renamed skill alone', async ({ page, ambit, repo }) => {
  repo.write({ 'alpha/SKILL.md': skill('alpha', 'The published one') })
  mkdirSync(join(ambit.home, '.agents/skills/alpha'), { recursive: true })
  writeFileSync(join(ambit.home, '.agents/skills/alpha/SKILL.md'), skill('my-alpha', 'My own version'))
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.skills())
  await button(page, 'Import').click()
  await page.getByLabel('Folder or zip archive').fill('~/storefront/alpha')
  await page.keyboard.press('Enter')
  await expect(page.getByText('The published one')).toBeVisible()
  await expect(page.getByText('My own version')).toBeVisible()

  await ambit.open(page, routes.settings('folders'))
  await button(page, 'Add a grant').click()
  await page.getByRole('dialog').getByRole('textbox').fill('folder:~/storefront/alpha')
  await page.keyboard.press('Enter')
  await expect(page.getByText(`folder:${repo.path}/alpha`)).toBeVisible()
})
