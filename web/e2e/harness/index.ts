// The fixtures of the browser tests. Only the model is fake.
import { test as base, expect } from '@playwright/test'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Ambit } from './ambit'
import { FakeModel } from './model'
import { Repository } from './repository'

export { expect }
export { expectAccessible, photograph } from './looks'

interface Fixtures {
  /** Option: the vault's passphrase in the environment. Empty leaves the vault to the test. */
  passphrase: string
  /** Option: whether discovery finds the fake model. It never probes anything else. */
  discoverable: boolean
  /** Further variables for the binary. */
  variables: Record<string, string>
  home: string
  model: FakeModel
  repo: Repository
  ambit: Ambit
  /** Fails a test during which a page threw, or broke the content security policy. */
  faults: string[]
}

export const test = base.extend<Fixtures>({
  passphrase: ['a passphrase for tests', { option: true }],
  discoverable: [false, { option: true }],
  variables: {},
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  home: async ({}, provide) => {
    const home = realpathSync(mkdtempSync(join(tmpdir(), 'ambit-')))
    await provide(home)
    rmSync(home, { recursive: true, force: true, maxRetries: 3 })
  },
  // oxlint-disable-next-line no-empty-pattern -- as above
  model: async ({}, provide) => {
    const model = new FakeModel()
    await model.start()
    await provide(model)
    model.stop()
  },
  repo: async ({ home }, provide) => provide(new Repository(join(home, 'storefront'))),
  ambit: async ({ home, model, passphrase, discoverable, variables }, provide) => {
    const ambit = new Ambit(home, model, {
      AMBIT_VAULT_TIMEOUT: '0',
      ...(passphrase && { AMBIT_PASSPHRASE: passphrase }),
      ...(discoverable && { AMBIT_DISCOVER: model.url }),
      ...variables,
    })
    await ambit.start()
    await provide(ambit)
    await ambit.stop()
  },
  faults: [
    async ({ context }, provide) => {
      const faults: string[] = []
      context.on('weberror', (error) => faults.push(String(error.error().stack)))
      context.on(
        'console',
        (message) => message.text().includes('Content Security Policy') && faults.push(message.text()),
      )
      await provide(faults)
      expect(faults).toEqual([])
    },
    { auto: true },
  ],
})
