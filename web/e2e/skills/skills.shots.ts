import type { Page } from '@playwright/test'
import { routes } from '../../src/platform/routes'
import { expect, photograph, test } from '../harness'
import { button } from '../harness/screen'
import { furnished } from './files'

const shows = (page: Page, text: string) => expect(page.getByText(text).first()).toBeVisible()

test('skills', async ({ page, ambit, repo }) => {
  repo.commit(furnished)
  await ambit.setUp(repo.path)
  const description =
    'Write release notes from the commits since the last tag. Use it when asked what changed, or to prepare a release.'
  await ambit.api.POST('/api/v1/skills', {
    body: { scope: 'home', name: 'release-notes', description, body: 'Group by area.' },
  })
  for (const text of ['- Answer briefly.\n', '- Answer briefly.\n- I use pnpm, never npm.\n']) {
    const revision = (await ambit.api.GET('/api/v1/memory')).data?.revision ?? ''
    await ambit.api.PUT('/api/v1/memory', { body: { text, revision } })
  }
  const sections = {
    '': 'Not loaded',
    new: 'Where it applies',
    'edit/changelog': '1 more file',
    instructions: 'whole cents',
    commands: '/ship',
    agents: 'auditor',
    hooks: 'Awaits trust',
    memory: 'Edited by you',
    problems: 'front matter',
    roots: '.claude/skills',
  }
  for (const [section, text] of Object.entries(sections)) {
    await ambit.open(page, routes.skills(section, repo.path))
    await shows(page, text)
    await photograph(page, ambit, `skills-${section.split('/')[0] || 'list'}`)
  }
})

test('what a conversation shows of them', async ({ page, ambit, repo }) => {
  repo.commit(furnished)
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  await shows(page, 'will not run')
  await photograph(page, ambit, 'skills-waiting')
  await button(page, 'Review').click()
  await shows(page, 'can change files')
  await photograph(page, ambit, 'skills-trust')
  await page.keyboard.press('Escape')
  await button(page, 'Active extensions').click()
  await shows(page, 'broken/SKILL.md')
  await photograph(page, ambit, 'skills-in-force')
  await page
    .getByRole('dialog')
    .getByRole('link', { name: /^Skills/ })
    .click()
  await button(page, 'Import').click()
  await photograph(page, ambit, 'skills-import')
})
