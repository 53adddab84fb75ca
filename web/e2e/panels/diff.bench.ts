import type { Page } from '@playwright/test'
import { expect, test } from '../harness'
import { command, numbered, runSteps } from '../harness/scenes'
import { spread } from '../harness/spread'

const source = numbered(
  5000,
  (n) => `  const value${n} = compute(items[${n}], 'label ${n}', { retries: 3 }) // step ${n}`,
)

/** Scrolls by some pixels each frame, and returns the time between frames. */
function scrollFrames(page: Page, pixels: number) {
  return page.getByRole('group', { name: 'Diff' }).evaluate(async (list, step) => {
    const frame = () => new Promise<number>((resolve) => requestAnimationFrame(resolve))
    const gaps: number[] = []
    for (let last = await frame(); gaps.length < 300;) {
      list.scrollTop += step
      const now = await frame()
      gaps.push(now - last)
      last = now
    }
    return gaps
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

  const devtools = await page.context().newCDPSession(page)
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' })
  const busy = async () =>
    1000 *
    ((await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN)
  for (const layout of ['Unified', 'Split']) {
    await page.getByRole('radio', { name: layout }).click()
    for (const pixels of [30, 100]) {
      const before = await busy()
      const gaps = await scrollFrames(page, pixels)
      const work = ((await busy()) - before) / gaps.length
      const rows = await page.locator('.diff-line').count()
      console.log(
        `${layout}, ${pixels} px a frame: ${spread(gaps)} a frame; ${work.toFixed(1)} ms of the page's thread a frame; ${rows} lines in the page`,
      )
    }
  }
})
