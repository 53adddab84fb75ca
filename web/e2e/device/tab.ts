// A real model in the tab, for the live test and the benchmark.
import type { Page } from '@playwright/test'
import type { Schemas } from '../../src/api/types'
import { routes } from '../../src/platform/routes'
import type { Ambit } from '../harness/ambit'
import type { Repository } from '../harness/repository'

export const modelFile = process.env.AMBIT_LIVE_GGUF ?? ''

/** Takes the first run as far as the choice of a folder. */
export async function chooseModel(page: Page, ambit: Ambit) {
  await ambit.open(page)
  await page.getByRole('button', { name: /^In the browser/ }).click()
  await page.getByLabel('Another model').fill(modelFile)
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: /^Use: / }).click()
  await page.getByRole('button', { name: /without a folder/ }).waitFor()
}

/** Asks what only a file can tell. In answer mode, whatever the model tries, no approval holds the run up. */
export async function askAboutFile(page: Page, ambit: Ambit, repo: Repository) {
  const workspace = repo.path
  repo.write({ 'notes.txt': 'The door code is 4721.\n' })
  await ambit.api.PUT('/api/v1/workspaces/trust', { params: { query: { workspace } }, body: { approval: 'ask' } })
  // The page that is open would begin to load the model, and then be left.
  await page.goto('about:blank')
  const id = await ambit.converse('What is the door code in notes.txt?', { workspace, settings: { mode: 'answer' } })
  await ambit.open(page, routes.conversation(id))
}

/** Passes on what the tab tells Ambit about its turns. */
export function onReport(page: Page, hear: (report: Schemas['BrowserReport']) => void) {
  page.on('request', (request) => {
    if (request.url().endsWith('/reports')) hear(request.postDataJSON() as Schemas['BrowserReport'])
  })
}
