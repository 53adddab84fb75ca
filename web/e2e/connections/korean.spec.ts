import type { Page } from '@playwright/test'
import { toolAction, toolDescription } from '../../src/connections/toolStrings'
import { routes } from '../../src/platform/routes'
import { expect } from '../harness'
import { connect, test } from './outside'

/** A button or a choice to click, or the label of a field and what to put in it. */
type Step = string | [label: string, value: string]

async function take(page: Page, step: Step) {
  if (typeof step === 'string') {
    const named = { name: step, exact: true }
    return page.getByRole('button', named).or(page.getByRole('radio', named)).last().click()
  }
  const [label, value] = step
  if (label === 'file')
    return page.locator('input[type=file]').setInputFiles({ name: 'a.jsonl', mimeType: '', buffer: Buffer.from(value) })
  const field = page.getByLabel(label, { exact: true }).last()
  return (await field.evaluate(({ tagName }) => tagName === 'SELECT')) ? field.selectOption(value) : field.fill(value)
}

/** Each form, the way to make it fail, and the reason that it must give. */
const forms: [name: string, address: string, steps: Step[], reason: string][] = [
  ['message', routes.newConversation(), [['메시지', '/zzz 1'], '보내기'], '없는 명령입니다'],
  [
    'provider',
    routes.settings('providers'),
    ['local 수정', ['기본 URL', 'ftp://a.test'], '연결 테스트'],
    'http://로 시작',
  ],
  [
    'price',
    routes.settings('providers'),
    ['가격 추가', ['모델', 'm'], ['입력', '9999999'], ['출력', '1'], '저장'],
    '이하',
  ],
  ['model', routes.settings('device'), [['다른 모델', '/no/such.gguf'], '추가'], '파일이 없습니다'],
  ['folder', routes.settings('folders'), ['폴더 추가', ['폴더 경로', '/no/such'], '이 폴더 사용'], '없습니다'],
  ['grant', routes.settings('folders'), ['허용 항목 추가', ['포트 번호', '70000'], '허용'], '65535 사이'],
  ['rule', routes.settings('rules'), ['규칙 추가', ['규칙', 'fetch:a.test/b'], '추가'], '호스트 하나만'],
  [
    'search',
    routes.settings('web'),
    ['설정하기', ['서비스', 'searxng'], ['주소', 'ftp://a.test'], '저장'],
    'http://로 시작',
  ],
  ['import', routes.settings('data'), [['file', '{}\n']], '내보낸 파일이 아닙니다'],
  ['skill', routes.skills('new'), [['이름', 'a'.repeat(70)], ['설명', '가'], '스킬 만들기'], '자 이하'],
  ['skills', routes.skills(), ['가져오기', ['폴더 또는 zip 파일', '/no/such'], '가져오기'], '파일이나 폴더가 없습니다'],
  ['roots', routes.skills('roots'), ['스킬에 추가', ['경로', '../a'], '추가'], '작업 폴더 안의 경로'],
  [
    'server',
    routes.connections(),
    ['서버 추가', ['이름', 'a'], 'HTTP', ['주소', 'a.test'], '저장 후 테스트'],
    '호스트가 있어야',
  ],
  ['relay', routes.connections(), ['릴레이 사용', ['주소', 'https://a.test/b'], '테스트 후 저장'], '경로나 쿼리'],
  ['token', routes.connections(), ['GitHub 연결', ['토큰', 'wrong'], '연결'], '토큰을 거부했습니다'],
  ['wallet', routes.connections(), ['Solana 연결', ['주소', 'a.sol'], '연결'], 'Solana 주소가 아닙니다'],
  ['goal', routes.newGoal(), [['목표 내용', '가'], ['검사', 'no-such-program'], '목표 시작'], '프로그램이 없어'],
  ['automation', routes.newAutomation('triage'), [['권한', 'fetch:a.test/b'], '만들기'], '호스트 하나만'],
  ['schedule', routes.newAutomation('standup'), [['시간대', 'Mars/Olympus']], '시간대는 없습니다'],
  ['notices', routes.automations('notices'), ['설정', ['웹훅 URL', 'a.test'], '저장'], '전체 URL'],
]

const english = /[a-z]{2,} [a-z]{2,} [a-z]{2,}/i

test('every form gives its reason in Korean', async ({ page, ambit, repo }) => {
  await ambit.setUp(repo.path)
  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko' } })
  await ambit.open(page)
  for (const [name, address, steps, reason] of forms)
    await test.step(name, async () => {
      await page.goto(ambit.origin + address)
      for (const step of steps) await take(page, step)
      const shown = page.getByText(reason).first()
      await expect(shown).toBeVisible()
      await expect(shown).not.toContainText(english)
    })
})

test('a refused payment and the tools’ descriptions are Korean, and for a person', async ({
  page,
  ambit,
  model,
  outside,
}) => {
  await ambit.setUp()
  await ambit.api.PATCH('/api/v1/settings', { body: { language: 'ko' } })
  const wallet = await connect(ambit, 'solana', { method: 'create' })
  await outside.fund(/\w{32,44}/.exec(wallet?.saved?.account ?? '')?.[0] ?? '')
  model.reply({ calls: [['solana_send', { to: outside.seeded.payee, amount: '0.2' }]] }, 'Not paid.')
  await ambit.open(page, routes.conversation(await ambit.converse('Pay the invoice')))
  await page.getByRole('button', { name: /^송금/ }).click()
  await expect(page.getByText('1회 송금 한도(0.1 SOL)를 넘어')).toBeVisible()
  await expect(page.getByRole('main')).not.toContainText('"amount"')

  const { data } = await ambit.api.GET('/api/v1/connections')
  await page.goto(ambit.origin + routes.connections())
  await page.getByText('도구 4개').click()
  await expect(page.getByText('지갑에서 SOL이나 토큰을 보냅니다')).toBeVisible()
  const short = '짧음'
  for (const step of ['키 백업', ['백업 암호', short], ['암호 확인', short], '백업 저장'] satisfies Step[])
    await take(page, step)
  await expect(page.getByRole('alert')).toContainText('자 이상이어야')
  const names = data?.items.flatMap(({ tools }) => tools.map(({ name }) => name))
  expect(names?.filter((name) => !toolDescription(name) || !toolAction(name))).toEqual([])
})
