// What the user's own files add to a chat: commands, skills, hooks, memory and MCP servers.
import { expect, expectAccessible, test } from '../harness'
import { addNote, extensions, notesServer, trustRunnables } from '../harness/extensions'
import { project } from '../harness/scenes'
import { approval, button, composer, expectAnswer, message, send, transcript } from '../harness/screen'

test.beforeEach(async ({ ambit, repo }) => {
  repo.commit({ ...project, ...extensions })
  await ambit.setUp(repo.path, 'edits')
})

test('a slash lists commands and skills with their arguments, and a message stays as typed', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  model.reply('Nothing to find.', 'Shipped.', 'Noted.', 'Noted again.')
  await send(page, '/review')
  await expectAnswer(page, 'Nothing to find.')
  expect(model.heard).toContain('Review code.')

  await composer(page).fill('/shi')
  await expect(page.getByRole('option', { selected: true })).toHaveText('/ship <version> Prepare a release')
  await expectAccessible(page)
  await page.keyboard.press('Tab')
  await expect(composer(page)).toHaveValue('/ship ')
  await expect(page.getByRole('status').filter({ hasText: '<version>' })).toBeVisible()
  await page.keyboard.type('2.0\n')
  await expectAnswer(page, /\/ship 2\.0.*Shipped\./s)
  await message(page, '/ship 2.0').getByRole('button', { name: 'What was sent' }).click()
  await expect(transcript(page)).toContainText('Prepare release 2.0.')

  await send(page, '/changelog for May')
  await expectAnswer(page, 'Noted.')
  await button(page, 'Ask again').click()
  await expect(page.getByRole('dialog').getByRole('textbox')).toHaveValue('/changelog for May')
  await button(page, 'Rewind and send').click()
  await expectAnswer(page, 'Noted again.')
  expect(model.heard.split('Newest entries first')).toHaveLength(2)

  await send(page, '/shipp now')
  await expect(page.getByText('Did you mean /ship?').first()).toBeVisible()
  await expect(composer(page)).toHaveValue('/shipp now')
})

test('hooks show what they refuse and add', async ({ page, ambit, model, repo }) => {
  await trustRunnables(ambit, repo)
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  await send(page, 'Deploy to production')
  await expect(transcript(page)).toContainText(/Not from here\..*A hook refused the message/s)
  expect(model.requests).toEqual([])

  model.reply({ calls: [['delete_file', { path: 'README.md' }]] }, 'It stays.')
  await button(page, 'Edit message').click()
  await page.getByRole('dialog').getByRole('textbox').fill('Remove the README')
  await button(page, 'Rewind and send').click()
  await expect(transcript(page)).toContainText(/Added context.*Denied.*Nothing is deleted here\..*It stays\./s)
  expect(repo.read('README.md')).toBeDefined()
  await expectAccessible(page)
})

test('a change to the memory and a call to an MCP server are shown whole before they happen', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit(notesServer)
  await trustRunnables(ambit, repo)
  model.reply(
    { calls: [['memory', { new: 'Prices are whole cents.' }]] },
    ...addNote({ text: '<b>cents</b>' }),
    'Kept.',
  )
  await ambit.open(page, `/c/${await ambit.converse('Remember the cents', { workspace: repo.path })}`)
  await expect(approval(page)).toContainText(/Change the memory\?.*\+Prices are whole cents\./s)
  await button(page, 'Allow').click()

  await expect(approval(page)).toContainText(/Call add_note on notes\?.*"text": "<b>cents<\/b>"/s)
  await expect(button(page, 'Allow')).toBeEnabled()
  await expectAccessible(page)
  await button(page, 'Allow').click()
  await expect(transcript(page)).toContainText('Kept.')
  await button(page, /^Call notes · add_note/).click()
  await expect(transcript(page)).toContainText('Noted: <b>cents</b>')
  expect((await ambit.api.GET('/api/v1/memory')).data?.text).toContain('Prices are whole cents.')
})
