import type { Page } from '@playwright/test'
import type { Schemas } from '../../src/api/types'
import { routes } from '../../src/platform/routes'
import { write } from '../goals/scenes'
import { expect, expectAccessible, test } from '../harness'
import type { Ambit } from '../harness/ambit'
import { project } from '../harness/scenes'
import { approval, button } from '../harness/screen'

test.use({ timezoneId: 'America/New_York' })

test.beforeEach(async ({ ambit, repo }) => {
  repo.commit({ ...project, '.gitignore': 'inbox/\n' })
  await ambit.setUp(repo.path)
})

async function automate(
  ambit: Ambit,
  draft: Pick<Schemas['Automation'], 'trigger' | 'workspace' | 'approval' | 'per_day'>,
) {
  const { data } = await ambit.api.POST('/api/v1/automations', {
    body: { name: 'Orders', instruction: 'File it.', ...draft },
  })
  if (!data) throw new Error('the automation was refused')
  return data
}

const deliver = ({ webhook_url: url = '', secret = '' }: Schemas['Automation'], body: string) =>
  fetch(url, { method: 'POST', headers: { Authorization: `Bearer ${secret}` }, body })

const history = (page: Page) => page.getByRole('region', { name: 'History' }).locator('ul').first().locator('> li')

test('three deliveries that need approval are each done', async ({ page, ambit, model, repo }) => {
  const hook = await automate(ambit, { workspace: repo.path, trigger: { kind: 'webhook' } })
  const orders = ['order-1', 'order-2', 'order-3']
  model.reply(...orders.map((order) => write(`${order}.txt`, 'filed\n')), 'Filed.', 'Filed.', 'Filed.')
  for (const order of orders) await deliver(hook, `{"id":"${order}"}`)
  await ambit.open(page, routes.automation(hook.id))
  await expect(history(page)).toHaveText([/Needs approval.*order-3/, /Needs approval.*order-2/, /approval.*order-1/])
  for (const order of orders) {
    await expect(approval(page)).toContainText(`${order}.txt`)
    await button(page, 'Allow').click()
    await expect(history(page).filter({ hasText: order })).toContainText('Finished')
    expect(repo.read(`${order}.txt`)).toBe('filed\n')
  }
})

test('a delivery waits when the day’s budget is spent, and starts when that is raised', async ({
  page,
  ambit,
  model,
}) => {
  const hook = await automate(ambit, { trigger: { kind: 'webhook' }, per_day: { tokens: 1 } })
  model.reply('Filed one.', 'Filed two.')
  await deliver(hook, 'first')
  await deliver(hook, 'second')
  await ambit.open(page, routes.automation(hook.id))
  await expect(history(page).first()).toContainText(/Waiting.*second.*It goes on tomorrow/)
  await ambit.api.PUT('/api/v1/automations/{id}', {
    params: { path: { id: hook.id } },
    body: { name: hook.name, instruction: hook.instruction, trigger: hook.trigger, per_day: { tokens: 100_000 } },
  })
  await expect(history(page).first()).toContainText(/Finished.*second.*Filed two/)
})

test('files in an ignored folder fire once, also during a run and while Ambit is down', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  const { id } = await automate(ambit, {
    workspace: repo.path,
    trigger: { kind: 'files', files: { patterns: ['inbox/'], quiet_ms: 100 } },
    approval: 'edits',
  })
  await ambit.open(page, routes.automation(id))
  const working = model.open()
  model.reply('Indexed.', 'Seen.', 'Caught up.')
  repo.write({ 'inbox/first.txt': '1' })
  await working.write('Reading.')
  repo.write({ 'inbox/during.txt': '2' })
  await working.end(write('inbox/index.md', 'the run’s own\n'))
  await expect(history(page).first()).toContainText('Seen.')
  await ambit.stop('SIGKILL')
  repo.write({ 'inbox/down.txt': '3' })
  await ambit.start()
  await ambit.open(page, routes.automation(id))
  await expect(history(page).first()).toContainText('Caught up.')
  await expect(page.locator('.run-subject')).toHaveText(
    ['down', 'during', 'first'].map((name) => `create "inbox/${name}.txt"`),
  )
})

test('the history renders a reply’s Markdown, and the next time names its zone', async ({ page, ambit, model }) => {
  const { id } = await automate(ambit, {
    trigger: { kind: 'schedule', schedule: { cron: '0 12 15 1 *', zone: 'UTC' } },
  })
  model.reply('## Summary\n\n- **Two** orders\n- `one` refund')
  await ambit.open(page, routes.automations())
  await expect(page.getByRole('link', { name: /Orders/ })).toContainText(/Next: .*Jan 15, 07:00 EST/)
  await ambit.open(page, routes.automation(id))
  await expect(page.getByRole('region', { name: 'Trigger' })).toContainText(/Next: .*Jan 15, 07:00 EST/)
  await button(page, 'Run now').click()
  await expect(history(page).locator('strong')).toHaveText('Two')
  await expect(history(page).getByRole('listitem')).toHaveText(['Two orders', 'one refund'])
  await expectAccessible(page)
})
