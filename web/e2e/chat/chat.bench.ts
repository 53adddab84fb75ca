import type { Page } from '@playwright/test'
import { readFileSync } from 'node:fs'
import { setTimeout as pause } from 'node:timers/promises'
import { expect, test } from '../harness'
import { composer, conversations, send } from '../harness/screen'
import { spread } from '../harness/spread'

/** Notes when the last answer is first painted in view, and when the page was last clicked. */
function watchOpening() {
  addEventListener('pointerdown', () => performance.mark('clicked'), true)
  const look = () => {
    const last = [...document.querySelectorAll('.markdown p')].find((line) => line.textContent === 'Answer 2500.')
    const now = Boolean(
      last?.checkVisibility({ visibilityProperty: true }) && last.getBoundingClientRect().top < innerHeight,
    )
    if (now) setTimeout(() => performance.mark('drawn'))
    else requestAnimationFrame(look)
  }
  look()
}

async function marked(page: Page, name: string) {
  const mark = await page.waitForFunction((wanted) => performance.getEntriesByName(wanted)[0]?.startTime, name, {
    polling: 500,
  })
  return (await mark.jsonValue()) ?? NaN
}

test('a 5,000-message conversation opens, and takes keys while a reply streams', async ({ page, ambit, model }) => {
  await ambit.setUp()
  await ambit.longConversation(5000)
  await ambit.api.GET('/api/v1/search', { params: { query: { q: 'indexed' } } })
  await page.addInitScript(watchOpening)
  const [clicks, reloads]: [number[], number[]] = [[], []]
  for (let round = 0; round < 7; round++) {
    await ambit.open(page)
    const link = conversations(page).getByRole('link', { name: 'A long one' })
    await link.hover()
    await pause(500)
    await page.mouse.down()
    await page.mouse.up()
    clicks.push((await marked(page, 'drawn')) - (await marked(page, 'clicked')))
    await page.reload()
    reloads.push(await marked(page, 'drawn'))
  }
  console.log(`Opening 5,000 messages from the list: ${spread(clicks)}; by a reload: ${spread(reloads)}`)

  const reply = model.open()
  await send(page, 'Go on')
  const section =
    '## A step\n\nThe **total** comes from `cart.ts`, and [this](https://example.com) says why.\n\n- one\n- two\n\n```ts\nconst sum = items.reduce((all, item) => all + item.price, 0)\n```\n\n'
  const pieces = section.match(/.{1,8}/gs) ?? []
  let written = 0
  const writing = setInterval(() => void reply.write(pieces[written++ % pieces.length] ?? ''), 4)
  const delays = await page.evaluateHandle(() => {
    const seen: number[] = []
    addEventListener(
      'keydown',
      ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => seen.push(performance.now() - timeStamp))),
      true,
    )
    return seen
  })
  const typed = 'The quick brown fox jumps over the lazy dog. '.repeat(5)
  await page.keyboard.type(typed, { delay: 70 })
  clearInterval(writing)
  await expect(composer(page)).toHaveValue(typed)
  console.log(`A key to its paint, while ${written * 8} characters streamed: ${spread(await delays.jsonValue())}`)
})

test('the first load is small, and so is the server at rest', async ({ page, ambit }) => {
  await ambit.setUp()
  await ambit.stop()
  await ambit.start()
  const resident = async () => {
    await pause(5000)
    const status = readFileSync(`/proc/${ambit.pid}/status`, 'utf8')
    const size = (field: string) => (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024).toFixed(1)
    return `${size('VmRSS')} MB (${size('RssAnon')} its own)`
  }
  const alone = process.platform === 'linux' && (await resident())
  await ambit.open(page)
  await expect(composer(page)).toBeVisible()
  const bytes = await page.evaluate(() =>
    (performance.getEntriesByType('resource') as PerformanceResourceTiming[])
      .filter(({ name }) => name.endsWith('.js'))
      .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
  )
  console.log(`First-load JavaScript: ${(bytes / 1000).toFixed(0)} KB compressed`)
  if (!alone) return
  const loaded = await resident()
  await pause(60_000)
  console.log(`The server: ${alone} at rest, ${loaded} just after a page loads, ${await resident()} a minute on`)
})
