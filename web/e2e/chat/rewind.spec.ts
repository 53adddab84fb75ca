// A rewind drops exactly what came after the message, and the model is told what is true.
import type { Page } from '@playwright/test'
import { expect, test } from '../harness'
import type { Reply } from '../harness/model'
import { project } from '../harness/scenes'
import { button, composer, expectAnswer, message, send, transcript } from '../harness/screen'

const write = (path: string, content = path): Reply => ({ calls: [['write_file', { path, content }]] })
const serve = (script: string): Reply => ({ calls: [['run_command', { script, background: true }]] })

async function edit(page: Page, old: string, text: string) {
  await message(page, old).getByRole('button', { name: 'Edit and rewind' }).click()
  await page.getByRole('dialog').getByRole('textbox').fill(text)
  await button(page, 'Rewind and send').click()
}

test.beforeEach(({ repo }) => repo.commit(project))

test('editing a steering message undoes only what came after it', async ({ page, ambit, model, repo }) => {
  await ambit.setUp(repo.path, 'edits')
  const first = model.open()
  model.reply(write('notes.txt', 'steered'), write('late.txt'), 'Steered.', 'Edited.')
  await ambit.open(page, `/c/${await ambit.converse('Take notes', { workspace: repo.path })}`)
  await expect(button(page, 'Stop')).toBeVisible()
  await send(page, 'In French')
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toBeVisible()
  await first.end(write('notes.txt', 'early'))
  await expectAnswer(page, 'Steered.')

  await edit(page, 'In French', 'In Korean')
  await expectAnswer(page, 'Edited.')
  expect(repo.read('notes.txt')).toBe('early')
  expect(repo.git('status', '--porcelain').trim()).toBe('?? notes.txt')
  expect(model.heard).not.toMatch(/French|late\.txt|undid/)
  await send(page, '/undo')
  await expect.poll(() => repo.git('status', '--porcelain')).toBe('')
})

test('a rewind keeps earlier servers, and drops later ones, their files and the queue', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  await ambit.setUp()
  // Without the sandbox, a background command's changes may be the user's, so the rewind asks.
  await ambit.api.PUT('/api/v1/workspaces/trust', {
    params: { query: { workspace: repo.path } },
    body: { approval: 'auto', sandbox: 'off' },
  })
  model.reply(serve('sleep 601'), 'Serving.', serve('echo built > out.txt; sleep 602'))
  model.open()
  await ambit.open(page, `/c/${await ambit.converse('Serve it', { workspace: repo.path })}`)
  await expectAnswer(page, 'Serving.')
  await send(page, 'Watch it')
  await expect.poll(() => model.requests).toHaveLength(4)
  await expect.poll(() => repo.read('out.txt')).toBe('built\n')
  await send(page, 'Then deploy', 'Alt+Enter')
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toBeVisible()
  await button(page, 'Stop').click()

  model.reply('Tested.', 'It is down.', 'Renamed.')
  await edit(page, 'Watch it', 'Test it')
  await expect(page.getByRole('dialog')).toContainText(/Earlier ones keep running.*out\.txt/)
  await page.getByRole('dialog').locator('[type=submit]').click()
  await expectAnswer(page, 'Tested.')
  expect(repo.git('status', '--porcelain')).toBe('')
  await expect(composer(page)).toHaveValue('Then deploy')
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toBeHidden()
  expect(model.heard).not.toMatch(/sleep 602|out\.txt|deploy/)

  await button(page, /^1 background command/).click()
  await button(page, 'Stop sleep 601').click()
  await expect(page.getByRole('region', { name: '1 background command' })).toContainText('stopped after')
  await send(page, 'Is it up?')
  await expectAnswer(page, 'It is down.')
  expect(model.heard).toContain('The user stopped background command 1 (sleep 601).')

  await edit(page, 'Serve it', 'Rename it')
  await expectAnswer(page, 'Renamed.')
  await expect(transcript(page).getByRole('article')).toHaveText(['Rename it'])
  await expect(page).toHaveTitle('Rename it · Ambit')
})
