import { readFileSync } from 'node:fs'
import { expect, expectAccessible, test } from '../harness'
import { approval, button, expectAnswer, transcript } from '../harness/screen'

test('a chat without a folder hands back a chart, and sets a reminder that is shown when it is sent', async ({
  page,
  ambit,
  repo,
  model,
}) => {
  await ambit.setUp(repo.path, 'ask')
  const chart = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>'
  model.reply(
    { calls: [['write_file', { path: 'chart.svg', content: chart }]] },
    { calls: [['schedule', { action: 'remind', text: 'Call Ana', at: '2099-03-01 15:00', zone: 'Asia/Seoul' }]] },
    'Here: ![Sales](chart.svg) and [the file](chart.svg).',
  )
  await ambit.open(page, `/c/${await ambit.converse('Chart it, and remind me')}`)
  await expect(page.getByText('Sun 2099-03-01 15:00 KST')).toBeVisible()
  await expectAccessible(page)
  await approval(page)
    .getByRole('button', { name: /^Allow/ })
    .click()
  await expectAnswer(page, 'Here:')
  await expect(transcript(page).getByRole('img', { name: 'Sales' })).toHaveJSProperty('naturalWidth', 40)
  const saved = page.waitForEvent('download')
  await transcript(page).getByRole('link', { name: 'the file' }).click()
  expect(readFileSync(await (await saved).path(), 'utf8')).toBe(chart)

  await ambit.open(page, '/automations')
  await page.getByRole('link', { name: /Call Ana/ }).click()
  await button(page, 'Edit').click()
  await expect(page.getByLabel('Only remind me')).toBeChecked()
  await page.getByLabel('Date and time').fill('2099-03-02T09:30')
  await button(page, 'Save').click()
  await expect(page.getByText('Once, at 2099-03-02 09:30')).toBeVisible()
  await button(page, 'Run now').click()
  await expect(page.locator('.toast').getByText('Reminder: Call Ana')).toBeVisible()
})
