import type { Page } from '@playwright/test'
import { expect, expectAccessible, test } from '../harness'
import type { Reply } from '../harness/model'
import { image, mendCart, project, runSteps } from '../harness/scenes'
import { button, command, composer, expectAnswer, holdRequests, painted, send, transcript } from '../harness/screen'

/** Pastes or drops a file, as the system would. */
function transfer(page: Page, how: 'paste' | 'drop', name: string, type: string, content: Buffer) {
  return composer(page).evaluate(
    (box, given) => {
      const files = new DataTransfer()
      files.items.add(new File([new Uint8Array(given.bytes)], given.name, { type: given.type }))
      const init = { bubbles: true, cancelable: true, clipboardData: files, dataTransfer: files }
      box.dispatchEvent(given.how === 'paste' ? new ClipboardEvent('paste', init) : new DragEvent('drop', init))
    },
    { how, name, type, bytes: [...content] },
  )
}

test('Enter sends a whole Hangul message once, and only confirms a Japanese candidate', async ({
  page,
  ambit,
  model,
}) => {
  await ambit.setUp()
  model.reply('One.', 'Two.', 'Three.', 'Four.')
  await ambit.open(page, `/c/${await ambit.converse('Hello')}`)
  await expect(composer(page)).toBeFocused()
  const devtools = await page.context().newCDPSession(page)
  const compose = (text: string) =>
    devtools.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length })
  const commit = (text: string) => devtools.send('Input.insertText', { text })
  const enter = (windowsVirtualKeyCode: number) =>
    devtools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', code: 'Enter', windowsVirtualKeyCode })
  const sent = transcript(page).getByRole('article')
  const answered = async (count: number) => {
    await expect(button(page, 'Copy answer')).toHaveCount(count)
    await expect(composer(page)).toHaveValue('')
  }
  await answered(1)

  // Chromium: an Enter during the composition, the syllable, and a plain Enter.
  await commit('안')
  await compose('녕')
  await enter(229)
  await commit('녕')
  await enter(13)
  await answered(2)

  // Safari: the syllable, then an Enter with the code 229.
  await commit('감')
  await compose('사')
  await commit('사')
  await enter(229)
  await answered(3)

  await compose('にほん')
  await enter(229)
  await commit('日本')
  await compose('ご')
  await commit('語')
  await enter(229)
  await expect(composer(page)).toHaveValue('日本語')
  await page.keyboard.press('Shift+Enter')
  await page.keyboard.type('ok')
  await button(page, 'Send').click()
  await answered(4)
  expect(await sent.allTextContents()).toEqual(['Hello', '안녕', '감사', '日本語\nok'])
})

test('a draft with found, pasted and dropped files survives a reload and reaches the model', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  await composer(page).pressSequentially('See @srcitm')
  await expect(page.getByRole('listbox', { name: 'Files' })).toHaveText('src/item.ts')
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  await expect(composer(page)).toHaveValue('See @src/item.ts ')
  const chips = page.getByRole('list', { name: 'Attachments' }).getByRole('listitem')
  await transfer(page, 'paste', 'shot.png', 'image/png', image)
  await expect(chips).toHaveCount(2)
  await transfer(page, 'drop', '메모.txt', 'text/plain', Buffer.from('\uFEFF회의 메모\r\n', 'utf16le'))
  await expect(chips).toHaveCount(3)
  await page.locator('input[type=file]').setInputFiles([
    { name: 'huge.log', mimeType: 'text/plain', buffer: Buffer.alloc((1 << 20) + 1, 'a') },
    { name: 'app.bin', mimeType: 'application/octet-stream', buffer: Buffer.alloc(8) },
  ])
  await expect(page.getByText(/huge\.log is over the limit/).first()).toBeVisible()
  await expect(chips).toHaveCount(4)

  // A refused message comes back whole.
  await composer(page).press('Enter')
  await expect(page.getByText(/app\.bin is neither text/).first()).toBeVisible()
  await button(page, 'Remove app.bin').click()
  // Attachments are saved in the background, and a reload could abort that. A read waits for the writes before it.
  await page.evaluate(() =>
    new Promise((saved) => {
      const opening = indexedDB.open('keyval-store')
      opening.addEventListener('success', () =>
        opening.result.transaction('keyval').objectStore('keyval').count().addEventListener('success', saved),
      )
    }).then(() => undefined),
  )
  await page.reload()
  await expect(composer(page)).toHaveValue('See @src/item.ts ')
  await expect(chips).toHaveText(['src/item.ts', 'shot.png', '메모.txt'])

  model.reply('Seen.')
  await composer(page).press('Enter')
  await expect(transcript(page)).toContainText('Seen.')
  for (const part of ['quantity: number', image.toString('base64'), '회의 메모']) expect(model.heard).toContain(part)
  await page.keyboard.press('ControlOrMeta+Shift+O')
  await expect(page.getByText('What shall we work on?')).toBeVisible()
  await expect(composer(page)).toHaveValue('')
  await expect(chips).toHaveCount(0)
})

test('a message in mid-run steers or waits, and can be taken back', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  const first = model.open()
  const second = model.open()
  await ambit.open(page, `/c/${await ambit.converse('Explain the cart', { workspace: repo.path })}`)
  await expect(button(page, 'Stop')).toBeVisible()
  const waiting = page.getByRole('list', { name: 'Waiting messages' }).getByRole('listitem')
  await send(page, 'Then the tax', 'Alt+Enter')
  await expect(waiting).toHaveCount(1)
  await send(page, 'Be brief')
  await expect(waiting).toHaveCount(2)
  await transfer(page, 'paste', 'shot.png', 'image/png', image)
  await expect(button(page, 'Remove shot.png')).toBeVisible()
  await send(page, 'Never mind', 'Alt+Enter')
  await expect(waiting).toHaveText([/Queued.*Then the tax/, /Next step.*Be brief/, /Queued.*Never mind/])
  await page.reload()
  await waiting.last().getByRole('button').click()
  await expect(composer(page)).toHaveValue('Never mind')
  await expect(button(page, 'Remove shot.png')).toBeVisible()

  await first.end({ calls: [['read_file', { path: 'src/cart.ts' }]] })
  await second.write('Briefly')
  expect(model.heard).toContain('Be brief')
  expect(model.heard).not.toContain('Then the tax')
  const third = model.open()
  await second.end()
  await third.write('The tax is')
  await expect(transcript(page).getByRole('article')).toHaveText(['Explain the cart', 'Be brief', 'Then the tax'])
  await expect(transcript(page)).toContainText('The tax is')
  await page.keyboard.press('ControlOrMeta+.')
  await expect(transcript(page)).toContainText('The run was stopped.')
  expect(model.heard).not.toContain('Never mind')
})

test('the model and the modes are switched for one conversation, and usage shows as money', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  await ambit.setUp(repo.path)
  await ambit.api.PUT('/api/v1/prices', {
    body: { provider: 'local', model: 'swift-1-mini', input: 1000, output: 1000 },
  })
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  await send(page, '/mode-plan')
  await expect(button(page, 'Run mode: Plan')).toBeVisible()
  await send(page, '/model mini')
  await expect(page.getByRole('option', { selected: true })).toContainText('swift-1-mini')
  await page.keyboard.press('Enter')
  await expect(composer(page)).toBeFocused()

  const write = { calls: [['write_file', { path: 'a.txt', content: 'a' }]] } satisfies Reply
  model.reply(write, 'I may only read.', write, 'Written.')
  await send(page, 'Write a file')
  await expectAnswer(page, /Denied.*I may only read\./s)
  expect(model.requests.at(-1)?.model).toBe('swift-1-mini')
  await expect(button(page, /^Usage: \d+% · \$\d/)).toBeVisible()

  await send(page, '/mode-act')
  await command(page, 'Approvals: Auto-edit')
  await expect(button(page, 'Approvals: Auto-edit')).toBeVisible()
  await send(page, 'Now do it')
  await expect(transcript(page)).toContainText('Written.')
  expect(repo.read('a.txt')).toBe('a')
  await page.keyboard.press('ControlOrMeta+Shift+O')
  await expect(button(page, 'Approvals: Ask first')).toBeVisible()
  await expect(button(page, 'Model: swift-1')).toBeVisible()
})

test('a message never overtakes the switch of mode that came before it', async ({ page, ambit, model, repo }) => {
  await ambit.setUp(repo.path, 'edits')
  model.reply('Hello.', { calls: [['write_file', { path: 'a.txt', content: 'a' }]] }, 'I may only read.')
  await ambit.open(page, `/c/${await ambit.converse('Hello', { workspace: repo.path })}`)
  await expectAnswer(page, 'Hello.')
  const slow = await holdRequests(page, 'PATCH')
  await send(page, '/mode-plan')
  await expect(button(page, 'Run mode: Plan')).toBeVisible()
  await send(page, 'Write a file')
  await expect(composer(page)).toHaveValue('')
  await painted(page)
  slow.release()
  await expect(transcript(page)).toContainText(/Denied.*I may only read\./s)
  expect(repo.read('a.txt')).toBeUndefined()
})

test('Tab completes a command without running it, and Enter sends an @ that finds no file', async ({
  page,
  ambit,
  model,
  repo,
}) => {
  repo.commit(project)
  await ambit.open(page, (await runSteps(ambit, repo, mendCart)).conversation)
  await expectAnswer(page, 'Done.')
  await send(page, '/und', 'Tab')
  await expect(composer(page)).toHaveValue('/undo ')
  expect(repo.read('src/legacy.ts')).toBeUndefined()
  await page.keyboard.press('Enter')
  await expect.poll(() => repo.read('src/legacy.ts')).toBeDefined()

  model.reply('I will.')
  const slow = await holdRequests(page, 'GET')
  await send(page, 'Ask @zzz')
  slow.release()
  await expectAnswer(page, 'I will.')
})
