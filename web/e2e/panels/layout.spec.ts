import { routes } from '../../src/platform/routes'
import { expect, test } from '../harness'
import { cutOff, phone, setLook } from '../harness/looks'
import { mendCart, plan, project } from '../harness/scenes'
import { approval, button, composer, send, transcript } from '../harness/screen'

test('an approval, a plan and a queue leave room for the transcript', async ({ page, ambit, model, repo }) => {
  await page.setViewportSize({ width: 1280, height: 800 })
  repo.commit(project)
  await ambit.setUp(repo.path)
  model.reply(plan({ Read: 'done', Mend: 'doing', Test: 'pending', Tidy: 'pending' }), ...mendCart)
  await ambit.open(page, routes.conversation(await ambit.converse('Count quantities', { workspace: repo.path })))
  await expect(approval(page)).toBeVisible()
  for (const text of ['One', 'Two', 'Three', 'Four']) await send(page, text, 'Alt+Enter')
  await expect(page.getByRole('list', { name: 'Waiting messages' }).getByRole('listitem')).toHaveCount(4)
  await page.getByRole('region', { name: 'Plan' }).getByRole('button').click()
  expect((await transcript(page).boundingBox())?.height).toBeGreaterThan(200)
  for (const control of [button(page, 'Deny'), composer(page)]) await expect(control).toBeInViewport({ ratio: 1 })
})

test.describe('on a phone', () => {
  test.use({ viewport: phone, hasTouch: true, isMobile: true })

  test('no hint or choice of a form is cut off, in English or Korean', async ({ page, ambit, repo }) => {
    await ambit.setUp(repo.path)
    const forms: [address: string, ...buttons: string[]][] = [
      [routes.newConversation(repo.path)],
      [routes.newGoal()],
      [routes.newAutomation()],
      [routes.settings('providers'), 'Add a provider', 'Other server'],
      [routes.settings('providers'), 'Add a price'],
      [routes.settings('folders'), 'Add a grant'],
      [routes.connections(), 'Connect Solana'],
      [routes.connections(), 'Add a server'],
      [routes.skills(), 'Import'],
    ]
    await ambit.open(page)
    for (const [address, ...buttons] of forms) {
      await page.goto(ambit.origin + address)
      for (const name of buttons) await button(page, name).click()
      await expect(page.getByRole('textbox').first()).toBeVisible()
      for (const language of ['ko', 'en'] as const) {
        await setLook(page, ambit, language)
        expect.soft(await cutOff(page), `${address} ${buttons.join()} in ${language}`).toEqual([])
      }
    }
  })
})
