import { routes } from '../../src/platform/routes'
import { expect, photograph, test } from '../harness'
import { command, image, mendCart, numbered, panelTab, project, runSteps } from '../harness/scenes'

test.beforeEach(({ repo }) => {
  repo.commit({ ...project, 'logo.png': image })
  repo.write({ '.env': 'TOKEN=x\n', 'build/app.js': '' })
})

test('review', async ({ page, ambit, repo }) => {
  const { review } = await runSteps(ambit, repo, [
    ...mendCart,
    command('echo "Totals count quantities." >> README.md; rm -r build'),
  ])
  await ambit.open(page, review)
  await page.getByRole('button', { name: 'Comment on added line 7' }).click()
  await page.getByRole('textbox', { name: 'Comment' }).fill('What if the quantity is missing?')
  await page.getByRole('button', { name: 'Save comment' }).click()
  await photograph(page, ambit, 'review')
  await page.getByRole('radio', { name: 'Split' }).click()
  await page.getByRole('button', { name: 'Comment on added line 10' }).click()
  await photograph(page, ambit, 'review-split')
  repo.write({ 'src/cart.ts': 'mine\n' })
  await page.getByRole('button', { name: 'Undo run' }).click()
  await photograph(page, ambit, 'review-confirm')
  await page.getByRole('button', { name: 'Undo 4 files' }).click()
  await expect(page.getByRole('dialog')).toBeHidden()
  await photograph(page, ambit, 'review-conflict')
})

test('side panel', async ({ page, ambit, repo }) => {
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).conversation)
  await page.getByRole('treeitem', { name: 'src' }).click()
  await page.getByRole('treeitem', { name: 'cart.ts' }).hover()
  await photograph(page, ambit, 'panel-tree')
  await page.getByRole('treeitem', { name: '.env' }).click()
  await expect(page.getByText('Sensitive file')).toBeVisible()
  await photograph(page, ambit, 'panel-sensitive')
  await page.getByRole('button', { name: 'Back', exact: true }).click()
  await page.getByRole('treeitem', { name: 'cart.ts' }).click()
  await page.getByRole('option').nth(3).click()
  await page
    .getByRole('option')
    .nth(7)
    .click({ modifiers: ['Shift'] })
  await photograph(page, ambit, 'panel-preview')
  await panelTab(page, 'Changes').click()
  await expect(page.getByRole('tabpanel').getByRole('link', { name: 'Review' })).toBeVisible()
  await photograph(page, ambit, 'panel-changes')
  repo.git('add', 'src/legacy.ts')
  await panelTab(page, 'Git').click()
  await expect(page.getByRole('region', { name: 'Untracked' })).toBeVisible()
  await photograph(page, ambit, 'panel-git')
  await page.getByRole('button', { name: 'View all' }).click()
  await expect(page.getByRole('group', { name: 'Diff' })).toBeVisible()
  await photograph(page, ambit, 'panel-git-diff')
})

test('side panel, enlarged and on a phone', async ({ page, ambit, repo }) => {
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).conversation)
  await panelTab(page, 'Git').click()
  await page.getByRole('button', { name: 'View all' }).click()
  await page.getByRole('button', { name: 'Enlarge' }).click()
  await expect(page.getByRole('dialog').locator('.hljs-keyword').first()).toBeVisible()
  await page.screenshot({ path: 'screenshots/panel-enlarged.png' })
  await page.setViewportSize({ width: 390, height: 800 })
  await expect(page.getByRole('dialog')).toBeHidden()
  await page.keyboard.press('ControlOrMeta+e')
  for (const tab of ['Files', 'Changes', 'Git']) {
    await panelTab(page, tab).click()
    await expect(page.getByRole('tabpanel').locator('.item').first()).toBeVisible()
    await page.screenshot({ path: `screenshots/panel-${tab.toLowerCase()}-drawer.png` })
  }
})

test('a diff to approve', async ({ page, ambit, repo, model }) => {
  await ambit.setUp(repo.path)
  const content = `if (role === 'user\u202E') grant()\n${numbered(300, (n) => `export const step${n} = ${n}`)}`
  model.reply({ calls: [['write_file', { path: 'src/steps.ts', content }], ...(mendCart[0]?.calls ?? [])] })
  await ambit.open(page, routes.conversation(await ambit.converse('Add the steps', { workspace: repo.path })))
  await expect(page.locator('.file-diff .hljs-keyword').first()).toBeVisible()
  await photograph(page, ambit, 'diff-approval')
  await page.getByText('301 lines').evaluate((remark) => remark.parentElement?.scrollIntoView())
  await photograph(page, ambit, 'diff-approval-long')
})

test('history', async ({ page, ambit, repo, model }) => {
  await ambit.setUp(repo.path)
  const exchanges = [
    [
      '배포 전에 확인할 것을 정리해 줘',
      '배포 전에는 마이그레이션과 환경 변수를 확인하고, 배포 뒤에는 오류율을 지켜보세요.',
    ],
    ['Why did the 배포 script fail?', 'It ran before the build had finished.'],
  ] as const
  for (const [question, answer] of exchanges) {
    model.reply(answer)
    const id = await ambit.converse(question, { workspace: repo.path })
    await ambit.until(id)
    await ambit.api.PATCH('/api/v1/conversations/{id}', {
      params: { path: { id } },
      body: { archived: question.startsWith('Why') },
    })
  }
  await ambit.open(page, routes.search())
  await page.getByRole('searchbox').focus()
  await photograph(page, ambit, 'search-empty')
  await page.getByRole('searchbox').fill('배포')
  await expect(page.locator('mark').first()).toBeVisible()
  await photograph(page, ambit, 'search')
})

test('settings', async ({ page, ambit, repo }) => {
  const params = { query: { workspace: repo.path } }
  await runSteps(ambit, repo, [...mendCart, command('git status')])
  await ambit.api.PUT('/api/v1/prices', {
    body: { provider: 'local', model: 'swift-1', input: 3, output: 15, cached: 0.3 },
  })
  for (const grant of ['port:5432', 'file:.env'])
    await ambit.api.POST('/api/v1/workspaces/grants', { params, body: { grant } })
  for (const rule of ['edit:src/**', 'run-prefix:git log'])
    await ambit.api.POST('/api/v1/rules', { params, body: { rule } })
  const dialogs: Record<string, string> = {
    providers: 'Add a price',
    folders: 'Add a grant',
    rules: 'Add a rule',
    web: 'Set up',
  }
  for (const section of ['general', 'providers', 'folders', 'rules', 'web', 'audit', 'data', 'machine']) {
    await ambit.open(page, routes.settings(section))
    await expect(page.locator('.settings-card').first()).toBeVisible()
    await photograph(page, ambit, `settings-${section}`)
    if (!dialogs[section]) continue
    await page.getByRole('button', { name: dialogs[section] }).click()
    await photograph(page, ambit, `settings-${section}-dialog`)
  }

  const { data: exported = '' } = await ambit.api.GET('/api/v1/export', { parseAs: 'text' })
  await ambit.open(page, routes.settings('folders'))
  await page.getByLabel('Sandbox', { exact: true }).selectOption('Off')
  await photograph(page, ambit, 'settings-weaker-dialog')
  await ambit.api.DELETE('/api/v1/workspaces/trust', { params })
  await ambit.open(page, routes.settings('data'))
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'ambit.jsonl', mimeType: 'text/plain', buffer: Buffer.from(exported) })
  await expect(page.getByRole('dialog')).toBeVisible()
  await photograph(page, ambit, 'settings-import-dialog')
})
