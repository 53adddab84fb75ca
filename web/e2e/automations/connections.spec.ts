import { routes } from '../../src/platform/routes'
import { connect, test } from '../connections/outside'
import { expect, expectAccessible } from '../harness'
import { button } from '../harness/screen'

test('a trigger needs its connection, and says when the sign-in has lapsed', async ({ page, ambit, repo, outside }) => {
  repo.commit({ 'README.md': 'A shop.\n' })
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newAutomation('answer-mentions'))
  await expect(page.getByLabel('Run when')).toHaveValue('slack_mention')
  await expect(page.getByText('Slack is not connected yet.')).toBeVisible()
  await page.getByLabel('Only if it matches').fill('in:#storefront')
  await page.getByLabel('Check', { exact: true }).selectOption({ label: 'Every hour' })
  await expectAccessible(page)
  await button(page, 'Create').click()
  await expect(page.getByRole('alert')).toContainText('Slack is not connected')

  await connect(ambit, 'slack', { method: 'token', values: { token: await outside.token('slack') } })
  await expect(page.getByText('Slack is not connected yet.')).toBeHidden()
  await button(page, 'Create').click()
  await expect(page.getByRole('region', { name: 'Trigger' })).toContainText(
    /Somebody mentions you in Slack: in:#storefrontEvery hourLast checked: /,
  )

  await outside.revoke('slack')
  await button(page, 'Edit').click()
  await page.getByLabel('Only if it matches').clear()
  await button(page, 'Save').click()
  await expect(page.getByText('The service needs you to sign in again.')).toBeVisible()
  await expectAccessible(page)
})
