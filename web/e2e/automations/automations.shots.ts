import { routes } from '../../src/platform/routes'
import { write } from '../goals/scenes'
import { expect, photograph, test } from '../harness'
import { project } from '../harness/scenes'
import { approval, button } from '../harness/screen'

test('automations', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.automations())
  await expect(page.getByText('Stand-up notes')).toBeVisible()
  await photograph(page, ambit, 'automation-none')
  await page.getByRole('link', { name: /^Keep the changelog/ }).click()
  await page.getByLabel('Folder', { exact: true }).selectOption(repo.path)
  await page.setViewportSize({ width: 1360, height: 1640 })
  await photograph(page, ambit, 'automation-editor')
  await page.setViewportSize({ width: 1360, height: 860 })
  await button(page, 'Create').click()
  model.reply({ status: 400, text: 'The model is not available.' })
  await button(page, 'Run now').click()
  await expect(page.getByText('Failed', { exact: true })).toBeVisible()
  model.reply(write('docs/news.md', '# News\n'), 'The changelog is up to date. I could not write docs/news.md.')
  await button(page, 'Trial run').click()
  await page.getByLabel('Refuse it').check()
  await button(page, 'Start the trial').click()
  await expect(button(page, 'Add 1 grant')).toBeVisible()
  await photograph(page, ambit, 'automation-proposal')

  for (const name of ['Triage reports', 'Log alerts']) {
    model.reply(write('alerts.md', '# Alerts\n\n- The disk is 95% full.\n'))
    const body = { name, instruction: 'Note the alert.', workspace: repo.path, trigger: { kind: 'webhook' } } as const
    const id = (await ambit.api.POST('/api/v1/automations', { body })).data?.id ?? ''
    await ambit.api.POST('/api/v1/automations/{id}/runs', { params: { path: { id } }, body: {} })
    await ambit.open(page, routes.automation(id))
    await expect(approval(page)).toBeVisible()
  }
  await button(page, 'More actions').click()
  await page.getByRole('menuitem', { name: 'Replace the secret' }).click()
  await button(page, 'Replace the secret').click()
  await expect(button(page, 'Done')).toBeVisible()
  await photograph(page, ambit, 'automation-secret')
  for (const tab of [undefined, 'inbox', 'notices'] as const) {
    await ambit.open(page, routes.automations(tab))
    await expect(page.getByRole('tabpanel').getByText('Log alerts')).toBeVisible()
    await photograph(page, ambit, `automation-${tab ?? 'list'}`)
  }
})
