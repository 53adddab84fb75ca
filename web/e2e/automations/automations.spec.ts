import { routes } from '../../src/platform/routes'
import { write } from '../goals/scenes'
import { expect, expectAccessible, test } from '../harness'
import { project } from '../harness/scenes'
import { approval, button, command, transcript } from '../harness/screen'

test.use({ timezoneId: 'Europe/Berlin' })

test.beforeEach(async ({ ambit, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
})

test('a template is scheduled, tried, granted what it needs and run', async ({ page, ambit, model, repo }) => {
  await ambit.open(page, routes.automations())
  await page.getByRole('link', { name: /^Stand-up notes/ }).click()
  await page.getByLabel('Folder', { exact: true }).selectOption(repo.path)
  const nextRuns = page.getByRole('list', { name: 'Next runs' }).getByRole('listitem')
  await page.getByLabel('Repeat').selectOption('week')
  await button(page, 'Sat').click()
  await button(page, 'Mon').click()
  await page.getByLabel('Time zone').fill('Asia/Seoul')
  await expect(nextRuns).toHaveText(Array(5).fill(/^Sat, .* 08:30/))
  await expectAccessible(page)
  await page.getByLabel('Repeat').selectOption('cron')
  await expect(page.getByLabel('Cron line')).toHaveValue('30 8 * * sat')
  await page.getByLabel('Cron line').fill('0 0 31 2 *')
  await expect(page.getByText('names a time that never comes')).toBeVisible()
  await page.getByLabel('Cron line').fill('15 6 1 1 *')
  await expect(nextRuns.first()).toContainText('Jan 1, 06:15')

  model.reply(
    { calls: ['NOTES.md', 'extra.md'].flatMap((name) => write(name, 'tried\n').calls ?? []) },
    'I may not write.',
  )
  await button(page, 'Create paused, and try it').click()
  await page.getByLabel('Refuse it').check()
  await button(page, 'Start the trial').click()
  await page.getByLabel('edit:extra.md').uncheck()
  expect(repo.read('NOTES.md')).toBeUndefined()
  await button(page, 'Add 1 grant').click()
  await expect(page.getByRole('region', { name: 'Grants' }).getByRole('listitem')).toHaveText([
    'run:git log --stat --since=3.days',
    'edit:NOTES.md',
  ])
  await expectAccessible(page)

  model.reply(write('NOTES.md', 'notes\n'), 'The notes are <i>written</i>.')
  await button(page, 'Resume').click()
  await expect(page.getByRole('region', { name: 'Trigger' })).toContainText(
    /Cron 15 6 1 1 \* \(Asia\/Seoul\)Next: .*Dec 31, 22:15/,
  )
  await command(page, 'Run now')
  const newest = page.getByRole('region', { name: 'History' }).getByRole('listitem').first()
  await expect(newest).toContainText(/Finished.*The notes are <i>written<\/i>\..* tokens/)
  expect(repo.read('NOTES.md')).toBe('notes\n')
  await newest.getByRole('link', { name: 'Transcript' }).click()
  await expect(transcript(page)).toContainText('NOTES.md')
})

test('a webhook’s run waits in the inbox across a restart, and is asked again when stale', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  await ambit.open(page)
  await command(page, 'New automation')
  await page.getByLabel('Name', { exact: true }).fill('Log alerts')
  await page.getByLabel('Instruction').fill('Note the alert.')
  await page.getByLabel('Folder', { exact: true }).selectOption(repo.path)
  await page.getByRole('radio', { name: 'Webhook' }).click()
  await page.getByLabel('Grants').fill('everything')
  await button(page, 'Create').click()
  await expect(page.getByRole('alert')).toContainText('everything')
  await page.getByLabel('Grants').fill('')
  await button(page, 'Create').click()
  const shown = (name: string) => page.getByRole('dialog').getByRole('group', { name }).getByRole('code').innerText()
  const [url, secret] = [await shown('Address'), await shown('Secret')]
  expect(new URL(url).origin).toBe(ambit.origin)
  await button(page, 'Done').click()
  await expect(page.getByText(secret)).toHaveCount(0)

  model.reply(
    { calls: [['edit_file', { path: 'README.md', edits: [{ old: '# Storefront', new: '# Disk full' }] }]] },
    'Noted.',
  )
  await fetch(url, { method: 'POST', headers: { Authorization: `Bearer ${secret}` }, body: 'disk full' })
  await expect(page.getByRole('link', { name: 'Automations 1 waiting for approval' })).toBeVisible()
  await expect(page).toHaveTitle('(1) Approval needed · Ambit')
  await ambit.stop()
  await ambit.start()
  await ambit.open(page, routes.automations('inbox'))
  await expect(approval(page)).toContainText('Disk full')
  await expect(button(page, 'For this conversation')).toHaveCount(0)
  await expectAccessible(page)

  repo.write({ 'README.md': '# Storefront\n\nMine.\n' })
  await button(page, 'Allow').click()
  await expect(page.getByText('has changed since you were asked')).toBeVisible()
  expect(repo.read('README.md')).toBe('# Storefront\n\nMine.\n')
  await button(page, 'Always').click()
  await expect(page.getByText('Nothing waits for you')).toBeVisible()
  await expect.poll(() => repo.read('README.md')).toBe('# Disk full\n\nMine.\n')

  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko' } })
  await page.getByRole('tab', { name: /^알림 \d$/ }).click()
  await page
    .getByRole('link', { name: /읽지 않음 Log alerts 승인을 요청했습니다/ })
    .first()
    .waitFor()
  await button(page, '모두 읽음으로 표시').click()
  await expect(page.getByRole('tab', { name: '알림', exact: true })).toBeVisible()
  await button(page, '설정').click()
  await page.getByLabel('웹훅 URL').fill(`${model.url}/notices`)
  await button(page, '저장').click()
  await button(page, '테스트 보내기').click()
  await expect(page.getByRole('alert')).toContainText('404')
  expect(model.paths).toContain('/v1/notices')

  await page
    .getByRole('link', { name: /Log alerts/ })
    .first()
    .click()
  await button(page, '편집').click()
  await expect(page.getByLabel('권한', { exact: true })).toHaveValue('edit:README.md')
  await page.getByRole('radio', { name: '파일 변경' }).click()
  await page.getByLabel('지켜볼 파일').fill('inbox/')
  await button(page, '저장').click()
  await expect(page.getByText('파일이 바뀔 때: inbox/')).toBeVisible()
})
