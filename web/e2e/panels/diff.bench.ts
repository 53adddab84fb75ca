import type { Page } from '@playwright/test'
import { expect, test } from '../harness'
import { command, numbered, runSteps } from './scenes'

const source = numbered(
  5000,
  (n) => `  const value${n} = compute(items[${n}], 'label ${n}', { retries: 3 }) // step ${n}`,
)

/** Scrolls by some pixels each frame, and returns the time between frames. */
function scrollFrames(page: Page, pixels: number) {
  return page.getByRole('group', { name: 'Diff' }).evaluate(async (list, step) => {
    const frame = () => new Promise<number>((resolve) => requestAnimationFrame(resolve))
    const gaps: number[] = []
    for (let last = await frame(); gaps.length < 600;) {
      list.scrollTop += step
      const now = await frame()
      gaps.push(now - last)
      last = now
    }
    return gaps.sort((a, b) => a - b)
  }, pixels)
}

test('a 10,000-line diff scrolls smoothly', async ({ page, ambit, repo }) => {
  repo.commit({ 'big.ts': source })
  const { review } = await runSteps(ambit, repo, [
    command("sed 's/compute/derive/' big.ts > new.ts && mv new.ts big.ts"),
  ])
  await ambit.open(page, review)
  await expect(page.getByRole('option')).toContainText('+5,000−5,000')

  await page.addInitScript(() => {
    new MutationObserver(() => document.querySelector('.diff-line') && performance.mark('drawn')).observe(document, {
      childList: true,
      subtree: true,
    })
  })
  await page.reload()
  await expect(page.locator('.diff-line .hljs-keyword').first()).toBeVisible()
  const drawn = await page.evaluate(() => performance.getEntriesByName('drawn')[0]?.startTime)
  console.log(`10,000-line diff: first lines ${drawn?.toFixed(0)} ms after a reload`)

  for (const layout of ['Unified', 'Split']) {
    await page.getByRole('radio', { name: layout }).click()
    const gaps = await scrollFrames(page, 100)
    const [median, p95, worst] = [0.5, 0.95, 1].map((share) => gaps[Math.ceil(share * gaps.length) - 1]?.toFixed(1))
    const rows = await page.locator('.diff-line').count()
    console.log(
      `${layout}, 100 px a frame: median ${median} ms, 95th percentile ${p95} ms, worst ${worst} ms a frame; ${rows} lines in the page`,
    )
  }
})
