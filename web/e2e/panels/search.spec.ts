import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import { numbered } from '../harness/scenes'

test('a two-letter Korean word finds its message, and opens the conversation there', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply(
    '먼저 <b>배포</b>를 멈추세요.',
    numbered(150, (n) => `Step ${n}.\n`),
  )
  const id = await ambit.converse('장애가 났어요')
  await ambit.until(id)
  await ambit.say(id, 'And then?')
  await ambit.until(id)

  await ambit.open(page, routes.search())
  const field = page.getByRole('searchbox', { name: 'Search all messages' })
  await field.fill('"nothing* OR (')
  await expect(page.getByText('No message matches')).toBeVisible()
  await field.fill('배포')
  const hit = page.getByRole('main').getByRole('link', { name: /<b>\s*배포\s*<\/b>/ })
  await expect(hit.locator('mark')).toHaveText('배포')
  await expectAccessible(page)
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key)
  await expect(page).toHaveURL(new RegExp(`/c/${id}`))
  await expect(page.getByText('멈추세요')).toBeInViewport()

  await page.goBack()
  await expect(field).toHaveValue('배포')
})

test('archived conversations are found too, a page at a time', async ({ page, ambit, model }) => {
  await ambit.setUp()
  for (let n = 0; n < 21; n++) {
    model.reply('The launch is on.')
    const id = await ambit.converse(`Plan launch ${n}`)
    await ambit.until(id)
    if (n === 0)
      await ambit.api.PATCH('/api/v1/conversations/{id}', { params: { path: { id } }, body: { archived: true } })
  }
  await ambit.open(page, routes.search('LAUNCH'))
  await expect(page.getByText('The newest 40 messages')).toBeVisible()
  await page.getByRole('button', { name: 'Show more' }).click()
  await expect(page.getByText('42 messages, newest first')).toBeVisible()
  await expect(page.getByRole('main').getByRole('listitem').last()).toHaveText(/Plan launch 0.*Archived/)
})
