import { AxeBuilder } from '@axe-core/playwright'
import { expect, type Page } from '@playwright/test'
import type { Ambit } from './ambit'
import { painted } from './screen'

/** Fails if axe finds anything serious on the page as it stands. */
export async function expectAccessible(page: Page) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ['violations'] })
    .analyze()
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  )
}

const looks = [
  ['light', 'ko'],
  ['dark', 'ko'],
  ['dark', 'en'],
  ['light', 'en'],
] as const

/** Saves the page in both themes and languages, and at phone width, under screenshots/. It ends in light English. */
export async function photograph(page: Page, ambit: Ambit, name: string) {
  const save = (look: string) => page.screenshot({ path: `screenshots/${name}-${look}.png`, animations: 'disabled' })
  for (const [theme, language] of looks) {
    await ambit.api.PATCH('/api/v1/settings', { body: { theme, language } })
    await expect(page.locator(`html[lang=${language}][data-theme=${theme}]`)).toBeAttached()
    await save(`${theme}-${language}`)
  }
  const size = page.viewportSize()
  await page.setViewportSize({ width: 390, height: 800 })
  await painted(page)
  await save('phone')
  if (size) await page.setViewportSize(size)
}
