import { expect, test } from '../harness'
import { approval, button, expectAnswer, transcript } from '../harness/screen'

test('a page is opened after a question, and its screenshot shows in the transcript', async ({
  page,
  ambit,
  repo,
  model,
}) => {
  repo.commit({ 'index.html': '<h1>Shop</h1>' })
  await ambit.setUp(repo.path, 'ask')
  const serve = 'python3 -m http.server -b 127.0.0.1 8000'
  const ready = 'until curl -s -o /dev/null 127.0.0.1:8000; do sleep 0.05; done'
  model.reply(
    { calls: [['run_command', { script: serve, background: true }]] },
    { calls: [['run_command', { script: ready }]] },
    { calls: [['browser', { action: 'open', url: 'http://localhost:8000/' }]] },
    { calls: [['browser', { action: 'screenshot' }]] },
    'It looks right.',
  )
  await ambit.open(page, `/c/${await ambit.converse('Look at it', { workspace: repo.path })}`)
  for (const shown of ['http.server', 'until curl', 'Use this local page in the browser?']) {
    await expect(approval(page)).toContainText(shown)
    await button(page, 'Allow').click()
  }
  await expectAnswer(page, 'It looks right.')
  await expect(button(page, /Browser\s*screenshot/)).toHaveAttribute('aria-expanded', 'false')
  await expect(transcript(page).locator('.result-image')).toHaveJSProperty('naturalWidth', 1280)
})
