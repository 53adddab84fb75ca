import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import { image, mendCart, numbered, panelTab, project } from '../harness/scenes'

test.beforeEach(async ({ ambit, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path, 'edits')
})

test('lines of a file reach the model, from the keyboard alone', async ({ page, ambit, repo, model }) => {
  const listed: (string | null)[] = []
  page.on(
    'request',
    (request) => request.url().includes('/files/tree') && listed.push(new URL(request.url()).searchParams.get('path')),
  )
  await ambit.open(page, routes.newConversation(repo.path))
  const tree = page.getByRole('tree')
  await tree.focus()
  expect(listed).not.toContain('src')
  for (const key of ['s', 'ArrowRight']) await page.keyboard.press(key)
  await expect(page.getByRole('treeitem', { name: 'cart.ts' })).toBeVisible()
  await expectAccessible(page)
  for (const key of ['ArrowRight', 'Enter']) await page.keyboard.press(key)

  const lines = page.getByRole('listbox', { name: 'src/cart.ts' })
  await expect(lines).toBeFocused()
  await expect(lines.locator('.hljs-keyword').first()).toHaveText('import')
  for (const key of ['ArrowDown', 'ArrowDown', 'Shift+ArrowDown']) await page.keyboard.press(key)
  await expect(page.getByRole('button', { name: 'Add lines 3–4 to context' })).toBeVisible()
  await expectAccessible(page)
  for (const key of ['Enter', 'Escape']) await page.keyboard.press(key)
  await expect(tree).toBeFocused()
  for (const key of ['End', 'Shift+Enter']) await page.keyboard.press(key)

  model.reply('Read them.')
  await page.locator('#composer').fill('Look')
  await page.keyboard.press('Enter')
  await expect(page.getByText('Read them.').first()).toBeVisible()
  expect(model.heard).toContain('What the customer pays')
  expect(model.heard).toContain('작은 온라인 상점')
  expect(model.heard).not.toContain('let sum')
})

test('each kind of file says what it is, and a large folder loads as it scrolls', async ({ page, ambit, repo }) => {
  repo.write({
    '.env': 'TOKEN=never-shown\n',
    'app.bin': Buffer.from([0, 1, 2, 255]),
    'big.log': numbered(40_000, (n) => `entry ${n} ${'-'.repeat(30)}`),
    'dot.png': image,
    'gone.txt': 'soon',
    'page.txt': '<img src=x onerror=alert(1)>\r\n',
    ...Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`many/${1000 + n}.txt`, ''])),
  })
  await ambit.open(page, routes.newConversation(repo.path))
  await expect(page.getByRole('treeitem', { name: 'gone.txt' })).toBeVisible()
  const previews = [
    ['.env', page.getByText('Sensitive file')],
    ['app.bin', page.getByText('Binary file')],
    ['big.log', page.getByText('Only the start of this 1.6 MB file is shown.')],
    ['dot.png', page.getByRole('img', { name: 'dot.png' })],
    ['page.txt', page.getByRole('option', { name: /^1 <img src=x onerror=alert\(1\)>$/ })],
    ['gone.txt', page.getByText('File not found')],
  ] as const
  for (const [name, shown] of previews) {
    if (name === 'gone.txt') rmSync(join(repo.path, name))
    await page.getByRole('treeitem', { name }).click()
    await expect(shown).toBeVisible()
    await page.getByRole('button', { name: 'Back', exact: true }).click()
  }

  await page.getByRole('treeitem', { name: 'many' }).click()
  await expect(async () => {
    await page.getByRole('tree').press('End')
    await expect(page.getByRole('treeitem', { name: '2099.txt' })).toBeVisible({ timeout: 500 })
  }).toPass()
  expect(await page.getByRole('treeitem').count()).toBeLessThan(100)

  await page.getByRole('searchbox', { name: 'Find a file' }).fill('legac')
  await expect(page.getByRole('treeitem')).toHaveText(['legacy.ts src'])
})

test('the tree, the changes and Git follow a run and its undo', async ({ page, ambit, repo, model }) => {
  await ambit.open(page, routes.newConversation(repo.path))
  await page.getByRole('treeitem', { name: 'src' }).click()
  await expect(page.getByRole('treeitem', { name: 'legacy.ts' })).toBeVisible()
  model.reply(...mendCart, 'Done.')
  await page.locator('#composer').fill('Mend the total')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('treeitem', { name: 'cart.test.ts' })).toBeVisible()
  await expect(page.getByRole('treeitem', { name: 'legacy.ts' })).toBeHidden()
  await expect(page.getByText('Done.').first()).toBeVisible()

  await panelTab(page, 'Git').click()
  await expect(page.getByRole('region', { name: 'Untracked' })).toContainText('cart.test.ts')
  await page.getByRole('region', { name: 'Not staged' }).getByRole('button', { name: 'cart.ts' }).click()
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('Math.max(0, sum - discount)')

  await panelTab(page, 'Changes').click()
  await page.getByRole('tabpanel').getByRole('button', { name: 'Undo run' }).click()
  await expect(page.getByRole('tabpanel').getByText('Undid the changes to 3 files.')).toBeVisible()
  await expectAccessible(page)
  await panelTab(page, 'Git').click()
  await expect(page.getByText('Nothing to commit')).toBeVisible()
})
