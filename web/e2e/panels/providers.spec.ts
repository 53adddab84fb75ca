import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders } from 'node:http'
import type { AddressInfo } from 'node:net'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'

const key = 'a-dummy-key-from-the-sign-in'

/** OpenRouter's sign-in and list of models, with a user who agrees at once. */
async function startOpenRouter() {
  const listings: IncomingHttpHeaders[] = []
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://localhost')
    if (url.pathname === '/auth')
      response.writeHead(302, { location: `${url.searchParams.get('callback_url')}?code=c` })
    if (url.pathname === '/api/v1/models') listings.push(request.headers)
    response.end(JSON.stringify(url.pathname === '/api/v1/auth/keys' ? { key } : { data: [{ id: 'swift-1' }] }))
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/v1`, listings }
}

test('a provider gets its key from a sign-in, and keeps a header', async ({ page, ambit }) => {
  const service = await startOpenRouter()
  await ambit.api.PUT('/api/v1/providers/{name}', {
    params: { path: { name: 'openrouter' } },
    body: { base_url: service.url, model: 'swift-1' },
  })
  await ambit.open(page, routes.settings('providers'))
  const dialog = page.getByRole('dialog')
  await page.getByRole('button', { name: 'Edit OpenRouter' }).click()
  await dialog.getByText('More options').click()
  await dialog.getByLabel('Headers').fill('X-Team: blue-0123')
  await expectAccessible(page)
  await dialog.getByRole('button', { name: 'Sign in with OpenRouter' }).click()
  await expect(dialog.getByRole('status')).toContainText('1 model')
  expect(service.listings.at(-1)).toMatchObject({ authorization: `Bearer ${key}`, 'x-team': 'blue-0123' })
  await dialog.getByRole('button', { name: 'Save' }).click()
  await expect(page.getByText('key in the vault')).toBeVisible()
  await page.getByRole('button', { name: 'Edit OpenRouter' }).click()
  await dialog.getByText('More options').click()
  await expect(dialog).toContainText('Saved: X-Team.')
  await expect(dialog.getByLabel('Headers')).toBeEmpty()
})

test('each kind of preset asks for what it needs', async ({ page, ambit }) => {
  await ambit.setUp()
  await ambit.open(page, routes.settings('providers'))
  await page.getByRole('button', { name: 'Add a provider' }).click()
  const dialog = page.getByRole('dialog')
  const choose = (name: string) => dialog.getByRole('button', { name, exact: true }).click()
  await choose('Azure')
  await expect(dialog.getByLabel('Azure resource')).toBeFocused()
  await choose('Bedrock')
  await expect(dialog.getByLabel('Region')).toBeFocused()
  await choose('Vertex')
  await expect(dialog).toContainText('--key-command')
  await expectAccessible(page)
  await choose('ChatGPT')
  await expect(dialog.getByRole('button', { name: 'Continue with ChatGPT' })).toBeVisible()
  await expect(dialog.getByLabel('API key')).toBeHidden()
})
