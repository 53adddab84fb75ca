import { routes } from '../../src/platform/routes'
import { expect, photograph } from '../harness'
import { approval, button, expectAnswer, transcript } from '../harness/screen'
import { calling, choose, connect, connectAll, row, test } from './outside'

test('services', async ({ page, ambit, outside }) => {
  await ambit.setUp()
  await ambit.open(page, routes.connections())
  const dialog = page.getByRole('dialog')
  const shoot = async (name: string, text: string) => {
    await expect(dialog).toContainText(text)
    await photograph(page, ambit, `services-${name}`)
  }
  await button(page, 'Connect Slack').click()
  await shoot('connect', 'manifest')
  await page.keyboard.press('Escape')
  await button(page, 'Connect GitHub').click()
  await dialog.getByLabel('Sign in with a code').check()
  await dialog.getByLabel('Client ID').fill(outside.app.client_id)
  await page.keyboard.press('Enter')
  await shoot('device', 'Copy this code')
  await page.keyboard.press('Escape')

  await connectAll(page, ambit, outside)
  await connect(ambit, 'solana', { method: 'create' })
  await outside.revoke('github')
  await ambit.open(page, routes.connections())
  await button(page, 'Test GitHub').click()
  await expect(button(page, 'Sign in again')).toBeVisible()
  await photograph(page, ambit, 'services')
  await row(page, 'Google').getByText('tools').click()
  await photograph(page, ambit, 'services-particulars')
  await choose(page, 'Solana', 'Settings')
  await page.getByLabel('Network').selectOption('mainnet')
  await shoot('settings', 'instead of devnet')
  await page.keyboard.press('Escape')
  await choose(page, 'Solana', 'Disconnect')
  await shoot('disconnect', 'only copy')
  await button(page, 'Back up the key').click()
  await shoot('backup', 'encrypted file')
})

test('posts', async ({ page, ambit, model, repo, outside }) => {
  const { report, event, thread, repository, page: notes, payee } = outside.seeded
  await ambit.setUp(repo.path)
  await connectAll(page, ambit, outside)
  await connect(ambit, 'notion', { method: 'token', values: { token: await outside.token('notion') } })
  await outside.fund((await connect(ambit, 'solana', { method: 'create' }))?.saved?.account.split(' ')[0] ?? '')
  const body = 'The total counts quantities again.\n\nIt ships with the next release.'
  const posts = {
    mail: calling('gmail_send', { in_reply_to: report, reply_all: true, bcc: ['archive@example.com'], body }),
    message: calling('slack_post', { thread, text: body }),
    event: calling('calendar_update_event', { id: event, start: '2030-03-05T15:00', add_guests: ['dev@example.com'] }),
    issue: calling('github_create_pull_request', {
      repo: repository,
      head: 'fix-quantities',
      title: 'Count quantities',
      body,
    }),
    page: calling('notion_create', { parent: notes, title: 'Version 2.1', markdown: body }),
    payment: calling('solana_send', { to: payee, amount: '0.05' }),
  }
  const reads = [calling('gmail_search', { query: 'subject:bug' }), calling('slack_thread', { message: thread })]
  model.reply(...reads, ...Object.values(posts), 'All done.')
  await ambit.open(page, routes.conversation(await ambit.converse('Wrap up the cart bug', { workspace: repo.path })))
  for (const kind of Object.keys(posts)) {
    await expect(approval(page).locator(`.post[data-kind=${kind}]`)).toBeVisible()
    await expect(button(page, 'Allow')).toBeEnabled()
    await photograph(page, ambit, `post-${kind}`)
    await button(page, 'Allow').click()
  }
  await expectAnswer(page, 'All done.')
  await transcript(page).getByRole('button', { name: 'Reply in a thread' }).click()
  await photograph(page, ambit, 'post-transcript')
})
