import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, expectAccessible, test } from '../harness'
import { mendCart, project } from '../harness/scenes'
import { approval, button, composer, conversations, send, transcript } from '../harness/screen'

test.use({ passphrase: '', discoverable: true })

test('a first run leads to a task that is approved, reviewed and undone', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  const key = (model.key = 'a-dummy-key-for-the-first-run')
  await ambit.open(page)
  expect(page.url()).not.toContain('code=')
  await button(page, 'Other server').click()
  await page.getByLabel('Base URL').fill(model.url)
  await page.getByLabel('API key').fill('a-mistyped-key')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('alert')).toContainText('The provider refused the key')
  await page.getByLabel('API key').fill(` ${key} `)
  await page.keyboard.press('Enter')
  await expect(page.getByLabel('Model', { exact: true })).toBeFocused()
  await page.keyboard.press('ArrowDown')
  await expectAccessible(page)
  await button(page, 'Continue').click()
  await page.getByLabel('Passphrase', { exact: true }).fill('a long passphrase')
  await page.getByLabel('Repeat the passphrase').fill('a long passphrase')
  await page.keyboard.press('Enter')

  await page.getByRole('button', { name: /^storefront/ }).click()
  await button(page, 'Use this folder').click()
  await page.getByRole('radio', { name: /^Ask first/ }).check()
  await expectAccessible(page)
  await button(page, 'Trust this folder').click()

  model.reply(...mendCart, 'The total counts quantities now.')
  await expect(composer(page)).toBeFocused()
  await send(page, 'Count quantities')
  await expect(approval(page)).toContainText('Change these 3 files?')
  await expect(approval(page).locator('mark').first()).toHaveText(' * item.quantity')
  await expect(page).toHaveTitle('(1) Approval needed · Count quantities · Ambit')
  await expect(conversations(page)).toContainText('Needs approval')
  await expect(button(page, 'Allow')).toBeEnabled()
  await expectAccessible(page)
  expect(repo.git('status', '--porcelain')).toBe('')
  await button(page, 'Allow').click()
  await expect(transcript(page)).toContainText('3 files changed')
  expect(repo.read('src/cart.ts')).toContain('item.quantity')

  await page.getByRole('link', { name: 'Review changes' }).click()
  await button(page, 'Undo run').click()
  await expect(page.getByText('Undid the changes to 3 files.')).toBeVisible()
  expect(repo.git('status', '--porcelain')).toBe('')

  await ambit.stop()
  const data = readdirSync(ambit.env.AMBIT_HOME ?? '', { recursive: true, withFileTypes: true })
  const files = data.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
  expect(files.filter((file) => readFileSync(file).includes(key))).toEqual([])
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(key)

  await ambit.start()
  await page.goBack()
  model.reply('You are welcome.')
  await send(page, 'Thanks')
  await page.getByLabel('Passphrase').fill('a long passphrase')
  await page.keyboard.press('Enter')
  await expect(transcript(page)).toContainText('You are welcome.')
})

test.describe('in Korean', () => {
  test.use({ locale: 'ko-KR', colorScheme: 'dark', viewport: { width: 390, height: 800 } })

  test('a server on this machine gives a first answer on a phone, without a folder', async ({ page, ambit, model }) => {
    await ambit.open(page)
    await page.getByRole('button', { name: /모델 2개/ }).click()
    await button(page, '계속').click()
    await page.getByLabel('폴더 경로').fill(join(ambit.home, '없는 폴더'))
    await page.keyboard.press('Enter')
    await expect(page.getByRole('alert')).toContainText(/^\p{Script=Hangul}/u)
    await page.getByRole('button', { name: /폴더 없이/ }).click()

    model.reply({ status: 401, text: 'Bad key.' }, '**함수(f)**를 고쳤습니다.')
    await send(page, '안녕하세요')
    await expect(page.getByText('제공자가 API 키를 거부했습니다')).toBeVisible()
    await button(page, '다시 시도').click()
    await expect(page.locator('.markdown strong')).toHaveText('함수(f)')
    await expect(page.locator('html')).toHaveAttribute('lang', 'ko')
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390)
    await expectAccessible(page)

    await page.getByRole('button', { name: /^대화 목록/ }).click()
    await page.getByRole('link', { name: '새 대화' }).click()
    await expect(page.getByRole('dialog')).toBeHidden()
    await expect(page.getByText('무엇을 해 볼까요?')).toBeVisible()
  })
})

test('a link signs in once, and signing out holds', async ({ page, ambit }) => {
  await ambit.setUp()
  const link = await ambit.link()
  await page.goto(link)
  await send(page, '', 'ControlOrMeta+k')
  await page.getByRole('option', { name: 'Sign out of this browser' }).click()
  await expect(page.getByRole('heading', { name: 'Sign in from your terminal' })).toBeVisible()
  await page.goto(link)
  await expect(page.getByRole('alert')).toHaveText('That link was used already, or has expired.')
  await page.goto(await ambit.link())
  await expect(composer(page)).toBeVisible()
})
