// Runs live in the server: what becomes of them when a page, a stream or the server goes away.
import { expect, test } from '../harness'
import { mendCart, project } from '../harness/scenes'
import { approval, button, composer, conversations, expectAnswer, painted, send, transcript } from '../harness/screen'

test('a reply outlasts a reload, and a run can be carried on after a stop or a crash', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  const reply = model.open()
  await ambit.open(page, `/c/${await ambit.converse('Tell a story')}`)
  await reply.write('Once upon')
  await expect(transcript(page)).toContainText('Once upon')
  await page.reload()
  await reply.write(' a time')
  await expect(transcript(page).locator('.markdown')).toHaveText('Once upon a time')

  await ambit.stop()
  await expect(page.getByText('Connection lost')).toBeVisible()
  await send(page, 'Are you there?')
  await expect(page.getByText('Ambit is not answering').first()).toBeVisible()
  await expect(composer(page)).toHaveValue('Are you there?')
  await ambit.start()
  await expect(transcript(page)).toContainText('This reply was cut short.')
  await expect(transcript(page).locator('.markdown')).toHaveText('Once upon a time')
  await expect(page.getByText('Connection lost')).toBeHidden()

  const second = model.open()
  await button(page, 'Continue').click()
  await second.write('There was')
  await expect(transcript(page)).toContainText('There was')
  await ambit.stop('SIGKILL')
  await ambit.start()
  await expect(transcript(page)).toContainText('Ambit was ended in the middle of this run.')
  model.reply('The end.')
  await button(page, 'Continue').click()
  await expect(transcript(page)).toContainText('The end.')
  await expect(button(page, 'Stop')).toBeHidden()
})

test('a reply that breaks off is taken back and asked for again', async ({ page, ambit, model }) => {
  await ambit.setUp()
  const [broken, whole] = [model.open(), model.open()]
  await ambit.open(page, `/c/${await ambit.converse('Tell a story')}`)
  await broken.write('Once upon')
  await expect(transcript(page)).toContainText('Once upon')
  await broken.breakOff()
  await whole.write('Long ago')
  await expect(transcript(page).locator('.markdown')).toHaveText('Long ago')
  await page.reload()
  await expect(transcript(page).locator('.markdown')).toHaveText('Long ago')
  await whole.end()
  await expect(transcript(page)).toContainText('The request failed. Retrying, attempt 2.')
  expect(model.heard).not.toContain('Once upon')
})

test('a restart withdraws an approval, and keeps a waiting message', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  model.reply(...mendCart)
  await ambit.open(page, `/c/${await ambit.converse('Count quantities', { workspace: repo.path })}`)
  await expect(approval(page)).toBeVisible()
  await send(page, 'Then the tax', 'Alt+Enter')
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toBeVisible()
  await ambit.stop('SIGKILL')
  await expect(page.getByText('Connection lost')).toBeVisible()
  await ambit.start()
  await expect(approval(page)).toBeHidden()
  await expect(transcript(page).getByText('Not run')).toHaveCount(3)
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toContainText('Then the tax')
  expect(repo.git('status', '--porcelain')).toBe('')
})

test('two tabs stay in step, and one carries on when the other closes', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  model.reply(...mendCart)
  const reply = model.open()
  await ambit.open(page, `/c/${await ambit.converse('Count quantities', { workspace: repo.path })}`)
  const other = await page.context().newPage()
  await other.goto(page.url())
  for (const tab of [page, other]) await expect(approval(tab)).toBeVisible()

  await button(page, 'Allow').click()
  await reply.write('Both tabs')
  for (const tab of [page, other]) await expect(transcript(tab)).toContainText('Both tabs')
  await expect(approval(other)).toBeHidden()

  await composer(other).fill('And the tax?')
  await expect(composer(page)).toHaveValue('And the tax?')
  await composer(page).press('Alt+Enter')
  await expect(other.getByRole('list', { name: 'Waiting messages' })).toContainText('And the tax?')
  await expect(composer(other)).toHaveValue('')

  await other.close()
  model.reply('No tax.')
  await reply.end({ text: ' saw this.' })
  await expect(transcript(page).locator('.markdown')).toHaveText(['Both tabs saw this.', 'No tax.'])
})

test('a page that stops reading, or loses its stream, slows no run and catches up', async ({ page, ambit, model }) => {
  await ambit.setUp()
  const reply = model.open()
  const id = await ambit.converse('Count')
  await ambit.open(page, `/c/${id}`)
  await reply.write('Start')
  await expect(transcript(page)).toContainText('Start')

  const devtools = await page.context().newCDPSession(page)
  await devtools.send('Debugger.enable')
  const paused = new Promise((resolve) => devtools.once('Debugger.paused', resolve))
  const frozen = devtools.send('Runtime.evaluate', { expression: 'debugger' })
  await paused
  const words = Array.from({ length: 20_000 }, (_, n) => ` ${n}`)
  for (const word of words) await reply.write(word)
  await reply.end()
  await ambit.until(id)
  await devtools.send('Debugger.disable')
  await frozen
  await expect(button(page, 'Copy answer')).toBeAttached()
  expect(await transcript(page).locator('.markdown').allTextContents()).toEqual([`Start${words.join('')}`])

  await page.route('**/api/v1/events?*', (route) => route.abort())
  await page.evaluate(() => stop())
  await expect(page.getByText('Connection lost')).toBeVisible()
  model.reply('Missed.')
  await ambit.say(id, 'First')
  await ambit.until(id)
  const unfinished = model.open()
  await ambit.say(id, 'Second')
  await unfinished.write('Half of')
  await page.unrouteAll()
  await expect(transcript(page)).toContainText(/First.*Missed\..*Second.*Half of/s)
  await expect(button(page, 'Stop')).toBeVisible()
})

test('a run of another process is shown as it goes, and only watched', async ({ page, ambit, model }) => {
  await ambit.setUp()
  await ambit.open(page)
  const reply = model.open()
  const terminal = ambit.spawn('run', 'From the terminal')
  try {
    terminal.stdin.end()
    await conversations(page)
      .getByRole('link', { name: /From the terminal/ })
      .click()
    await expect(page.getByText('Another Ambit process is running this conversation')).toBeVisible()
    await expect(composer(page)).toBeHidden()
    await reply.end({ text: 'Seen in both.' })
    await expect(transcript(page)).toContainText('Seen in both.')
    await expect(composer(page)).toBeVisible()
  } finally {
    terminal.kill()
  }
})

test('a page that is asked for while Ambit is down opens when it is back', async ({ page, ambit }) => {
  await ambit.setUp()
  await ambit.open(page)
  await composer(page).fill('A draft')
  await ambit.stop()
  await expect(page.getByText('Connection lost')).toBeVisible()
  await page.keyboard.press('ControlOrMeta+,')
  await expect(page.getByText('It will open as soon as Ambit answers again.')).toBeVisible()
  await ambit.start()
  await expect(page.getByRole('heading', { name: 'Settings' })).toBeFocused()
  await expect(page).toHaveTitle('Settings · Ambit')
  await page.keyboard.press('ControlOrMeta+Shift+O')
  await expect(composer(page)).toHaveValue('A draft')
})

test('the causes of failures are given in Korean', async ({ page, ambit, model }) => {
  await ambit.setUp()
  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko' } })
  await ambit.open(page)
  await send(page, '/nosuch thing')
  await expect(page.getByText('/nosuch 명령을 실행할 수 없습니다').first()).toBeVisible()
  for (const [status, cure] of [
    [400, '다른 모델을 써 보세요'],
    [401, '키를 저장하세요'],
    [403, '쓸 수 있는지 확인하세요'],
    [404, '버전으로 끝나는지'],
  ] as const) {
    model.reply({ status, text: 'No.' })
    await (status === 400 ? send(page, '안녕') : button(page, '다시 시도').click())
    await expect(page.getByText(cure)).toBeVisible()
  }
  model.stop()
  await button(page, '다시 시도').click()
  await expect(page.getByText('모델 서버를 시작하거나')).toBeVisible()
})

test('a tab follows the server without waiting for its lock, and after a late word from another tab', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  await page.addInitScript(() => (navigator.locks.request = () => new Promise<never>(() => {})))
  const reply = model.open()
  await ambit.open(page, `/c/${await ambit.converse('Tell a story')}`)
  await reply.write('Once upon')
  await expect(transcript(page)).toContainText('Once upon')
  // What a tab says that connected just as it lost the lock.
  await page.evaluate(() =>
    new BroadcastChannel('ambit.events').postMessage({ kind: 'opened', connection: Date.now() + 1, after: 0 }),
  )
  await painted(page)
  await reply.end({ text: ' a time' })
  await expectAnswer(page, 'Once upon a time')
})
