import type { Locator, Page } from '@playwright/test'
import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, expectAccessible, test } from '../harness'
import { listen } from '../harness/listener'
import { phone, setLook } from '../harness/looks'
import { numbered } from '../harness/scenes'
import { button, expectAnswer, send, transcript } from '../harness/screen'

const svg = (width: number, inside = '') =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="20"><rect width="9" height="9"/>${inside}</svg>`
const fence = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n\n`
const link = (page: Page, name: string) => transcript(page).getByRole('link', { name, exact: true })
const expectWidth = (image: Locator, width: number) => expect(image).toHaveJSProperty('naturalWidth', width)

test('the files that an answer names open at their lines, also in a worktree', async ({ page, ambit, repo, model }) => {
  repo.commit({ 'src/long.ts': numbered(900, (n) => `// line ${n}`), 'docs/my notes.md': 'Notes.\n', '.env': 'A=b\n' })
  await ambit.setUp(repo.path, 'edits')
  model.reply(
    { calls: [['write_file', { path: 'new.txt', content: 'only in the worktree\n' }]] },
    'See src/long.ts:700, `src/long.ts:20-22`, [the notes](docs/my%20notes.md#top) and `new.txt:1`. ' +
      'Not gone.ts:3, `.env:1`, `src/`, [up](../x), localhost:80 or 10:30.',
  )
  await ambit.open(page, `/c/${await ambit.converse('Where?', { workspace: repo.path, worktree: true })}`)
  await expectAnswer(page, 'Not gone.ts:3')
  const links = transcript(page).locator('.markdown').getByRole('link')
  await expect(links).toHaveText(['src/long.ts:700', 'src/long.ts:20-22', 'the notes', 'new.txt:1'])
  const chosen = page.getByRole('option', { selected: true })

  await page.keyboard.press('ControlOrMeta+e')
  await link(page, 'src/long.ts:700').press('Enter')
  await expect(chosen).toHaveText('700// line 700')
  await expect(chosen).toBeInViewport()
  await expect(page.getByRole('listbox', { name: 'src/long.ts' })).toBeFocused()
  await page.keyboard.press('Escape')
  await page.keyboard.press('Escape')
  await expect(link(page, 'src/long.ts:700')).toBeFocused()

  await link(page, 'src/long.ts:20-22').click()
  await expect(chosen).toHaveText([/line 20/, /line 21/, /line 22/])
  await link(page, 'the notes').click()
  await expect(page.getByRole('option')).toHaveText('1Notes.')
  await page.setViewportSize(phone)
  await link(page, 'new.txt:1').click()
  await expect(page.getByRole('dialog').getByRole('option')).toHaveText('1only in the worktree')
})

test('only images of the conversation show, fresh, and an SVG runs nothing', async ({
  page,
  ambit,
  repo,
  model,
  home,
}) => {
  const outside = await listen()
  const active = `<script>fetch('${outside.url}')</script><image width="9" height="9" href="${outside.url}/a.png"/>`
  repo.write({
    'chart.svg': svg(40, active),
    '.ssh/key.svg': svg(9),
    'huge.svg': svg(9, ' '.repeat(6 << 20)),
    'broken.svg': '<svg',
  })
  writeFileSync(join(home, 'private.svg'), svg(9))
  symlinkSync(join(home, 'private.svg'), join(repo.path, 'linked.svg'))
  const refused = ['.ssh/key.svg', 'huge.svg', 'broken.svg', 'linked.svg', '../private.svg', `${outside.url}/b.png`]
  await ambit.setUp(repo.path, 'edits')
  model.reply(['![Sales](chart.svg)', ...refused.map((name) => `![](${name})`)].join('\n'))
  await ambit.open(page, `/c/${await ambit.converse('Draw', { workspace: repo.path })}`)
  await expectAnswer(page, 'Image not loaded')
  const image = transcript(page).getByRole('img', { name: 'Sales' })
  await expectWidth(image, 40)
  await expect(transcript(page).getByText('Image not loaded')).toHaveCount(refused.length)

  const tab = await page.context().newPage()
  await tab.goto((await image.getAttribute('src')) ?? '')
  expect(await tab.evaluate(() => [origin, document.querySelectorAll('script').length])).toEqual(['null', 0])
  await tab.close()

  const reply = model.open()
  await send(page, 'Wider')
  repo.write({ 'chart.svg': svg(80) })
  await reply.end({ text: 'Redrawn.' })
  await expectWidth(image, 80)
  await image.click()
  await expectWidth(page.getByRole('complementary').getByRole('img', { name: 'chart.svg' }), 80)
  expect(await outside.close()).toBe(0)
})

test('diagrams and formulas are drawn once they are whole, and reach nothing', async ({ page, ambit, model }) => {
  const outside = await listen()
  const loaded: string[] = []
  page.context().on('request', (request) => loaded.push(request.url()))
  await ambit.setUp()
  const reply = model.open()
  await ambit.open(page, `/c/${await ambit.converse('Explain')}`)
  await reply.write('It costs $5 and $10.\n\n```mermaid\nflowchart LR\n  accTitle: The flow\n  A --> B')
  await expect(transcript(page).locator('pre')).toContainText('A --> B')
  expect(loaded.filter((url) => /diagram|typeset/i.test(url))).toEqual([])

  const reaching = `%%{init: {"securityLevel": "loose", "themeCSS": "body { display: none; background: url(${outside.url}) }"}}%%
flowchart LR\n  accTitle: Reaching\n  A["<img src='${outside.url}'>"] --> B\n  click A "${outside.url}"`
  await reply.end({
    text:
      '\n```\n\n' +
      fence('mermaid', reaching) +
      fence('mermaid', 'flowchart LR\n  Broken -->') +
      `$e^{i\\pi}$, $\\frac{1}$, $\\href{${outside.url}}{x}$ and $\\includegraphics{${outside.url}}$\n\n$$\n\\sum_k \\vec{k}\n$$`,
  })
  await expectAnswer(page, 'It costs $5 and $10.')
  const flow = transcript(page).getByRole('img', { name: 'The flow' })
  await expect(flow).toBeVisible()
  await transcript(page).getByRole('img', { name: 'Reaching' }).click()
  await expect(transcript(page).locator('math')).toHaveCount(2)
  await expect(transcript(page)).toContainText('$\\frac{1}$')
  await expect(transcript(page).locator('.markdown [href]')).toHaveCount(0)
  const light = (await flow.getAttribute('src')) ?? ''
  await setLook(page, ambit, 'en', 'dark')
  await expect(flow).not.toHaveAttribute('src', light)
  await expect(transcript(page).locator('pre')).toHaveText('flowchart LR\n  Broken -->')
  await expectAccessible(page)
  await button(page, 'Show the source').first().click()
  await expect(transcript(page).locator('pre').first()).toContainText('A --> B')
  expect(await outside.close()).toBe(0)
})
