// The real WebAssembly build with a real model. It checks the way there, not the answer's quality.
import { expect, test } from '../harness'
import { button, send, transcript } from '../harness/screen'

const file = process.env.AMBIT_LIVE_GGUF ?? ''

test.skip(!file, 'AMBIT_LIVE_GGUF names no model; make test-live sets it')

test('a model answers in a tab, until it is stopped', async ({ page, ambit }) => {
  await ambit.open(page)
  await page.getByRole('button', { name: /^In the browser/ }).click()
  await page.getByLabel('Another model').fill(file)
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: /^Use: / }).click()
  await page.getByRole('button', { name: /without a folder/ }).click()

  await send(page, 'Write a very long story about a lighthouse.')
  await expect(transcript(page)).toContainText(/Reading the conversation: \d+%/, { timeout: 60_000 })
  await expect(page.locator('[data-kind=text]')).toContainText(/\p{L}+ \p{L}+ \p{L}+/u, { timeout: 100_000 })
  await page.keyboard.press('ControlOrMeta+.')
  await expect(button(page, 'Stop')).toBeHidden()
  await expect(page.getByRole('alert')).toHaveCount(0)
})
