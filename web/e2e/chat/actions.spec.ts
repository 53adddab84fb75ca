// What a run does in a folder: approving it, watching it and taking it back.
import { expect, expectAccessible, test } from '../harness'
import type { Reply } from '../harness/model'
import { command as script, project } from '../harness/scenes'
import { approval, button, composer, expectAnswer, message, send, transcript } from '../harness/screen'

const run = (...argv: string[]): Reply => ({ calls: [['run_command', { argv }]] })
const write = (path: string): Reply => ({ calls: [['write_file', { path, content: path }]] })

test.beforeEach(({ repo }) => repo.commit(project))

test('approvals are answered from the keyboard, never by typing, and can become rules', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  await ambit.setUp(repo.path)
  model.reply(run('rm', 'two words'), write('a.txt'), run('ls', 'src'), run('ls', 'src'), 'Done.')
  await ambit.open(page, `/c/${await ambit.converse('Tidy up', { workspace: repo.path })}`)
  await expect(approval(page)).toContainText("rm 'two words'")
  await expect(button(page, 'Allow')).toBeEnabled()
  await expect(composer(page)).toBeFocused()
  for (const key of ['Enter', 'ControlOrMeta+Enter', 'y']) await page.keyboard.press(key)
  await page.getByLabel('Reason for denying').fill('Keep that file')
  await page.keyboard.press('Enter')

  await expect(approval(page)).toContainText('Change this file?')
  expect(model.heard).toContain('Keep that file')
  await expect(button(page, 'Allow')).toBeEnabled()
  await page.keyboard.press('ControlOrMeta+j')
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(approval(page)).toContainText('ls src')
  expect(repo.read('a.txt')).toBe('a.txt')

  const rule = await approval(page).locator('.approval-rules dd').innerText()
  await button(page, 'Always').click()
  await expect(transcript(page)).toContainText('Done.')
  await expect(page).toHaveTitle('Tidy up · Ambit')
  await page.goto(`${ambit.origin}/settings/rules`)
  await expect(page.getByRole('main')).toContainText(rule.trim())
})

test('an approval in another conversation calls the user back', async ({ page, ambit, model, repo }) => {
  await ambit.setUp(repo.path)
  await ambit.api.PATCH('/api/v1/settings', { body: { notifications: true } })
  // A browser without a desktop shows no notifications, so this one notes them.
  await page.addInitScript(() => {
    class Noted extends EventTarget {
      static permission = 'granted'
      constructor(title: string, { body }: NotificationOptions) {
        super()
        Object.assign(window, { noted: this, notice: `${title}: ${body}` })
      }
      close() {}
    }
    Object.assign(window, { Notification: Noted })
  })
  await ambit.open(page)
  model.reply(run('ls'), run('ls'), 'Done.')
  await ambit.converse('Look around', { workspace: repo.path })
  await expect(page).toHaveTitle('(1) Approval needed · Ambit')
  await expect.poll(() => page.evaluate('window.notice')).toBe('Approval needed: Look around')
  await page.evaluate('noted.dispatchEvent(new Event("click"))')
  await button(page, 'For this conversation').click()
  await expect(transcript(page)).toContainText('Done.')
  expect((await ambit.api.GET('/api/v1/rules')).data?.items).toEqual([])
})

test('input names the command that got it, and a screen keeps its rows', async ({ page, ambit, model, repo }) => {
  await ambit.setUp(repo.path)
  model.reply(
    { calls: [['run_command', { argv: ['cat'], terminal: true }]] },
    { calls: [['run_command', { terminal_id: 1, stdin: `${'wide '.repeat(23)}\n` }]] },
    'Typed.',
  )
  await ambit.open(page, `/c/${await ambit.converse('Type', { workspace: repo.path })}`)
  for (const shown of ['In a terminal', 'Type this into the command?']) {
    await expect(approval(page)).toContainText(shown)
    await expect(approval(page)).not.toContainText('Not known in advance')
    await button(page, 'Allow').click()
  }
  await expect(transcript(page)).toContainText('Typed.')
  await expect(button(page, /^Run\s*cat/)).toContainText('in the background')
  await button(page, /^Type\s*wide.*into cat$/).click()
  await expect(transcript(page).getByRole('group', { name: 'Output' })).toHaveCSS('white-space', 'pre')
})

test('a command shows its output as it runs, and one in the background is reached and stopped', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.write({
    'serve.cjs': `const server = require('http').createServer((_, out) => out.end('Hello from inside'))
server.listen(0, '127.0.0.1', () => console.log('http://localhost:' + server.address().port))`,
  })
  await ambit.setUp(repo.path)
  model.reply(
    script('echo step $((1+1)); until [ -e go ]; do sleep 0.05; done'),
    { calls: [['run_command', { argv: ['node', 'serve.cjs'], background: true }]] },
    'It is up.',
  )
  await ambit.open(page, `/c/${await ambit.converse('Serve it', { workspace: repo.path })}`)
  await button(page, 'Allow').click()
  await expect(transcript(page).getByRole('group', { name: 'Output' })).toHaveText('step 2')
  repo.write({ go: '' })
  await expect(approval(page)).toContainText('In the background')
  await button(page, 'Allow').click()
  await expect(transcript(page)).toContainText('It is up.')

  await button(page, /^1 background command/).click()
  await button(page, /^Forward port \d/).click()
  const link = page.getByRole('link', { name: /^Open port/ })
  const address = (await link.getAttribute('href')) ?? ''
  expect(await (await fetch(address)).text()).toBe('Hello from inside')
  await expectAccessible(page)
  await button(page, 'Stop node serve.cjs').click()
  await expect(page.getByRole('region', { name: '1 background command' })).toContainText('stopped after')
  await expect(link).toBeHidden()
  await expect(fetch(address)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } })
})

test('editing a message rewinds the conversation, the files or both', async ({ page, ambit, model, repo }) => {
  await ambit.setUp(repo.path, 'edits')
  model.reply(write('a.txt'), 'Made a.', write('b.txt'), 'Made b.', write('c.txt'), 'Made c.', 'Made nothing.')
  const id = await ambit.converse('Make a', { workspace: repo.path })
  await ambit.until(id)
  await ambit.say(id, 'Make b')
  await ambit.until(id)
  await ambit.open(page, `/c/${id}`)
  const files = () => ['a.txt', 'b.txt', 'c.txt'].filter((name) => repo.read(name))
  const messages = transcript(page).getByRole('article')
  const settled = async (answer: string) => {
    await expectAnswer(page, answer)
    await expect(page.getByRole('dialog')).toBeHidden()
  }

  await settled('Made b.')
  await send(page, '/rewind')
  await expect(page.getByRole('dialog').getByRole('textbox')).toBeFocused()
  await expectAccessible(page)
  for (const key of ['Backspace', 'c', 'ControlOrMeta+Enter']) await page.keyboard.press(key)
  await settled('Made c.')
  await expect(messages).toHaveText(['Make a', 'Make c'])
  expect(files()).toEqual(['a.txt', 'c.txt'])
  expect(model.heard).not.toContain('Made b.')

  await message(page, 'Make c').getByRole('button', { name: 'Edit and rewind' }).click()
  await page.getByRole('radio', { name: /^Files only/ }).check()
  await button(page, 'Restore files').click()
  await expect(page.getByText('1 file restored.').first()).toBeVisible()
  await expect(messages).toHaveText(['Make a', 'Make c'])
  expect(files()).toEqual(['a.txt'])

  await message(page, 'Make a').getByRole('button', { name: 'Edit and rewind' }).click()
  await page.getByRole('radio', { name: /^Conversation only/ }).check()
  await button(page, 'Rewind and send').click()
  await settled('Made nothing.')
  await page.reload()
  await expect(messages).toHaveText(['Make a'])
  expect(files()).toEqual(['a.txt'])
})
