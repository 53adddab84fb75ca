// The parts of the page that most tests touch, found as a user finds them.
import { expect, type Page } from '@playwright/test'

export const composer = (page: Page) => page.locator('textarea#composer')
export const transcript = (page: Page) => page.getByRole('region', { name: 'Transcript' })
export const approval = (page: Page) => page.getByRole('region', { name: 'Approval needed' })
export const question = (page: Page) => page.getByRole('region', { name: 'Answer needed' })
export const conversations = (page: Page) => page.getByRole('navigation', { name: 'Conversations' })
export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })

export async function send(page: Page, text: string, key = 'Enter') {
  await composer(page).fill(text)
  await composer(page).press(key)
}

/** Runs a command of the palette from the keyboard. */
export async function command(page: Page, label: string) {
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('dialog').getByRole('combobox').fill(label)
  await expect(page.getByRole('option', { selected: true })).toContainText(label)
  await page.keyboard.press('Enter')
}

/** Waits until the page has drawn what it has been given so far. */
export const painted = (page: Page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))))

/** Holds back the page's requests of one method, as a slow tunnel would, until they are released. */
export async function holdRequests(page: Page, method: string) {
  let release!: () => void
  const released = new Promise<void>((resolve) => (release = resolve))
  await page.route('**/api/v1/**', async (route) => {
    if (route.request().method() === method) await released
    await route.continue()
  })
  return { release }
}

/** Waits until a run has ended with this answer. Its text shows sooner, while a message would still steer the run. */
export async function expectAnswer(page: Page, text: string | RegExp) {
  await expect(transcript(page)).toContainText(text)
  await expect(button(page, 'Ask again')).toBeVisible()
}

/** One of the user's messages. A new row is hidden until it is measured, so "the last" may be the one before. */
export const message = (page: Page, text: string) => transcript(page).getByRole('article').filter({ hasText: text })
