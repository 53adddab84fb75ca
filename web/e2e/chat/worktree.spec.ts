import type { Page } from '@playwright/test'
import { expect, expectAccessible, test } from '../harness'
import type { Reply } from '../harness/model'
import { approval, button, expectAnswer, send, transcript } from '../harness/screen'

const change = (from: string, to: string): Reply => ({
  calls: [['edit_file', { path: 'notes.txt', edits: [{ old: from, new: to }] }]],
})

async function startInWorktree(page: Page, text: string) {
  await page.getByLabel('Work in a separate Git worktree').check()
  await send(page, text)
  await expectAnswer(page, 'Changed.')
  await page.getByRole('link', { name: 'Review the worktree' }).click()
}

test('a conversation in a worktree is reviewed, applied and goes on in the folder', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit({ 'notes.txt': 'committed\n' })
  repo.write({ 'notes.txt': 'draft\n' })
  await ambit.setUp(repo.path, 'edits')
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  model.reply(change('draft', 'final'), { text: 'Changed.' })
  await startInWorktree(page, 'Finish the notes')
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('final')
  await expectAccessible(page)
  expect(repo.read('notes.txt')).toBe('draft\n')

  const id = (await ambit.api.GET('/api/v1/conversations')).data?.items[0]?.id ?? ''
  const deleting = ambit.api.DELETE('/api/v1/conversations/{id}', { params: { path: { id } } })
  expect(await deleting.then(({ error }) => JSON.stringify(error), String)).toContain('apply, keep or discard')

  repo.write({ 'notes.txt': 'mine\n' })
  await button(page, 'Apply').click()
  await expect(page.getByRole('alert')).toContainText(/Nothing was applied.*notes\.txt/)
  repo.write({ 'notes.txt': 'draft\n' })
  await button(page, 'Apply').click()
  await expect(page.getByRole('link', { name: 'Review or undo' })).toBeVisible()
  expect(repo.read('notes.txt')).toBe('final\n')

  await page.getByRole('link', { name: 'Back to the conversation' }).click()
  await expect(page.getByText('works in a worktree')).toBeHidden()
  model.reply(change('final', 'later'), { text: 'Again.' })
  await send(page, 'Once more')
  await expectAnswer(page, 'Again.')
  expect(repo.read('notes.txt')).toBe('later\n')

  await ambit.open(page)
  model.reply(change('later', 'never'), { text: 'Changed.' })
  await startInWorktree(page, 'Try something')
  await button(page, 'Discard').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click()
  await expect(page.getByText('Worktree discarded')).toBeVisible()
  expect(repo.read('notes.txt')).toBe('later\n')
})

test('a worker’s edit and its result are each approved with their diff', async ({ page, ambit, model, repo }) => {
  repo.commit({ 'notes.txt': 'draft\n' })
  await ambit.setUp(repo.path, 'ask')
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  model.reply(
    { calls: [['delegate', { agent: 'worker', task: 'Finish the notes' }]] },
    change('draft', 'final'),
    { text: 'Finished them.' },
    { text: 'Changed.' },
  )
  await send(page, 'Have a worker finish the notes')
  for (const title of ['subagent worker would do this', 'whole result']) {
    await expect(approval(page)).toContainText(title)
    await expect(approval(page)).toContainText('final')
    expect(repo.read('notes.txt')).toBe('draft\n')
    await approval(page)
      .getByRole('button', { name: /^Allow/ })
      .first()
      .click()
  }
  await expectAnswer(page, 'Changed.')
  expect(repo.read('notes.txt')).toBe('final\n')
  await transcript(page).getByText('Finish the notes', { exact: true }).click()
  await expect(transcript(page).getByText('final', { exact: true })).toBeVisible()
})

test.describe('in Korean', () => {
  test.use({ locale: 'ko-KR' })

  test('a worktree’s result is kept as a branch, and says what that leaves out', async ({
    page,
    ambit,
    model,
    repo,
  }) => {
    repo.commit({ 'notes.txt': 'draft\n', '.gitignore': 'local.cfg\n' })
    await ambit.setUp(repo.path, 'edits')
    await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
    const ignored: Reply = { calls: [['write_file', { path: 'local.cfg', content: 'on\n' }]] }
    model.reply(change('draft', 'final'), ignored, { text: 'Changed.' })
    await page.getByLabel('별도의 Git 워크트리에서 작업').check()
    await send(page, 'notes')
    await expect(page.getByText('Changed.').first()).toBeVisible()
    await page.getByRole('link', { name: '워크트리 검토' }).click()
    await button(page, '브랜치로 보관').click()
    await expect(page.getByText(/ambit\/notes-\w+ 브랜치로 보관했습니다/)).toBeVisible()
    await expect(page.getByText(/local\.cfg .*2주 동안 보관합니다/)).toBeVisible()
    expect(repo.read('notes.txt')).toBe('draft\n')
  })
})
