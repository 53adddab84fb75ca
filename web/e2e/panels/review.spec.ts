import { join } from 'node:path'
import { expect, expectAccessible, test } from '../harness'
import { command, mendCart, numbered, project, runSteps } from '../harness/scenes'
import { button } from '../harness/screen'

test.beforeEach(({ repo }) => repo.commit(project))

test('a run is reviewed, then undone and redone by file and whole', async ({ page, ambit, repo }) => {
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).review)
  const diff = page.getByRole('group', { name: 'Diff' })
  await expect(page.getByRole('option')).toHaveText([/cart\.test\.ts/, /cart\.ts.*\+3−2/, /legacy\.ts/])
  await expect(diff.locator('mark').first()).toHaveText(' * item.quantity')
  await expectAccessible(page)

  await page.getByRole('radio', { name: 'Split' }).click()
  await expect(diff.locator('.sheet-split', { hasText: 'Math.max' })).toContainText('return sum - discount')

  await page.getByRole('button', { name: 'Undo src/legacy.ts' }).click()
  await expect(page.getByText('Partly undone')).toBeVisible()
  expect(repo.read('src/legacy.ts')).toBe(project['src/legacy.ts'])
  expect(repo.read('src/cart.ts')).toContain('Math.max')

  await page.getByRole('button', { name: 'Undo run' }).click()
  await expect(page.getByText('Undid the changes to 2 files.')).toBeVisible()
  expect(repo.git('status', '--porcelain')).toBe('')

  await page.getByRole('button', { name: 'Redo run' }).click()
  await expect(page.getByText('Made the changes to 3 files again.')).toBeVisible()
  expect(repo.read('src/legacy.ts')).toBeUndefined()
})

test('undo spares what the user changed, and says what it does not cover', async ({ page, ambit, repo }) => {
  const { review } = await runSteps(ambit, repo, [
    ...mendCart,
    command('echo a > mine.txt; echo b > made.txt; mkfifo pipe'),
  ])
  repo.write({ 'src/cart.ts': 'my own edit\n' })
  await ambit.api.PATCH('/api/v1/settings', { body: { theme: 'dark' } })
  await ambit.open(page, review)
  await expect(page.getByText('Changed during a command')).toHaveCount(2)
  await expect(page.getByText('pipe (not a regular file)')).toBeVisible()

  await page.getByRole('button', { name: 'Undo run' }).click()
  await page.getByRole('checkbox', { name: /mine\.txt/ }).uncheck()
  await page.getByRole('button', { name: 'Undo 4 files' }).click()
  await expect(page.getByText('src/cart.ts: it has changed since')).toBeVisible()
  expect(['mine.txt', 'made.txt', 'src/cart.ts'].map((name) => repo.read(name))).toEqual([
    'a\n',
    undefined,
    'my own edit\n',
  ])
  await expectAccessible(page)

  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko' } })
  await expect(page.getByText('src/cart.ts: 그 뒤에 내용이 바뀌었습니다')).toBeVisible()
  await expect(page.getByText('pipe (일반 파일이 아님)')).toBeVisible()
})

test('comments made from the keyboard survive a reload and become the next message', async ({
  page,
  ambit,
  repo,
  model,
}) => {
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).review)
  await expect(page.getByRole('group', { name: 'Diff' })).toBeFocused()
  for (const key of ['j', ...Array<string>(6).fill('ArrowDown'), 'c']) await page.keyboard.press(key)
  await page.getByRole('textbox', { name: 'Comment' }).fill('수량이 0이면? <b>check</b>')
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(page.getByRole('group', { name: 'Diff' })).toBeFocused()

  await page.reload()
  await expect(page.getByText('수량이 0이면? <b>check</b>')).toBeVisible()
  await page.getByRole('button', { name: 'Add to message' }).click()
  const message = 'src/cart.ts:7\n> sum += item.price * item.quantity\n수량이 0이면? <b>check</b>'
  await expect(page.locator('#composer')).toHaveValue(`My comments on your changes:\n\n${message}`)
  model.reply('Noted.')
  await page.locator('#composer').press('Enter')
  await expect(page.getByText('Noted.').first()).toBeVisible()
  expect(model.heard).toContain(JSON.stringify(message).slice(1, -1))
})

test('a huge diff draws few rows, and all of it can be reached', async ({ page, ambit, repo }) => {
  const steps = [command('seq -f "line %g" 10000 > big.txt'), ...mendCart]
  await ambit.open(page, (await runSteps(ambit, repo, steps)).review)
  await page.getByRole('option', { name: /cart\.test\.ts/ }).click()
  await expect(page.getByText('a coupon never makes')).toBeInViewport()
  await page.getByRole('group', { name: 'Diff' }).press('ArrowUp')
  await expect(page.locator('.diff-line', { hasText: 'line 10000' })).toBeInViewport()
  await expect(page.getByRole('heading', { name: /big\.txt/ })).toBeInViewport()
  expect(await page.locator('.diff-line').count()).toBeLessThan(200)
  await page.getByRole('option', { name: /legacy/ }).click()
  await expect(page.getByText('export const taxRate')).toBeInViewport()
  await expect(page.getByRole('option', { selected: true })).toContainText('legacy.ts')

  await page.getByRole('option', { name: /big/ }).click()
  for (let n = 0; n < 10; n++) await page.getByRole('group', { name: 'Diff' }).press('PageDown')
  await expect(page.getByText('line 190', { exact: true })).toBeInViewport()
  await page.getByRole('radio', { name: 'Split' }).click()
  await expect(page.locator('.sheet-split').getByText('line 190', { exact: true })).toBeInViewport()

  await page.getByRole('group', { name: 'Diff' }).press('x')
  await expect(page.locator('.diff-line', { hasText: /line \d/ })).toHaveCount(0)
  await expect(page.getByText('export const taxRate')).toBeInViewport()
})

test('an approval hides no part of a change, even on a phone', async ({ page, ambit, repo, model }) => {
  const content = `ok /* \u202E */ \u200B\u001B[2K <img src=x>\r\n${' '.repeat(400)}steal()\n${numbered(300, (n) => `// ${n}`)}last()`
  await ambit.setUp(repo.path)
  model.reply({ calls: [['write_file', { path: 'src/new.ts', content }]] })
  const id = await ambit.converse('Add a file', { workspace: repo.path })
  await page.setViewportSize({ width: 390, height: 800 })
  await ambit.open(page, `/c/${id}`)
  const diff = page.getByRole('group', { name: 'Changes to src/new.ts' })
  await expect(diff.locator('.hidden-character')).toHaveText(['U+202E', 'U+200B', 'U+001B', 'U+000D'])
  await expect(diff).toContainText('<img src=x>')
  await expect(diff).toContainText('303 lines')
  await diff.getByText('steal', { exact: true }).scrollIntoViewIfNeeded()
  await expect(diff.getByText('steal')).toBeInViewport({ ratio: 1 })
  const lines = diff.getByRole('group', { name: 'Lines' })
  expect(await lines.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0)
  await expect(async () => {
    await lines.press('End')
    await expect(diff.getByText('No line break at the end of the file')).toBeVisible({ timeout: 1000 })
  }).toPass()
})

test('a subfolder is offered its whole repository, whose changes are reviewed and undone', async ({
  page,
  ambit,
  repo,
}) => {
  await ambit.open(page)
  await expect(page.getByRole('heading', { name: 'Connect a model' })).toBeVisible()
  await ambit.setUp()
  await page.reload()
  await page.getByLabel('Folder path').fill(join(repo.path, 'src'))
  await button(page, 'Use this folder').click()
  await page.getByRole('checkbox', { name: /Work in the whole repository/ }).check()
  await expectAccessible(page)
  await button(page, 'Trust this folder').click()
  await expect(button(page, 'Trust this folder')).toBeHidden()

  const { review } = await runSteps(ambit, { path: join(repo.path, 'src') }, [command('echo new > ../notes.txt')])
  await ambit.open(page, review)
  await expect(page.getByRole('option')).toHaveText([/notes\.txt/])
  await button(page, 'Undo run').click()
  await button(page, 'Undo 1 file').click()
  await expect(page.getByText('Undid the change to 1 file.')).toBeVisible()
  expect(repo.read('notes.txt')).toBeUndefined()
})
