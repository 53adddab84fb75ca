import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import { cart } from '../harness/scenes'
import { button } from '../harness/screen'
import { checkedProject, compared, mended } from './scenes'

test('attempts on different models are compared, and the one chosen is applied', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit(checkedProject)
  await ambit.setUp(repo.path, 'edits')
  model.byModel = compared()
  await ambit.open(page, routes.newGoal())
  await page.getByLabel('Objective').fill('Count quantities in the total')
  await page.getByLabel('Checks', { exact: true }).fill('sh check.sh')
  await page.getByLabel('Attempts', { exact: true }).selectOption('3')
  await page.getByLabel('Let all attempts finish').check()
  await page.getByLabel('Choose a model for each').check()
  for (const [index, name] of Object.keys(model.byModel).entries())
    await page
      .getByRole('group', { name: `Attempt ${index + 1}` })
      .getByLabel('Model')
      .fill(name)
  await expectAccessible(page)
  await button(page, 'Start goal').click()

  const attempt = (number: number) => page.getByRole('article', { name: `Attempt ${number}` })
  await expect(attempt(1).getByRole('img', { name: 'Passed' }).first()).toBeVisible()
  await expect(attempt(1)).toContainText('item.price * item.quantity')
  await expect(attempt(2)).toContainText(/thorough.*2 files/)
  await expect(attempt(2).getByRole('group', { name: /NOTES\.md/ })).toContainText('Quantities count.')
  await expect(attempt(3)).toContainText('The model needs your help.')
  await expect(attempt(3)).toContainText('FAIL: the total ignores quantities')
  await expect(page.getByText('Winner')).toHaveCount(1)
  await expect(page.getByRole('region', { name: 'Budget of all attempts' })).toContainText('of 5M')
  const [first, second] = [await attempt(1).boundingBox(), await attempt(2).boundingBox()]
  expect(second?.y).toBe(first?.y)
  await expectAccessible(page)

  await attempt(2).getByRole('link', { name: 'Attempt 2' }).click()
  await page.getByRole('link', { name: 'Compare' }).click()
  await button(page, 'Apply attempt 3').click()
  await expect(page.getByRole('dialog', { name: 'Apply attempt 3, which is not proved?' })).toBeVisible()
  await button(page, 'Cancel').click()
  expect(repo.read('src/cart.ts')).toBe(cart)
  await button(page, 'Apply attempt 2').click()
  await expect(attempt(2)).toContainText('Applied to the folder')
  await expect(attempt(1)).toContainText('Worktree discarded')
  await expect(attempt(3)).toContainText('because you chose attempt 2')
  expect([repo.read('src/cart.ts'), repo.read('NOTES.md')]).toEqual([mended, 'Quantities count.\n'])
  await expect.poll(() => repo.git('branch', '--list', 'ambit/*')).toBe('')

  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko', theme: 'dark' } })
  await page.setViewportSize({ width: 390, height: 800 })
  await expect(page.getByRole('article', { name: '3번 시도' })).toContainText('2번 시도를 선택해서 중지했습니다.')
  const overflow = page.getByRole('region', { name: '시도 비교' }).evaluate((box) => box.scrollWidth - box.clientWidth)
  expect(await overflow).toBe(0)
  await expectAccessible(page)
  await button(page, '다른 작업').click()
  await page.getByRole('menuitem', { name: '삭제' }).click()
  await button(page, '삭제').click()
  await expect(page.getByText('아직 목표가 없습니다')).toBeVisible()
})
