import type { BrowserContext, Locator, Page } from '@playwright/test'
import { readFileSync } from 'node:fs'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible } from '../harness'
import { approval, button, command, expectAnswer } from '../harness/screen'
import { choose, connect, relayToken, row, test } from './outside'

const dialogOf = (page: Page, name: string) => page.getByRole('dialog', { name, exact: true })
const state = (page: Page, name: string) => row(page, name).getByRole('status')

/** Does something in the window that a click opens. Then it comes back, since a page behind another is slow. */
async function visit<Result>(page: Page, opener: Locator, act: (tab: Page) => Promise<Result>) {
  const [tab] = await Promise.all([page.context().waitForEvent('page'), opener.click()])
  const result = await act(tab)
  await page.bringToFront()
  return result
}

const link = (page: Page, name: string) => page.getByRole('link', { name })

/** Collects all that Ambit and the relay send to any window, the event stream included, but for the app's own files. */
async function overhear(context: BrowserContext, page: Page) {
  const heard: string[] = []
  await context.route(
    (url) => url.protocol === 'http:' && !/^\/(assets|api\/v1\/events)/.test(url.pathname),
    async (route) => {
      // A request that is under way as its window closes has nobody to answer.
      const response = await route.fetch({ maxRedirects: 0 }).catch(() => undefined)
      if (response) heard.push(JSON.stringify([response.url(), response.headers()]), await response.text())
      await (response ? route.fulfill({ response }) : route.abort())
    },
  )
  const session = await context.newCDPSession(page)
  const keep = (base64 = '') => heard.push(Buffer.from(base64, 'base64').toString())
  session.on('Network.dataReceived', ({ data }) => keep(data))
  session.on('Network.responseReceived', async ({ requestId, response }) => {
    if (response.mimeType === 'text/event-stream')
      await session.send('Network.streamResourceContent', { requestId }).then(
        ({ bufferedData }) => keep(bufferedData),
        () => undefined, // a reload has ended it
      )
  })
  await session.send('Network.enable')
  return heard
}

test('a further account is named, and refused if it is the first one again', async ({ page, ambit, outside }) => {
  await ambit.setUp()
  await connect(ambit, 'github', { method: 'token', values: { token: await outside.token('github') } })
  await ambit.open(page, routes.connections())
  await choose(page, 'GitHub', 'Add another account')
  await page.getByLabel('Name', { exact: true }).fill('Work')
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  const dialog = dialogOf(page, 'Connect GitHub (work)')
  await dialog.getByLabel('Token', { exact: true }).fill(await outside.token('github'))
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('already connected as github')

  await ambit.api.DELETE('/api/v1/connections/{name}', {
    params: { path: { name: 'github' }, query: { keep_token: true } },
  })
  await dialog.getByLabel('Token', { exact: true }).press('Enter')
  await expect(state(page, 'GitHub (work)')).toHaveText('Connected')
  await expect(state(page, 'GitHub')).toHaveText('Not connected')
})

test.describe('with no vault yet', () => {
  test.use({ passphrase: '' })

  test('a sign-in is refused, finished by a pasted address, lapses, is renewed and is revoked', async ({
    page,
    ambit,
    outside,
  }) => {
    await ambit.setUp()
    await ambit.open(page, routes.connections())
    await button(page, 'Connect Google').click()
    const dialog = dialogOf(page, 'Connect Google')
    const steps = dialog.getByRole('list', { name: 'Set-up steps' })
    await expect(steps).toContainText('gmail.compose')
    await dialog.getByLabel('Read-only').check()
    await expect(steps).not.toContainText('gmail.compose')
    await dialog.getByLabel('Client ID').fill(outside.app.client_id)
    await dialog.getByLabel('Client secret').fill(outside.app.client_secret)
    await expectAccessible(page)
    await page.keyboard.press('Enter')
    await page.getByLabel('Passphrase', { exact: true }).fill('a passphrase for tests')
    await page.getByLabel('Repeat').fill('a passphrase for tests')
    await page.keyboard.press('Enter')

    const signInPage = link(page, 'Open accounts.google.com')
    await visit(page, signInPage, (tab) => link(tab, 'Deny').click())
    await expect(dialog.getByRole('alert')).toContainText('access_denied')

    // On another machine, the browser would end at an address that does not load.
    await dialog.getByRole('button', { name: 'Continue' }).click()
    const address = await visit(page, signInPage, (tab) => link(tab, 'Allow').getAttribute('href'))
    await dialog.getByText('another machine').click()
    await dialog.getByLabel('Paste the address').fill(`${address}of-another-sign-in`)
    await page.keyboard.press('Enter')
    await expect(dialog.getByRole('alert')).toContainText('not the address at which this sign-in ended')
    await dialog.getByLabel('Paste the address').fill(` ${address} `)
    await page.keyboard.press('Enter')
    await expect(dialog).toBeHidden()
    await expect(state(page, 'Google')).toHaveText('Connected')
    await row(page, 'Google')
      .getByText(/\d+ scopes/)
      .click()
    await expect(row(page, 'Google')).toContainText(/Read-only.*me@example.com.*gmail\.readonly.*gmail_search/)
    await expect(row(page, 'Google')).not.toContainText('gmail_send')

    await outside.revoke('google')
    await button(page, 'Test Google').click()
    await button(page, 'Sign in again').click()
    await expect(dialog.getByLabel('Client secret')).toHaveValue('')
    await dialog.getByRole('button', { name: 'Continue' }).click()
    await visit(page, signInPage, (tab) => link(tab, 'Allow').click())
    await expect(dialog).toBeHidden()
    await expect(state(page, 'Google')).toHaveText('Connected')
    expect(await outside.grants('google')).toHaveLength(1)
    await choose(page, 'Google', 'Disconnect')
    await button(page, 'Disconnect').click()
    await expect(state(page, 'Google')).toHaveText('Not connected')
    expect(await outside.grants('google')).toEqual([])
  })
})

test('a device code, a pasted token and a relay connect, and no token reaches the browser', async ({
  page,
  context,
  ambit,
  outside,
  relay,
}) => {
  const heard = await overhear(context, page)
  await ambit.setUp()
  await ambit.open(page, routes.connections())
  const dialog = page.getByRole('dialog')

  await button(page, 'Connect GitHub').click()
  await dialog.getByLabel('Sign in with a code').check()
  await dialog.getByLabel('Client ID').fill(outside.app.client_id)
  await page.keyboard.press('Enter')
  const code = await dialog.getByRole('code').innerText()
  await page.reload()
  await row(page, 'GitHub').getByRole('button', { name: 'Continue' }).click()
  await visit(page, link(page, 'Open github.com'), async (tab) => {
    await tab.getByLabel('Code').fill(code)
    await button(tab, 'Allow').click()
  })
  await expect(dialog).toBeHidden()
  await expect(row(page, 'GitHub')).toContainText('developer')

  await command(page, 'Connect Slack')
  await dialog.getByLabel('Paste a user token').check()
  await expect(dialog.getByRole('group', { name: 'The text for step 1' })).toContainText('"chat:write"')
  await dialog.getByLabel('User OAuth Token').fill('xoxp-not-known')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('Slack does not accept the token')
  await dialog.getByLabel('User OAuth Token').fill(await outside.token('slack'))
  await page.keyboard.press('Enter')
  await expect(dialog).toBeHidden()
  await row(page, 'Slack').getByRole('switch').click()
  await expect(state(page, 'Slack')).toHaveText('Off')
  await choose(page, 'Slack', 'Disconnect')
  await dialog.getByLabel('Leave the token valid').check()
  await button(page, 'Disconnect').click()
  await expect(state(page, 'Slack')).toHaveText('Not connected')

  await connect(ambit, 'notion', { method: 'token', values: { token: await outside.token('notion') } })
  await choose(page, 'Notion', 'Disconnect')
  await button(page, 'Disconnect').click()
  await expect(dialogOf(page, 'The token may still be valid').getByRole('link')).toHaveAttribute('href', /notion/)
  await button(page, 'Done').click()

  await button(page, 'Use a relay').click()
  await dialog.getByLabel('Address').fill(relay)
  await dialog.getByLabel('Token').fill(relayToken)
  await page.keyboard.press('Enter')
  await button(page, 'Connect Google').click()
  await expect(dialog.getByLabel('Sign in with your team')).toBeChecked()
  await button(page, 'Continue').click()
  await visit(page, button(page, /^Sign in through 127/), (popup) => link(popup, 'Allow').click({ noWaitAfter: true }))
  await expect(dialog).toBeHidden()
  await button(page, 'Test Google').click()
  await expect(page.getByText('Google works: me@example.com').first()).toBeVisible()
  await expectAccessible(page)

  const grants = (await Promise.all(['google', 'slack', 'github', 'notion'].map(outside.grants))).flat()
  expect(grants).toHaveLength(4)
  const stored = JSON.stringify(await context.storageState({ indexedDB: true }))
  const all = [...heard, stored].join('\n')
  for (const part of ['ambit-relay-sign-in', 'me@example.com', '"topic":"connections"']) expect(all).toContain(part)
  const secrets = [relayToken, outside.app.client_secret, ...grants.flatMap(({ Access, Refresh }) => [Access, Refresh])]
  expect(secrets.filter((secret) => all.includes(secret))).toEqual([])
  await context.unrouteAll({ behavior: 'ignoreErrors' })
})

test('a wallet is made, pays once allowed, is backed up, and comes back from its backup', async ({
  page,
  context,
  ambit,
  model,
  outside,
}) => {
  await ambit.setUp()
  await ambit.open(page, routes.connections())
  const [dialog, wallet] = [dialogOf(page, 'Connect Solana'), row(page, 'Solana')]
  await button(page, 'Connect Solana').click()
  await dialog.getByLabel('Create a wallet').check()
  await button(page, 'Connect').click()
  await expect(wallet).toContainText('Ambit has the only copy of this key')
  const address = /[1-9A-HJ-NP-Za-km-z]{32,44}/.exec(await wallet.innerText())?.[0] ?? ''

  const { payee } = outside.seeded
  await outside.fund(address)
  model.reply({ calls: [['solana_send', { to: payee, amount: '0.05' }]] }, 'Paid.')
  await ambit.open(page, routes.conversation(await ambit.converse('Pay the invoice')))
  for (const shown of ['Send SOL?', '0.05 SOL', payee, '0.000005 SOL', 'devnet'])
    await expect(approval(page)).toContainText(shown)
  await expect(approval(page).getByRole('button')).toHaveText([/^Allow/, 'Deny'])
  expect(await outside.lamports(payee)).toBe(0)
  await button(page, 'Allow').click()
  await expectAnswer(page, 'Paid.')
  expect(await outside.lamports(payee)).toBe(50_000_000)

  await ambit.open(page, routes.connections())
  await choose(page, 'Solana', 'Settings')
  await page.getByLabel('Network').selectOption('mainnet')
  await button(page, 'Save').click()
  await expect(page.getByLabel('Yes, I mean to use mainnet')).toBeFocused()
  await page.keyboard.press('Space')
  await button(page, 'Save').click()
  await expect(wallet).toContainText('mainnet')

  await choose(page, 'Solana', 'Disconnect')
  await expect(button(page, 'Disconnect')).toBeDisabled()
  await button(page, 'Back up the key').click()
  await page.getByLabel('Passphrase for the backup').fill('a passphrase for the backup')
  await page.getByLabel('Repeat it').fill('a passphrase for the backup')
  await page.keyboard.press('Enter')
  const backup = readFileSync(await dialogOf(page, 'The key is backed up').locator('pre').innerText(), 'utf8')
  await button(page, 'Done').click()
  await button(page, 'Cancel').click()

  await choose(page, 'Solana', 'Connect again')
  await expect(dialog).toContainText(`This deletes Ambit’s key to ${address}`)
  await expect(dialog.getByLabel('Create a wallet')).not.toBeChecked()
  await dialog.getByLabel('Create a wallet').check()
  await expect(button(page, 'Connect')).toBeDisabled()
  await button(page, 'Cancel').click()
  await choose(page, 'Solana', 'Disconnect')
  await button(page, 'Disconnect').click()

  await button(page, 'Connect Solana').click()
  await dialog.getByLabel('Import a key').check()
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  await page.evaluate((text) => navigator.clipboard.writeText(text), backup)
  await dialog.getByLabel('Private key').press('ControlOrMeta+v')
  await dialog.getByLabel('passphrase').fill('a passphrase for the backup')
  await page.keyboard.press('Enter')
  await expect(wallet).toContainText(address)
})
