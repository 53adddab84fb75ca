// What keeps a long task in view: the plan, questions, subagents and compaction.
import { expect, expectAccessible, test } from '../harness'
import type { Reply } from '../harness/model'
import { ask, delegate, plan, project } from '../harness/scenes'
import { approval, button, composer, conversations, question, expectAnswer, send, transcript } from '../harness/screen'

test('the plan is ticked off as the run goes, however far back it was made', async ({ page, ambit, model, repo }) => {
  const paths = Array.from({ length: 80 }, (_, index) => `file-${index}.txt`)
  repo.commit(Object.fromEntries(paths.map((path) => [path, path])))
  await ambit.setUp(repo.path)
  model.reply(plan({ 'Read <b>all</b>': 'doing', 'Sum up': 'pending' }), {
    calls: paths.map((path) => ['read_file', { path }]),
  })
  const [second, last] = [model.open(), model.open()]
  const id = await ambit.converse('Survey the files', { workspace: repo.path })
  await second.write('All read.')
  await ambit.open(page, `/c/${id}`)
  const checklist = page.getByRole('region', { name: 'Plan' })
  await expect(checklist.getByRole('listitem')).toHaveText(['Read <b>all</b>', 'Sum up'])
  await expect(checklist.getByRole('img', { name: 'In progress' })).toBeVisible()

  await second.end(plan({ 'Read <b>all</b>': 'done', 'Sum up': 'done' }))
  await expect(checklist).toContainText('2 of 2 done')
  await expectAccessible(page)
  await last.end({ text: 'Eighty files.' })
  await expect(checklist).toBeHidden()
  await button(page, 'Update the plan 2 of 2 done').click()
  await expect(transcript(page).getByRole('img', { name: 'Done' })).toHaveCount(2)
})

test('a question is answered by a choice, by a key, in own words or not at all', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply(ask('Which currency?', 'Won', 'Euro'), ask('Round how?', 'Up', 'Down'), ask('Which name?'), ask('Sure?'))
  model.reply('Settled.')
  await ambit.open(page, `/c/${await ambit.converse('Price it')}`)
  await expect(page).toHaveTitle('(1) Answer needed · Price it · Ambit')
  await expect(conversations(page)).toContainText('Needs an answer')
  await expect(button(page, 'Euro')).toBeEnabled()
  await expectAccessible(page)
  await button(page, 'Euro').click()

  await expect(button(page, 'Down')).toBeEnabled()
  expect(model.heard).toContain('The user answers: Euro')
  await page.keyboard.press('1')
  await expect(composer(page)).toHaveValue('1')
  await page.keyboard.press('ControlOrMeta+j')
  await page.keyboard.press('2')

  await expect(question(page)).toContainText('Which name?')
  expect(model.heard).toContain('The user answers: Down')
  await expect(composer(page)).toHaveValue('1')
  await page.getByLabel('Your answer').fill('장바구니')
  await expect(button(page, 'Answer')).toBeEnabled()
  await page.keyboard.press('Enter')
  await expect(question(page)).toContainText('Sure?')
  expect(model.heard).toContain('The user answers: 장바구니')
  await button(page, 'Skip').click()
  await expect(transcript(page)).toContainText(/Which currency\?Euro.*장바구니.*Not answered.*Settled\./s)
})

test('a subagent shows its steps as it goes, asks through the dock, and reports', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit(project)
  repo.write({ '.env': 'MODE=local\n' })
  await ambit.setUp(repo.path)
  const read = (path: string): Reply => ({ calls: [['read_file', { path }]] })
  model.reply(delegate('Find the tax rate'), read('.env'), read('src/legacy.ts'))
  const report = model.open()
  model.reply('Ten percent.')
  await ambit.open(page, `/c/${await ambit.converse('What is the tax?', { workspace: repo.path })}`)
  const row = transcript(page).getByRole('button', { name: /^Subagent explorer Find the tax rate/ })
  await expect(row).toContainText('Needs approval')
  await expect(approval(page)).toContainText('.env')
  await button(page, 'Deny').click()
  await expect(transcript(page).getByText('src/legacy.ts')).toBeVisible()

  await report.end({ text: 'It is **0.1**.' })
  await expect(transcript(page)).toContainText('Ten percent.')
  await expect(row).toContainText('2 steps')
  await row.click()
  await expect(transcript(page).getByRole('strong')).toHaveText('0.1')
  await button(page, /^Read src\/legacy\.ts/).click()
  await expect(transcript(page)).toContainText('taxRate = 0.1')
  await expectAccessible(page)
})

test('/compact frees the context and leaves the transcript whole', async ({ page, ambit, model }) => {
  await ambit.setUp()
  model.reply(`The first answer. ${'Many words follow. '.repeat(4000)}`, 'The second answer.')
  const id = await ambit.converse('First')
  await ambit.until(id)
  await ambit.say(id, 'Second')
  await ambit.until(id)
  await ambit.open(page, `/c/${id}`)
  await expect(button(page, /^Usage: 1\d%/)).toBeVisible()
  model.reply('They spoke of **words**.')
  await send(page, '/compact the prices')
  await button(page, /^Conversation compacted/).click()
  expect(model.heard).toContain('the prices')
  await expect(transcript(page)).toContainText(/The second answer\..*They spoke of words\./s)
  await expect(button(page, /^Usage: \d%/)).toBeVisible()
  await expect(button(page, 'Ask again')).toBeHidden()
})

test('/undo takes back one run after another', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path, 'edits')
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  for (const path of ['a.txt', 'b.txt']) {
    model.reply({ calls: [['write_file', { path, content: path }]] }, `Wrote ${path}`)
    await send(page, `Write ${path}`)
    await expectAnswer(page, `Wrote ${path}`)
  }
  for (const left of ['?? a.txt\n', '']) {
    await send(page, '/undo')
    await expect.poll(() => repo.git('status', '--porcelain')).toBe(left)
  }
  await expect(transcript(page).getByText('Undone')).toHaveCount(2)
  await send(page, '/undo')
  await expect(page.getByText('no changes left to undo').first()).toBeVisible()
})
