import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import { button, command } from '../harness/screen'
import { furnished, skill } from './files'

test('a skill is written, edited, switched off, exported, deleted and imported', async ({ page, ambit, repo }) => {
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  await command(page, 'Skills')
  await expect(page.getByText('No skills yet.')).toBeVisible()
  await command(page, 'New skill')
  await page.getByLabel('Name', { exact: true }).fill('Release notes!')
  await page.getByLabel('Description').fill('Write notes: <b>short</b> ones')
  await page.getByRole('radio', { name: 'Only in storefront' }).check()
  await button(page, 'Create skill').click()
  await expect(page.getByRole('alert')).toContainText('lower-case letters')
  await page.getByLabel('Name', { exact: true }).fill('Release notes ')
  await page.keyboard.press('Enter')
  const row = page.getByRole('main').getByRole('listitem').filter({ hasText: 'release-notes' })
  await expect(row).toContainText('Write notes: <b>short</b> ones')

  // An edit outlasts a reload, and does not silently replace one that was made elsewhere.
  const file = '.agents/skills/release-notes/SKILL.md'
  await row.getByRole('link').click()
  const editor = page.getByRole('textbox', { name: 'Text of SKILL.md' })
  await editor.fill(skill('release-notes', 'Mine'))
  await page.reload()
  await expect(editor).toHaveValue(/Mine/)
  repo.write({ [file]: skill('release-notes', 'Theirs') })
  await editor.press('ControlOrMeta+s')
  await page.getByText('The file as it is now').click()
  await expect(page.getByRole('alert')).toContainText('description: Theirs')
  await expectAccessible(page)
  expect(repo.read(file)).toContain('Theirs')
  await button(page, 'Overwrite').click()
  await expect.poll(() => repo.read(file)).toContain('Mine')

  await page.getByRole('link', { name: 'All skills' }).click()
  await row.getByRole('switch').click()
  await expect(row.getByText('Off')).toBeVisible()
  await button(page, 'More for release-notes').click()
  const download = page.waitForEvent('download')
  await page.getByRole('menuitem', { name: 'Export as zip' }).click()
  const archive = join(ambit.home, (await download).suggestedFilename())
  await (await download).saveAs(archive)
  await button(page, 'More for release-notes').click()
  await page.getByRole('menuitem', { name: 'Delete' }).click()
  await button(page, 'Delete').click()
  await expect(page.getByText('No skills yet.')).toBeVisible()
  expect(repo.read(file)).toBeUndefined()

  // A toast covers the button, and lets the click through.
  const dialog = page.getByRole('dialog')
  await expect(page.locator('.toast').first()).toBeVisible()
  await button(page, 'Import').click({ force: true })
  await dialog.locator('input[type=file]').setInputFiles(archive)
  await dialog.getByRole('button', { name: 'Import' }).click()
  await expect(row).toContainText('Home')
  expect(existsSync(join(ambit.home, file))).toBe(true)
  await expect(dialog).toBeHidden()
  await button(page, 'Import').press('Enter')
  await dialog.getByLabel('Folder or zip archive').fill(archive)
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('already')
  await expect(dialog.getByRole('alert')).toContainText('release-notes already')
  await dialog.getByRole('button', { name: 'Replace' }).click()
  await expect(dialog).toBeHidden()
})

test('a conversation leads to trust, to the active extensions, to the memory and to the roots', async ({
  page,
  ambit,
  repo,
}) => {
  repo.write({ ...furnished, '.agents/more/triage/SKILL.md': skill('triage', 'Sort new issues') })
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  const dialog = page.getByRole('dialog')
  const item = (text: string) => page.getByRole('listitem').filter({ hasText: text })
  const section = (name: string) =>
    page.getByRole('navigation', { name: 'Kinds of extension' }).getByRole('link', { name }).click()
  await expect(page.getByText('3 hooks and MCP servers will not run')).toBeVisible()
  await button(page, 'Review').click()
  await expect(item('UserPromptSubmit')).toContainText('echo "Branch: main" # U+202Edaer')
  await expect(item('tracker')).toContainText('This server can change files in')
  await expectAccessible(page)
  await item('tracker').getByRole('button', { name: 'Decline' }).click()
  await item('UserPromptSubmit').getByRole('button', { name: 'Decline' }).click()
  await expect(dialog.getByText('Declined')).toHaveCount(2)

  // Trust is for what was shown, so a script that changed meanwhile does not get it.
  repo.write({ '.assistant/format.sh': 'echo something else\n' })
  const trust = item('PostToolUse').getByRole('button', { name: 'Trust', exact: true })
  await trust.click()
  await expect(page.getByText('It changed after it was shown').first()).toBeVisible()
  await expect(trust).not.toHaveAttribute('aria-busy')
  await trust.click()
  await expect(item('PostToolUse')).toContainText('Trusted')
  await button(page, 'Done').click()
  await expect(button(page, 'Review')).toBeHidden()

  await button(page, 'Active extensions').click()
  await expect(dialog.getByRole('link')).toHaveText([
    /AGENTS.md, api\/AGENTS.md/,
    /None/,
    /changelog/,
    /\/ship/,
    /auditor/,
    /^HooksPostToolUse edit_file$/,
    /^MCP serversNone$/,
    /broken\/SKILL.md/,
  ])
  await dialog.getByRole('link', { name: 'Problems' }).click()
  await expect(item('broken/SKILL.md')).toContainText('Its front matter is not closed')
  await section('Instructions')
  await expect(page.getByRole('group', { name: 'AGENTS.md', exact: true })).toContainText('Prices are whole cents.')

  await section('Memory')
  const memory = page.getByRole('textbox', { name: 'Text of the memory' })
  const file = join(ambit.home, '.ambit', 'memory.md')
  await memory.fill('- 답은 짧게\n')
  await button(page, 'Save').click()
  await expect(item('Edited by you')).toContainText('답은 짧게')
  await button(page, 'Undo').click()
  await expect(memory).toHaveValue('')
  await button(page, 'Redo').click()
  await expect(memory).toHaveValue('- 답은 짧게\n')
  writeFileSync(file, 'By hand\n')
  await button(page, 'Undo').click()
  await expect(page.getByText('It has changed since').first()).toBeVisible()
  expect(readFileSync(file, 'utf8')).toBe('By hand\n')

  await section('Roots')
  await button(page, 'Add to Skills').click()
  await dialog.getByLabel('Path').fill('../elsewhere')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert')).toContainText('inside the workspace')
  await dialog.getByLabel('Path').fill('./.agents/more/')
  await page.keyboard.press('Enter')
  await section('Skills')
  await expect(item('triage')).toContainText('Sort new issues')

  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko', theme: 'dark' } })
  await page.setViewportSize({ width: 390, height: 800 })
  await expect(item('broken/SKILL.md')).toContainText('닫히지 않았습니다')
  await expectAccessible(page)
})
