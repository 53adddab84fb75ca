import { routes } from '../../src/platform/routes'
import { expect, photograph, test } from '../harness'
import { plan } from '../harness/scenes'
import { button } from '../harness/screen'
import { checkedProject, checkpoint, compared, finish, mend, pursue, write } from './scenes'

test('goals', async ({ page, ambit, repo }) => {
  repo.commit(checkedProject)
  const workspace = repo.path
  await ambit.setUp(workspace, 'edits')
  await ambit.open(page, routes.goals())
  await page.getByRole('link', { name: 'New goal' }).click()
  await page.getByLabel('separate Git worktree').check()
  await photograph(page, ambit, 'goal-new')

  const proven = await pursue(
    ambit,
    {
      workspace,
      objective: 'Count quantities in the cart total',
      checks: ['sh check.sh'],
      worktree: true,
      budget: { tokens: 30_000, seconds: 1800 },
    },
    plan({ 'Find where the total is made': 'done', 'Multiply by the quantity': 'doing' }),
    finish('It should work.'),
    { calls: [...(mend.calls ?? []), ['delete_file', { path: 'src/cart.test.ts' }]] },
    checkpoint('The total is mended. Next: run the checks.'),
    plan({ 'Find where the total is made': 'done', 'Multiply by the quantity': 'done' }),
    finish('`total` now multiplies each price by its quantity.'),
  )
  const spent = await pursue(
    ambit,
    { workspace, objective: 'Write a guide to coupons', budget: { steps: 2 } },
    write('coupons.md', '# Coupons\n'),
    checkpoint('The title is there.'),
  )
  await ambit.open(page, routes.goals())
  await expect(page.getByRole('main').getByText('coupons')).toBeVisible()
  await photograph(page, ambit, 'goal-list')
  await ambit.open(page, routes.goal(proven))
  await expect(page.getByText('Checkpoint 0')).toBeVisible()
  await photograph(page, ambit, 'goal-proven')
  await page.getByRole('tab', { name: 'Changes' }).click()
  await expect(page.getByRole('group', { name: 'Diff' })).toBeVisible()
  await photograph(page, ambit, 'goal-changes')
  ambit.model.byModel = compared()
  const group = await pursue(ambit, {
    workspace,
    objective: 'Count quantities in the cart total',
    checks: ['sh check.sh'],
    attempt_models: Object.keys(ambit.model.byModel).map((model) => ({ model })),
    compare: true,
  })
  await ambit.open(page, routes.goal(group))
  await expect(page.getByText('Quantities count.')).toBeVisible()
  await photograph(page, ambit, 'goal-attempts')
  await ambit.open(page, routes.goal(spent))
  await button(page, 'Top up and resume').click()
  await photograph(page, ambit, 'goal-resume')
})
