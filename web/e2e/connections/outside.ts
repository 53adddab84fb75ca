// The outside services, as test/services fakes them. The binary and the browser reach them, and nothing else, by its proxy.
import type { Page } from '@playwright/test'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { dirname, join } from 'node:path'
import type { Schemas } from '../../src/api/types'
import { expect, test as base } from '../harness'
import { firstLine, type Ambit } from '../harness/ambit'
import type { Reply } from '../harness/model'
import { button } from '../harness/screen'

interface Printed {
  proxy: string
  authority: string
  control: string
  /** The OAuth app that every fake knows. */
  app: { client_id: string; client_secret: string }
  seeded: Record<'report' | 'hostile' | 'event' | 'thread' | 'repository' | 'page' | 'payee', string>
}

interface Grant {
  Access: string
  Refresh: string
  Scopes: string[]
}

interface Written {
  mails: { To: string[]; Cc: string[]; Bcc: string[]; Subject: string; Body: string }[]
  messages: { Name: string; Text: string; Thread: string; Notified: string[] | null }[]
  issues: { Title: string; Body: string; Head: string; Base: string }[]
  /** The host of each request so far. */
  hosts: string[]
}

function outsideAt(printed: Printed) {
  const ask = async <Answer>(method: string, path: string) =>
    (await (await fetch(printed.control + path, { method })).json()) as Answer
  return {
    ...printed,
    written: () => ask<Written>('GET', '/written'),
    grants: (service: string) => ask<Grant[]>('GET', `/grants/${service}`),
    /** Makes a token, as on the service's own page. */
    token: async (service: string) => (await ask<Grant>('POST', `/grants/${service}`)).Access,
    revoke: (service: string) => ask('DELETE', `/grants/${service}`),
    /** Gives an address one SOL on devnet. */
    fund: (address: string) => ask('POST', `/wallets/${address}`),
    lamports: (address: string) => ask<number>('GET', `/wallets/${address}`),
  }
}

export type Outside = ReturnType<typeof outsideAt>

export const relayToken = 'a-token-for-the-relay-of-the-tests'

export const test = base.extend<{ outside: Outside; relay: string }>({
  outside: async ({ home }, provide) => {
    const program = join(dirname(process.env.AMBIT_BIN ?? ''), 'test-services')
    const services = spawn(program, [join(home, 'authority.pem')], { env: { PATH: process.env.PATH, HOME: home } })
    await provide(outsideAt(JSON.parse(await firstLine(services)) as Printed))
    if (services.kill()) await once(services, 'exit')
  },
  variables: ({ outside }, provide) =>
    provide({ HTTPS_PROXY: outside.proxy, HTTP_PROXY: outside.proxy, SSL_CERT_FILE: outside.authority }),
  proxy: ({ outside }, provide) => provide({ server: outside.proxy, bypass: '127.0.0.1,localhost' }),
  ignoreHTTPSErrors: true,
  /** The address of a real relay, which has an app for Google. */
  relay: async ({ home, variables, outside: { app } }, provide) => {
    const apps = { GOOGLE_CLIENT_ID: app.client_id, GOOGLE_CLIENT_SECRET: app.client_secret }
    const env = { HOME: home, AMBIT_RELAY_TOKEN: relayToken, ...apps, ...variables }
    const relay = spawn(process.env.AMBIT_BIN ?? '', ['relay', '--listen', '127.0.0.1:0'], { env })
    await provide(await firstLine(relay))
    if (relay.kill('SIGKILL')) await once(relay, 'exit')
  },
})

export const row = (page: Page, name: string) => page.getByRole('listitem', { name, exact: true })

export async function choose(page: Page, name: string, item: string) {
  await button(page, `More for ${name}`).click()
  await page.getByRole('menuitem', { name: item }).click()
}

export async function connect(ambit: Ambit, name: string, body: Schemas['ConnectionChoice']) {
  return (await ambit.api.PUT('/api/v1/connections/{name}', { params: { path: { name } }, body })).data
}

/** Connects Google, Slack and GitHub by the API. */
export async function connectAll(page: Page, ambit: Ambit, outside: Outside) {
  for (const name of ['slack', 'github'])
    await connect(ambit, name, { method: 'token', values: { token: await outside.token(name) } })
  await page.goto((await connect(ambit, 'google', { values: outside.app }))?.sign_in?.url ?? '')
  await page.getByRole('link', { name: 'Allow' }).click()
  const google = async () =>
    (await ambit.api.GET('/api/v1/connections')).data?.items.find(({ name }) => name === 'google')
  await expect.poll(google, { intervals: [20, 50, 100] }).toMatchObject({ state: 'connected' })
}

/** A reply that calls one of many tools, which lie behind call_tool. */
export const calling = (name: string, input: object): Reply => ({ calls: [['call_tool', { name, arguments: input }]] })
