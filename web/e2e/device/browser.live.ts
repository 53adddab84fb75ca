// The real WebAssembly build with a real model. It checks the way there, not the answer's quality.
import { expect, test } from '../harness'
import { send, transcript } from '../harness/screen'

const file = process.env.AMBIT_LIVE_GGUF ?? ''
const patient = { timeout: 100_000 }

test.skip(!file, 'AMBIT_LIVE_GGUF names no model; make test-live sets it')

test('a first run leads to an answer from a model in the tab', async ({ page, ambit }) => {
  await ambit.open(page)
  await page.getByRole('button', { name: /^In the browser/ }).click()
  await page.getByLabel('Another model').fill(file)
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: /^Use: / }).click()
  await page.getByRole('button', { name: /without a folder/ }).click()

  const reading = page.waitForRequest((request) => Boolean(request.postData()?.includes('prompt_progress')), patient)
  await send(page, 'Write a very long story about a lighthouse.')
  await reading
  // So small a model may also begin with a call.
  await expect(transcript(page).locator('[data-kind=text], [data-kind=tool]').first()).toContainText(/\p{L}/u, patient)
})
