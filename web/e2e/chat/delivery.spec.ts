// A message is delivered once, or stays with the user, whatever becomes of the request, the page or the server.
import type { Page, Route } from '@playwright/test'
import { expect, expectAccessible, test } from '../harness'
import { moveToSmallDisk } from '../harness/disk'
import { button, composer, conversations, expectAnswer, send, transcript } from '../harness/screen'

const waiting = (page: Page) => page.getByRole('list', { name: 'Waiting messages' }).getByRole('listitem')
const sent = (page: Page) => transcript(page).getByRole('article')

async function attach(page: Page, name: string, text: string) {
  await page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })
  await expect(button(page, `Remove ${name}`)).toBeVisible()
}

const interceptSends = (page: Page, handle: (route: Route) => Promise<void>) =>
  page.route(/\/conversations(\/\w+\/messages)?$/, (route) =>
    route.request().method() === 'POST' ? handle(route) : route.continue(),
  )

/** The server gets the request, and the page never hears of it. */
const loseReply = async (route: Route) => {
  await route.fetch()
  await route.abort()
}

test('a send whose reply is lost is delivered once, and not put back', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply('One.', 'Two.')
  await ambit.open(page)
  let tries = 0
  await interceptSends(page, (route) => (tries++ % 2 === 0 ? loseReply(route) : route.continue()))
  await send(page, 'First')
  await expectAnswer(page, 'One.')
  await send(page, 'Second')
  await expectAnswer(page, 'Two.')
  await expect.poll(() => tries).toBe(4)
  await expect(waiting(page)).toHaveCount(0)
  await expect(sent(page)).toHaveText(['First', 'Second'])
  await expect(composer(page)).toHaveValue('')
  await expect(conversations(page).getByRole('link', { name: /First/ })).toHaveCount(1)
  expect(model.requests).toHaveLength(2)
})

test('a send that a reload cuts off goes on, and one that never gets through comes back', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  model.reply('One.', 'Two.')
  await ambit.open(page, `/c/${await ambit.converse('First')}`)
  await expectAnswer(page, 'One.')
  await interceptSends(page, (route) => route.abort())
  await attach(page, 'rates.txt', 'ten percent')
  await send(page, 'Second')
  await expect(waiting(page)).toHaveText([/Sending.*Second · rates\.txt/])
  await expect(composer(page)).toHaveValue('')
  await page.goto('about:blank')
  await page.unrouteAll()
  await page.goBack()
  await expectAnswer(page, 'Two.')
  expect(model.heard).toContain('ten percent')
  await expect(composer(page)).toHaveValue('')

  await interceptSends(page, (route) =>
    route.request().postData()?.includes('Third') ? route.abort() : route.continue(),
  )
  await send(page, 'Third')
  await expect(composer(page)).toHaveValue('Third')
  await expect(sent(page)).toHaveText(['First', /Second/])
})

test('messages that a stop or a restart left waiting are sent with one click', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.open()
  await ambit.open(page, `/c/${await ambit.converse('Explain the cart')}`)
  await expect(button(page, 'Stop')).toBeVisible()
  await attach(page, 'rates.txt', 'ten percent')
  await send(page, 'Then the tax', 'Alt+Enter')
  await send(page, 'Be brief')
  await expect(waiting(page)).toHaveCount(2)
  await button(page, 'Stop').click()
  await expect(button(page, 'Send this now')).toHaveCount(2)

  await ambit.stop('SIGINT')
  await ambit.start()
  await page.reload()
  await expect(waiting(page)).toHaveText([/Then the tax · rates\.txt/, /Be brief/])
  await expectAccessible(page)
  model.reply('Taxed.', 'Briefly.')
  await button(page, 'Send this now').first().click()
  await expectAnswer(page, 'Briefly.')
  await expect(sent(page)).toHaveText(['Explain the cart', /Then the tax/, 'Be brief'])
  expect(model.heard).toContain('ten percent')
})

test('a message that cannot be saved stays in the composer until there is room', async ({ page, ambit, model }) => {
  test.skip(process.platform !== 'linux', 'It mounts a small file system in a user namespace.')
  const disk = await moveToSmallDisk(ambit)
  await ambit.setUp()
  model.reply('One.', 'Two.')
  await ambit.open(page, `/c/${await ambit.converse('First')}`)
  await expectAnswer(page, 'One.')
  disk.fill()
  await attach(page, 'rates.txt', 'ten percent')
  await send(page, 'Second')
  await expect(page.getByText(/disk/).first()).toBeVisible()
  await expect(composer(page)).toHaveValue('Second')
  expect(model.requests).toHaveLength(1)

  disk.free()
  await composer(page).press('Enter')
  await expectAnswer(page, 'Two.')
  expect(model.heard).toContain('ten percent')
})
