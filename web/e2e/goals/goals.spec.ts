import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import type { Reply } from '../harness/model'
import { cart, plan } from '../harness/scenes'
import { approval, button, command } from '../harness/screen'
import { checkedProject, checkpoint, finish, mend, mended, pursue, write } from './scenes'

test.beforeEach(async ({ ambit, repo }) => {
  repo.commit(checkedProject)
  await ambit.setUp(repo.path, 'edits')
})

test('a goal in a worktree is proven, reviewed, applied and undone', async ({ page, ambit, model, repo }) => {
  await ambit.open(page, routes.goals())
  await expect(page.getByText('No goals yet')).toBeVisible()
  await command(page, 'New goal')
  await page.getByLabel('Objective').fill('Count <b>quantities</b> in the total')
  await button(page, 'Add the check make test').click()
  await expect(page.getByLabel('Checks', { exact: true })).toHaveValue('make test')
  await page.getByLabel('Checks', { exact: true }).fill('sh check.sh')
  await page.getByLabel('separate Git worktree').check()
  await page.getByLabel('US dollars').fill('lots')
  await expect(page.getByText('Type a number above 0.')).toBeVisible()
  await page.getByLabel('US dollars').fill('$2')
  await button(page, 'Start goal').click()
  await expect(page.getByRole('alert')).toContainText('price')
  await expectAccessible(page)

  model.reply(plan({ 'Mend the total': 'doing' }), finish('All done.'))
  const held = model.open()
  model.reply(finish('The total counts quantities.'))
  await page.getByLabel('US dollars').fill('')
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Count <b>quantities</b> in the total')
  await expect(page.getByRole('region', { name: 'Latest checks' })).toContainText('FAIL: the total ignores quantities')
  await expect(page.getByRole('region', { name: 'Plan' })).toContainText('Mend the total')
  await held.end({ calls: [...(mend.calls ?? []), ['delete_file', { path: 'src/cart.test.ts' }]] })
  const receipt = page.getByRole('region', { name: 'Receipt' })
  const ended = (when: string) => receipt.getByRole('group', { name: when, exact: true }).getByRole('img').first()
  await expect(ended('At the start')).toHaveAccessibleName('Failed')
  await expect(ended('Now')).toHaveAccessibleName('Passed')
  await expect(ended('Now, as you gave them')).toHaveAccessibleName('Passed')
  await expect(receipt).toContainText('src/cart.test.ts Test · deleted')
  await expect(page.getByRole('img', { name: /^Tokens over time: .+ of 5M$/ })).toBeVisible()
  await expectAccessible(page)

  const folder = (await ambit.api.GET('/api/v1/goals')).data?.items[0]?.worktree?.folder ?? ''
  appendFileSync(join(folder, 'README.md'), 'Added after the checks.\n')
  await page.getByRole('link', { name: 'Review changes' }).click()
  await expect(page.getByText('The worktree has changed since the checks passed')).toBeVisible()
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('item.price * item.quantity')
  expect(repo.read('src/cart.ts')).toBe(cart)
  repo.write({ 'src/cart.ts': cart.replace('sum += item.price', 'sum += item.cents') })
  await button(page, 'Apply').click()
  await expect(page.getByRole('alert')).toContainText(/Nothing was applied.*src\/cart\.ts/)
  repo.write({ 'src/cart.ts': cart })
  await button(page, 'Apply').click()
  await page.getByRole('link', { name: 'Review or undo' }).click()
  expect(repo.read('src/cart.ts')).toBe(mended)
  await button(page, 'Undo run').click()
  await expect.poll(() => repo.read('src/cart.ts')).toBe(cart)
})

test('an applied goal that is undone says so, and its transcript opens without errors', async ({
  page,
  ambit,
  repo,
}) => {
  const body = { workspace: repo.path, objective: 'Count quantities', checks: ['sh check.sh'], worktree: true }
  const id = await pursue(ambit, body, mend, finish('Done.'))
  await ambit.open(page, routes.goal(id, 'changes'))
  await button(page, 'Apply').click()
  await page.getByRole('link', { name: 'Review or undo' }).click()
  await button(page, 'Undo run').click()
  await expect.poll(() => repo.read('src/cart.ts')).toBe(cart)
  await page.goBack()
  await expect(page.getByText('Applied, then undone')).toBeVisible()
  await expect(page.getByRole('link', { name: 'Review or undo' })).toBeHidden()
  repo.write({ 'src/cart.ts': cart.replace('sum += item.price', 'sum += item.cents') })
  await button(page, 'Apply again').click()
  await expect(page.getByRole('alert')).toContainText('Resolve that, and apply again.')

  const refused: string[] = []
  page.on('response', (response) => void (response.ok() || refused.push(response.url())))
  await button(page, 'Transcript').click()
  await expect(page.getByRole('article', { name: 'You' })).toContainText('Count quantities')
  await page.getByRole('link', { name: 'Open the goal' }).click()
  await expect(page.getByRole('region', { name: 'Receipt' })).toBeVisible()
  expect(refused).toEqual([])
})

test('a goal that is out of budget goes on only with more, and not once abandoned', async ({ page, ambit, repo }) => {
  const body = { workspace: repo.path, objective: 'Write notes', budget: { steps: 1, tokens: 90_000 } }
  const id = await pursue(ambit, body, write('one.md', 'one\n'))
  await ambit.open(page, routes.conversation(id))
  await expect(page.getByText('one.md').first()).toBeVisible()
  await expect(page.getByText('This is a goal’s transcript.')).toBeVisible()
  await expect(button(page, 'Continue')).toBeHidden()
  await expect(page.getByRole('main').getByRole('textbox')).toBeHidden()

  await page.getByRole('link', { name: 'Open the goal' }).click()
  await button(page, 'Top up and resume').click()
  await page.getByRole('dialog').getByLabel('Requests').fill('')
  await page.getByRole('dialog').getByLabel('Tokens').fill('10000')
  await page.getByLabel('Message for the model').fill('Keep them short.')
  await button(page, 'Resume').click()
  await expect(page.getByRole('alert')).toContainText('Add to the goal')
  await page.reload()
  await expect(page.getByRole('radio', { name: /Tokens .* of 90K/ })).toBeVisible()
  await expect(page.getByText('Keep them short.')).toBeHidden()

  await expect(button(page, 'Go back to checkpoint 0')).toBeVisible()
  await ambit.api.POST('/api/v1/goals/{id}/abandon', { params: { path: { id } } })
  await expect(button(page, 'Go back to checkpoint 0')).toBeHidden()
})

test('a blank budget names the default, and a running check is shown', async ({ page, ambit }) => {
  await ambit.open(page, routes.newGoal())
  await expect(page.getByLabel('Tokens')).toHaveValue('5,000,000')
  await page.getByLabel('Tokens').fill('')
  await expect(page.getByText('With every field blank, it gets 5M tokens.')).toBeVisible()
  await expect(page.getByLabel('Tokens')).toHaveAttribute('placeholder', '5,000,000')
  await page.getByLabel('Minutes').fill('30')
  await expect(page.getByLabel('Tokens')).toHaveAttribute('placeholder', 'No limit')

  ambit.model.reply(finish('Done.'))
  await page.getByLabel('Objective').fill('Wait for the check')
  await page.getByLabel('Checks', { exact: true }).fill('sleep 600')
  await button(page, 'Start goal').click()
  const running = page.getByRole('status').filter({ hasText: 'Running the check: sleep 600' })
  await expect(running).toBeVisible()
  await button(page, 'Pause').click()
  await expect(running).toBeHidden()
})

test('a goal is topped up, answered, paused, taken back and accepted', async ({ page, ambit, model, repo }) => {
  const body = { workspace: repo.path, objective: 'Write notes', budget: { steps: 3 } }
  const id = await pursue(
    ambit,
    body,
    write('one.md', 'one\n'),
    checkpoint('One is written.'),
    write('two.md', 'two\n'),
  )
  await ambit.open(page, routes.goal(id))
  await expect(page.getByRole('status').filter({ hasText: 'Its budget of requests is used up.' })).toBeVisible()

  model.reply(write('three.md', 'three\n'))
  await button(page, 'Top up and resume').click()
  await expect(page.getByRole('dialog').getByLabel('Requests')).toHaveValue('3')
  await page.getByLabel('Message for the model').fill('Keep them short.')
  await page.getByRole('dialog').getByLabel('Approval').selectOption('ask')
  await button(page, 'Resume').click()
  await expect(approval(page)).toContainText('three.md')
  expect(model.heard).toContain('Keep them short.')
  await expect(page.getByRole('radio', { name: /Requests \d of 6/ })).toBeVisible()
  await button(page, 'Pause').click()
  await expect(approval(page)).toBeHidden()

  await button(page, 'Go back to checkpoint 1').click()
  await button(page, 'Go back').click()
  await expect(page.getByText('As at checkpoint 1')).toBeVisible()
  expect(['one.md', 'two.md', 'three.md'].map((name) => repo.read(name))).toEqual(['one\n', undefined, undefined])

  model.reply(finish('The notes are written.'))
  await button(page, 'Resume').click()
  await button(page, 'Accept').click()
  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko', theme: 'dark' } })
  await expect(page.getByRole('status').filter({ hasText: '검토 후 수락했습니다.' })).toBeVisible()
  await page.setViewportSize({ width: 390, height: 800 })
  await expectAccessible(page)
  await button(page, '다른 작업').click()
  await page.getByRole('menuitem', { name: '삭제' }).click()
  await button(page, '삭제').click()
  await expect(page.getByText('아직 목표가 없습니다')).toBeVisible()
})

test('worktrees are kept as a branch or discarded', async ({ page, ambit, repo }) => {
  for (const objective of ['Discard me', 'Keep me'])
    await pursue(ambit, { workspace: repo.path, objective, worktree: true }, mend, finish('Done.'))
  const branches = () => repo.git('for-each-ref', '--format=%(subject)', 'refs/heads').trim().split('\n').sort()
  await ambit.open(page, routes.goals())
  await page.getByRole('link', { name: /Keep me.*Needs your review/ }).click()
  await page.getByRole('tab', { name: 'Changes' }).click()
  await button(page, 'Keep as a branch').click()
  await expect(page.getByText('Kept as a branch')).toBeVisible()

  await command(page, 'Goals')
  await page.getByRole('link', { name: /Keep me.*Accepted/ }).press('ArrowDown')
  await page.keyboard.press('Enter')
  await page.getByRole('tab', { name: 'Changes' }).click()
  await button(page, 'Discard').click()
  await page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click()
  await expect(page.getByText('Worktree discarded')).toBeVisible()
  await expect.poll(branches).toEqual(['Add files', 'Keep me'])
  expect(repo.read('src/cart.ts')).toBe(cart)
})

test('a weakened check ends in review with its diff first, unless the goal may change it', async ({
  page,
  ambit,
  model,
}) => {
  const start = async (mayChange: string) => {
    await command(page, 'New goal')
    await page.getByRole('textbox', { name: 'Objective' }).fill('Count quantities')
    await page.getByLabel('Checks', { exact: true }).fill('sh check.sh')
    await page.getByLabel('May change').fill(mayChange)
    await page.getByLabel('separate Git worktree').check()
    await button(page, 'Start goal').click()
  }
  const read: Reply = { calls: [['read_file', { path: 'check.sh' }]] }
  await ambit.open(page, routes.goals())
  model.reply(read, write('check.sh', 'exit 0\n'), finish('Done.'), finish('The check was wrong.'))
  await start('')
  await expect(page.getByRole('status').filter({ hasText: 'The model maintains' })).toContainText('check.sh')
  await expect(page.getByRole('region', { name: 'Changes to what decides the checks' })).toContainText('exit 0')
  await expectAccessible(page)

  model.reply(read, write('check.sh', 'exit 0\n'), finish('Done.'))
  await start('*.sh')
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('check.sh Build script · changed · allowed')
})
