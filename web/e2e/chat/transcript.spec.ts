import { readFileSync } from 'node:fs'
import { expect, expectAccessible, test } from '../harness'
import { numbered } from '../harness/scenes'
import { button, command, composer, conversations, painted, send, transcript } from '../harness/screen'

test('what a model writes stays text, and its images are never loaded', async ({ page, ambit, model, faults }) => {
  const image = `${model.url}/pixel.png?secret=1`
  await ambit.setUp()
  model.reply({
    reasoning: 'Some private thinking.',
    text: `![chart](${image})\n\n<img src="${image}"> <b>bold</b> [run](javascript:alert(1)) [docs](${model.url}/docs)\n\n\`\`\`js\nconst a = 1\n\`\`\``,
  })
  await ambit.open(page, `/c/${await ambit.converse('Show a chart')}`)
  await expect(transcript(page).locator('.hljs-keyword')).toHaveText('const')
  await expect(transcript(page)).toContainText(`Image not loaded: chart ${image}`)
  await expect(transcript(page)).toContainText('<b>bold</b>')
  await expect(transcript(page).locator('img')).toHaveCount(0)
  await expect(transcript(page).getByRole('link')).toHaveText(['docs'])
  await expect(page.getByText('Some private thinking.')).toBeHidden()
  await button(page, 'Reasoning').click()
  await expect(page.getByText('Some private thinking.')).toBeVisible()
  await expectAccessible(page)

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
  await button(page, 'Copy code').click()
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('const a = 1')

  const download = page.waitForEvent('download')
  await command(page, 'Export as Markdown')
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('````markdown\n![chart]')

  // Were an image to get into the page all the same, the policy would block it.
  await page.evaluate(
    (src) =>
      Object.assign(new Image(), { src })
        .decode()
        .catch(() => {}),
    image,
  )
  await expect.poll(() => faults.join()).toContain('img-src')
  faults.length = 0
  expect(model.paths.filter((path) => path.includes('pixel'))).toEqual([])
})

test('one long word does not squeeze the other columns of a table', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply(`| Notes | Hash |\n|-|-|\n| ${'a word '.repeat(20)} | ${'f'.repeat(128)} |`)
  await ambit.open(page, `/c/${await ambit.converse('Show a table')}`)
  expect((await page.getByRole('cell', { name: /^a word/ }).boundingBox())?.width).toBeGreaterThan(200)
})

test('scrolling up holds the place while a reply streams, until the end is reached again', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  const reply = model.open()
  await ambit.open(page, `/c/${await ambit.converse('List the steps')}`)
  const write = async (name: string) => {
    await reply.write(numbered(40, (n) => `${name} ${n}.\n`))
    await expect(page.getByText(`${name} 40.`)).toBeAttached()
    await painted(page)
  }
  const top = () => transcript(page).evaluate((box) => box.scrollTop)
  await reply.think('Steps, then.')
  await button(page, 'Thinking…').click()
  await write('First')
  await expect(page.getByText('First 40.')).toBeInViewport()

  const end = await top()
  await transcript(page).hover()
  await page.mouse.wheel(0, -30)
  await expect.poll(top).toBe(end - 30)
  await write('Second')
  expect(await top()).toBe(end - 30)

  await page.mouse.wheel(0, 10_000)
  await expect(button(page, 'Jump to latest')).toBeHidden()
  await write('Third')
  await expect(page.getByText('Third 40.')).toBeInViewport()

  // The finished reply takes the place of the streamed one, and nothing may move.
  const lower = await top()
  await page.mouse.wheel(0, -200)
  await expect.poll(top).toBe(lower - 200)
  const place = () => page.getByText('Third 25.').boundingBox()
  const before = await place()
  await reply.end()
  await expect(button(page, 'Stop')).toBeHidden()
  await painted(page)
  expect(await place()).toEqual(before)
  await button(page, 'Jump to latest').click()
  await expect(button(page, 'Copy answer')).toBeInViewport()
  await page.mouse.wheel(0, -10_000)
  await expect(page.getByText('Steps, then.')).toBeVisible()
})

test('a long conversation draws few rows, and neither keys nor a reply touch them', async ({ page, ambit, model }) => {
  await ambit.setUp()
  const id = await ambit.longConversation(400)
  const reply = model.open()
  await ambit.open(page, `/c/${id}`)
  await expect(page.getByText('Answer 200.')).toBeInViewport()
  await send(page, 'One more')
  await reply.write('Streaming')
  await expect(page.getByText('Streaming')).toBeInViewport()
  await expect(transcript(page).locator('.hljs-keyword').last()).toBeVisible()
  expect(await page.locator('.transcript-row').count()).toBeLessThan(40)

  const changes = await transcript(page).evaluateHandle((box) => {
    const seen: string[] = []
    const observer = new MutationObserver((records) => seen.push(...records.map(({ type }) => type)))
    for (const row of box.querySelectorAll('.transcript-row[data-kind]:not([aria-busy])'))
      observer.observe(row, { subtree: true, childList: true, characterData: true, attributes: true })
    return seen
  })
  for (const key of 'typing') await Promise.all([page.keyboard.press(key), reply.write(` **${key}**`)])
  await expect(page.getByText('Streaming t y p i n g')).toBeVisible()
  await expect(composer(page)).toHaveValue('typing')
  expect(await changes.jsonValue()).toEqual([])

  await transcript(page).hover()
  await expect(async () => {
    await page.mouse.wheel(0, -100_000)
    await expect(page.getByText('Question 1?')).toBeInViewport({ timeout: 300 })
  }).toPass({ intervals: [0] })
})

test('conversations are renamed, pinned, archived and deleted from the keyboard', async ({ page, ambit, model }) => {
  await ambit.setUp()
  for (const title of ['Older', 'Newer']) {
    model.reply('Noted.')
    await ambit.until(await ambit.converse(title))
  }
  await ambit.open(page)
  const titles = conversations(page).getByRole('link')
  await expect(titles).toHaveText([/Newer/, /Older/])
  for (const name of ['Newer', 'Older']) {
    await page.keyboard.press('Alt+ArrowDown')
    await expect(page.getByRole('heading', { level: 1 })).toHaveText(name)
  }
  await send(page, '/ren')
  await expect(page.getByRole('textbox', { name: 'Title' })).toBeFocused()
  await page.keyboard.type('<i>Plans</i>')
  await page.keyboard.press('Enter')
  await expect(composer(page)).toBeFocused()
  await command(page, 'Pin')
  await expect(titles).toHaveText([/^<i>Plans<\/i>/, /Newer/])
  await command(page, 'Archive')
  await expect(titles).toHaveText([/Newer/])
  await command(page, 'Delete')
  await button(page, 'Delete for good').press('Enter')
  await expect(page.getByText('What shall we work on?')).toBeVisible()
  await expect(page.getByRole('main').locator(':focus')).toBeVisible()
  await expect(page).toHaveTitle('New conversation · Ambit')
  const { data } = await ambit.api.GET('/api/v1/conversations', { params: { query: { archived: true } } })
  expect(data?.items).toEqual([])
  await expect(page.getByRole('dialog')).toBeHidden()
  await page.keyboard.press('ControlOrMeta+k')
  await expect(page.getByRole('option').first()).toBeVisible()
  await expectAccessible(page)
})
