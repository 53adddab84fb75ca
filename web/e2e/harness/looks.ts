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

/** The placeholders and options that do not fit in their fields, and what sticks out of the window. */
export const cutOff = (page: Page) =>
  page.evaluate(() => {
    const ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D
    const arrowWidth = 18
    const controls = document.querySelectorAll<HTMLElement>('input, textarea, select, .button, .dialog-body')
    return [...controls].flatMap((control) => {
      if (!control.checkVisibility()) return []
      const style = getComputedStyle(control)
      ruler.font = style.font
      const room = control.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight) + 1
      const wider = (than: number) => (text: string) => ruler.measureText(text).width > than
      if (control.getBoundingClientRect().right > innerWidth) return [control.outerHTML]
      if (control instanceof HTMLSelectElement)
        return [...control.options].map(({ text }) => text).filter(wider(room - arrowWidth))
      if (control.matches('.dialog-body')) return control.scrollWidth > control.clientWidth ? ['the dialog'] : []
      const hint = control.matches(':placeholder-shown') ? [control.getAttribute('placeholder') ?? ''] : []
      if (control instanceof HTMLInputElement) return hint.filter(wider(room))
      return control.scrollHeight > control.clientHeight + 1 ? hint : []
    })
  })

export const phone = { width: 360, height: 800 }

/** Sets how the app looks, and waits until it does. */
export async function setLook(page: Page, ambit: Ambit, language: 'en' | 'ko', theme: 'light' | 'dark' = 'light') {
  await ambit.api.PATCH('/api/v1/settings', { body: { theme, language } })
  await expect(page.locator(`html[lang=${language}][data-theme=${theme}]`)).toBeAttached()
  await painted(page)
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
    await setLook(page, ambit, language, theme)
    await save(`${theme}-${language}`)
  }
  const size = page.viewportSize()
  await page.setViewportSize(phone)
  for (const language of ['ko', 'en'] as const) {
    await setLook(page, ambit, language)
    await save(`phone-${language}`)
    expect.soft(await cutOff(page), `${name} at phone width, in ${language}`).toEqual([])
  }
  if (size) await page.setViewportSize(size)
}
