import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, photograph } from '../harness'
import { button } from '../harness/screen'
import { gguf, repository, test } from './hub'

test.use({ discoverable: true, viewport: { width: 1100, height: 1250 } })

test('models on this device', async ({ page, ambit, hub }) => {
  await ambit.open(page)
  await page.getByRole('button', { name: /^llama\.cpp, run/ }).click()
  await expect(button(page, 'Check again')).toBeVisible()
  await photograph(page, ambit, 'device-first-run')

  const path = join(ambit.home, 'my-model.gguf')
  writeFileSync(path, gguf())
  await ambit.api.POST('/api/v1/device/models', { body: { path } })
  await page.getByRole('button', { name: /^In the browser/ }).click()
  await button(page, 'Use: my-model').click()
  await button(page, 'Continue without a folder').click()
  hub.fault = 'stall'
  await ambit.api.POST('/api/v1/device/downloads', { body: { model: repository } })
  await page.goto(ambit.origin + routes.settings('device'))
  await button(page, 'Download: Qwen3.5 0.8B').click()
  await expect(page.getByRole('alert')).toBeVisible()
  await photograph(page, ambit, 'device-settings')

  await page.goto(ambit.origin)
  await button(page, 'Model: my-model').click()
  await expect(page.getByRole('option', { name: /my-model/ })).toBeVisible()
  await photograph(page, ambit, 'device-picker')
})
