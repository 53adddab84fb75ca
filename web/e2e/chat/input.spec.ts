// Input goes where it was aimed, and acts once.
import { routes } from '../../src/platform/routes'
import { checkedProject } from '../goals/scenes'
import { expect, test } from '../harness'
import { ask, mendCart, project, runSteps } from '../harness/scenes'
import { button, composer, expectAnswer, holdRequests, question } from '../harness/screen'

test('a steer that is sent as the model asks a question is not its answer', async ({ page, ambit, model }) => {
  await ambit.setUp()
  const working = model.open()
  model.reply('Left alone.')
  await ambit.open(page, routes.conversation(await ambit.converse('Tidy the database')))
  await composer(page).fill('yes, and add an index')
  await working.end(ask('Drop the production table?', 'Drop it', 'Keep it'))
  await expect(button(page, 'Skip')).toBeEnabled()
  await composer(page).press('Enter')
  await expect(page.getByRole('list', { name: 'Waiting messages' })).toContainText('yes, and add an index')

  await question(page).getByLabel('Your answer').pressSequentially('No, 1 day more')
  await page.reload()
  await button(page, 'Answer').click()
  await expectAnswer(page, 'Left alone.')
  expect(model.heard).toContain('The user answers: No, 1 day more')
  expect(model.heard).toContain('yes, and add an index')
})

test('Escape cancels a comment, and a slow double click on Undo does not redo', async ({ page, ambit, repo }) => {
  repo.commit(project)
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).review)
  await expect(page.getByRole('group', { name: 'Diff' })).toBeFocused()
  for (const key of ['j', 'ArrowDown', 'ArrowDown', 'c']) await page.keyboard.press(key)
  await page.getByRole('textbox', { name: 'Comment' }).fill('Never mind')
  await page.keyboard.press('Escape')
  await expect(button(page, 'Bring back')).toBeVisible()
  await expect(button(page, 'Add to message')).toBeHidden()
  await button(page, 'Bring back').click()
  await expect(page.getByRole('group', { name: 'Diff' })).toContainText('Never mind')

  await button(page, 'Undo run').click()
  await expect(button(page, 'Redo run')).not.toHaveAttribute('aria-busy')
  await holdRequests(page, 'POST')
  await button(page, 'Redo run').hover()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
  await expect(button(page, 'Redo run')).not.toHaveAttribute('aria-busy')
  expect(repo.git('status', '--porcelain')).toBe('')
})

test('two presses start one goal, and a double click leaves its dialog open', async ({ page, ambit, model, repo }) => {
  repo.commit(checkedProject)
  await ambit.setUp(repo.path, 'edits')
  await ambit.open(page, routes.settings('providers'))
  await button(page, 'Add a price').dblclick({ delay: 30 })
  await expect(page.getByRole('dialog')).toHaveCount(1)

  model.open()
  await ambit.open(page, routes.newGoal())
  await page.getByLabel('Objective').fill('Count quantities')
  await button(page, 'Add the check make test').click()
  // Both come before any timer, as on a busy machine.
  await page.getByRole('button', { name: 'Start goal' }).evaluate(async (start: HTMLElement) => {
    start.click()
    for (let step = 0; step < 10; step++) await Promise.resolve()
    start.click()
  })
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Count quantities')
  expect((await ambit.api.GET('/api/v1/goals')).data?.items).toHaveLength(1)
})
