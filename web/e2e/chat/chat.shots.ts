// Photographs the first run and the chat, for a person to look at: npm run screenshots.
import { expect, photograph, test } from '../harness'
import { addNote, extensions, notesServer, trustRunnables } from '../harness/extensions'
import { ask, delegate, plan } from '../harness/scenes'
import { approval, button, composer, send, transcript } from '../harness/screen'

const project = {
  'AGENTS.md': '# Storefront\n\nRun `node --test` before you finish.\n',
  'README.md': '# Storefront\n',
  'package.json': '{ "type": "module" }\n',
  '.env': 'MODE=local\n',
  'src/catalog.js': 'export const products = []\n',
  'src/checkout.js': "import { total } from './cart.js'\n",
  'src/cart.js': `export function total(items, discount = 0) {
  const sum = items.reduce((all, item) => all + item.cents, 0)
  return sum - sum * discount
}
`,
  'test/cart.test.js': `import assert from 'node:assert'
import { test } from 'node:test'
import { total } from '../src/cart.js'
test('rounds', () => assert.equal(total([{ cents: 999 }], 0.15), 849))
`,
}

const summary = `The total is now always a whole number of cents.

## What changed
- \`total\` rounds **once**, after the discount
- Nothing else calls it with fractions; see [Math.round](https://example.com/round)

\`\`\`js
total([{ cents: 999 }], 0.15) // 849, was 849.15
\`\`\`

| Cart | Before | After |
|---|--:|--:|
| One item, 15% off | 849.15 | 849 |

![A chart](https://example.com/chart.png)`

test.describe('first run', () => {
  test.use({ passphrase: '', discoverable: true })

  test('its steps', async ({ page, ambit, model, repo }) => {
    repo.commit(project)
    await page.goto(ambit.origin)
    await expect(page.getByRole('heading')).toBeVisible()
    await page.screenshot({ path: 'screenshots/signed-out.png' })
    await ambit.open(page)
    await expect(page.getByText('Found on this machine')).toBeVisible()
    await button(page, 'Anthropic').click()
    await photograph(page, ambit, 'first-model')
    await button(page, 'Other server').click()
    await page.getByLabel('Base URL').fill(model.url)
    await page.getByLabel('API key').fill('a-dummy-key')
    await button(page, 'Test connection').click()
    await page.getByLabel('Model', { exact: true }).selectOption('swift-1')
    await photograph(page, ambit, 'first-tested')
    await button(page, 'Continue').click()
    await page.getByLabel('Passphrase', { exact: true }).fill('a long passphrase')
    await page.getByLabel('Repeat the passphrase').fill('a long passphrase')
    await photograph(page, ambit, 'first-vault')
    await button(page, 'Set passphrase').click()
    await expect(page.getByRole('button', { name: 'storefront' })).toBeVisible()
    await photograph(page, ambit, 'first-folder')
    await page.getByLabel('Folder path').fill(repo.path)
    await button(page, 'Use this folder').click()
    await page.getByText('AGENTS.md, which').click()
    await photograph(page, ambit, 'first-trust')
    await button(page, 'Not now').click()
    await expect(button(page, 'Review and trust')).toBeVisible()
    await photograph(page, ambit, 'new-conversation')
  })
})

test('a task', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  for (const title of [
    'What does a 409 from the payment API mean?',
    'Add stock levels to the catalog',
    'Explain the checkout flow',
  ]) {
    model.reply('Here it is.')
    await ambit.until(await ambit.converse(title, title.endsWith('?') ? {} : { workspace: repo.path }))
  }
  const edit = { old: '  return sum - sum * discount', new: '  return Math.round(sum - sum * discount)' }
  model.reply(
    {
      reasoning: 'The discount probably leaves a fraction.',
      text: 'I’ll find where the total is computed.',
      calls: [
        ['search', { pattern: 'discount', path: 'src' }],
        ['read_file', { path: 'src/cart.js' }],
      ],
    },
    {
      text: 'The discount is applied to the sum, and the result is never rounded: 15% off **999** cents gives **849.15**. Rounding once, at the end, keeps every total in whole cents.',
      calls: [['edit_file', { path: 'src/cart.js', edits: [edit] }]],
    },
    { calls: [['run_command', { argv: ['sh', '-c', 'grep -n round src/cart.js'], env: { CI: 'true' } }]] },
    summary,
  )
  await ambit.open(page, `/?workspace=${encodeURIComponent(repo.path)}`)
  await page.getByText('src', { exact: true }).click()
  await send(page, 'Discounted totals show fractions of a cent. Find out why and fix it.')
  await expect(button(page, 'Allow')).toBeEnabled()
  await page.mouse.move(0, 0)
  await photograph(page, ambit, 'approval-edit')
  await button(page, 'Allow').click()
  await expect(approval(page)).toContainText('Run this command?')
  await send(page, 'Then update the README.', 'Alt+Enter')
  await photograph(page, ambit, 'approval-command')
  await button(page, 'Take back and edit').click()
  await button(page, 'Allow').click()
  await expect(transcript(page).getByText('Review changes')).toBeVisible()
  await composer(page).fill('Look at @car')
  await expect(page.getByRole('option').first()).toBeVisible()
  await photograph(page, ambit, 'mention')
  await composer(page).fill('')
  await photograph(page, ambit, 'answer')
  await page.getByRole('button', { name: /^Model:/ }).click()
  await expect(page.getByRole('option', { name: 'swift-1-mini' })).toBeVisible()
  await photograph(page, ambit, 'models')
  await page.keyboard.press('Escape')
  await transcript(page)
    .getByRole('button', { name: /^Edit src/ })
    .click()
  await transcript(page)
    .getByRole('button', { name: /^Run sh/ })
    .click()
  await photograph(page, ambit, 'tools')
  await button(page, 'Ask again').click()
  await photograph(page, ambit, 'rewind')
  await page.keyboard.press('Escape')
  await page.keyboard.press('Control+k')
  await photograph(page, ambit, 'palette')
  await page.keyboard.press('Escape')
  await page.keyboard.press('Control+/')
  await photograph(page, ambit, 'shortcuts')
})

test('a long task', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path)
  const steps = { 'Find where totals are computed': 'done', 'Round once': 'doing', 'Add a test': 'pending' }
  model.reply(plan(steps), delegate('Find every caller of total, and say which of them pass a discount'), {
    calls: [
      ['search', { pattern: 'total', path: 'src' }],
      ['read_file', { path: 'src/checkout.js' }],
    ],
  })
  const report = model.open()
  model.reply(ask('How should half a cent be rounded?', 'Up, as the payment service does', 'Down, for the customer'))
  model.reply(`${'It rounds up now. '.repeat(40)}`, 'The user wants totals in **whole cents**, rounded up.')
  await ambit.open(page, `/c/${await ambit.converse('Keep totals in whole cents', { workspace: repo.path })}`)
  await expect(transcript(page)).toContainText('2 steps')
  await photograph(page, ambit, 'plan')
  await report.end({ text: 'Only `src/checkout.js` imports it, and it passes **no** discount.' })
  await expect(button(page, 'Skip')).toBeEnabled()
  await page.getByRole('button', { name: /^Subagent/ }).click()
  await photograph(page, ambit, 'question')
  await button(page, /^Up, as/).click()
  await expect(button(page, 'Ask again')).toBeVisible()
  await send(page, '/compact')
  await button(page, /^Conversation compacted/).click()
  await photograph(page, ambit, 'compacted')
  await composer(page).fill('/')
  await photograph(page, ambit, 'commands')
})

test('extensions', async ({ page, ambit, model, repo }) => {
  repo.commit({ ...project, ...extensions, ...notesServer })
  await ambit.setUp(repo.path, 'edits')
  await trustRunnables(ambit, repo)
  model.reply(
    { calls: [['skill', { name: 'changelog' }]] },
    { calls: [['delete_file', { path: 'README.md' }]] },
    { calls: [['memory', { new: 'Releases are tagged from main.' }]] },
    ...addNote({ text: 'Release 2.0 is ready', pinned: true }),
  )
  await ambit.open(page, `/c/${await ambit.converse('/ship 2.0', { workspace: repo.path })}`)
  await expect(button(page, 'Allow')).toBeEnabled()
  await photograph(page, ambit, 'approval-memory')
  await button(page, 'Allow').click()
  await expect(approval(page)).toContainText('add_note')
  await button(page, 'What was sent').click()
  await photograph(page, ambit, 'approval-mcp')
})

test('trouble', async ({ page, ambit, model, repo }) => {
  repo.commit(project)
  await ambit.setUp(repo.path, 'auto')
  const script = 'echo "Listening on http://localhost:4173"; sleep 600'
  model.reply(
    { calls: [['run_command', { script, background: true }]] },
    { calls: [['run_command', { argv: ['cat', '.env'] }]] },
    { status: 400, text: 'This model is not available.' },
  )
  await ambit.open(page, `/c/${await ambit.converse('Start the preview server', { workspace: repo.path })}`)
  await expect(button(page, 'Retry')).toBeVisible()
  await page.getByRole('button', { name: /background command/ }).click()
  await expect(button(page, 'Forward port 4173')).toBeVisible()
  await photograph(page, ambit, 'background')
  await ambit.stop()
  await page.setViewportSize({ width: 390, height: 800 })
  await button(page, 'Show conversations').click()
  await expect(page.getByText('Connection lost')).toBeVisible()
  await page.screenshot({ path: 'screenshots/offline-drawer.png' })
})
