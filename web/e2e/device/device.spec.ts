import { existsSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible } from '../harness'
import { button, expectAnswer, send } from '../harness/screen'
import { gguf, repository, test } from './hub'

test('a first run downloads a model, and the tab loads the engine only to run it', async ({ page, ambit, hub }) => {
  const fetched: string[] = []
  page.context().on('request', (request) => fetched.push(request.url()))
  await ambit.open(page)
  await page.getByRole('button', { name: /^In the browser/ }).click()
  const row = (name: string) => page.getByRole('listitem').filter({ hasText: name })
  await expect(row('Recommended')).toContainText('Qwen3.5 0.8B')
  await expect(row('Qwen3.5 9B')).toContainText(/Too large for a browser.*5\.7 GB · Apache-2\.0/)
  await expect(button(page, 'Download: Qwen3.5 9B')).toBeDisabled()

  const other = page.getByLabel('Another model')
  await other.fill('example/missing')
  await other.press('Enter')
  await expect(page.getByRole('alert')).toContainText('There is no repository example/missing')
  hub.fault = 'stall'
  await other.fill(` https://huggingface.co/${repository} `)
  await other.press('Enter')
  await expect(page.getByRole('progressbar', { name: 'Download of tiny' })).toBeVisible()
  const part = join(ambit.home, '.ambit/models/tiny.part')
  await expect.poll(() => statSync(part, { throwIfNoEntry: false })?.size).toBe(gguf().length / 2)
  await button(page, 'Stop: tiny').press('Enter')
  await expect(row('tiny')).toContainText('Stopped at 1 MB of 2 MB')
  await expectAccessible(page)
  hub.fault = undefined
  await expect(button(page, 'Resume: tiny')).not.toHaveAttribute('aria-busy')
  await page.keyboard.press('Enter')
  await expect(button(page, 'Use: tiny')).toBeFocused()
  expect(hub.starts).toEqual([0, gguf().length / 2])
  await expect(button(page, 'Use: tiny')).not.toHaveAttribute('aria-busy')
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: /without a folder/ }).click()

  expect(fetched.filter((url) => /wasm|engine/.test(url))).toEqual([])
  await send(page, 'Hello')
  // These are llama.cpp's words, so its WebAssembly has run under the policy.
  await expect(page.getByText(/could not load tiny \(.*error loading model/)).toBeVisible()
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(true)
  expect(fetched.filter((url) => new URL(url).origin !== ambit.origin)).toEqual([])
})

test.describe('with a server running', () => {
  test.use({ discoverable: true })

  test('one click takes its model, and Settings keeps the others', async ({ page, ambit, model, hub }) => {
    await ambit.open(page)
    await button(page, `Use ${model.models[1]}`).click()
    await page.getByRole('button', { name: /without a folder/ }).click()
    model.reply('Hello from the server.')
    await send(page, 'Hello')
    await expectAnswer(page, 'Hello from the server.')

    await button(page, `Model: ${model.models[1]}`).click()
    await page.getByRole('option', { name: 'Models on this device' }).click()
    await page.getByRole('radio', { name: /^llama\.cpp/ }).click()
    await expect(page.getByText('install llama.cpp')).toBeVisible()
    const [other, file] = [page.getByLabel('Another model'), join(ambit.home, 'my model.gguf')]
    hub.fault = 'corrupt'
    await other.fill(repository)
    await other.press('Enter')
    await expect(page.getByRole('alert')).toContainText("does not have the hub's SHA-256")
    await expect(other).toHaveValue('')
    writeFileSync(file, gguf())
    await other.fill(`"${file}"`)
    await other.press('Enter')
    await expect(button(page, 'Make default: my-model')).toBeDisabled()
    await expectAccessible(page)

    writeFileSync(join(ambit.home, 'llama-server'), '', { mode: 0o755 })
    await button(page, 'Check again').click()
    await button(page, 'Make default: my-model').click()
    await expect(page.getByText('Default', { exact: true })).toBeVisible()
    await page.goto(ambit.origin)
    await button(page, 'Model: my-model').click()
    await expect(page.getByRole('group', { name: 'llama.cpp, run by Ambit' })).toContainText('my-model')
    await expect(page.getByRole('group', { name: 'In the browser' })).toContainText('my-model')

    await page.goto(ambit.origin + routes.settings('device'))
    await button(page, 'Remove my-model').click()
    await button(page, 'Remove').click()
    await expect(page.getByText('my-model')).toHaveCount(0)
    expect(existsSync(file)).toBe(true)
  })
})
