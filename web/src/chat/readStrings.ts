import { defineStrings } from '../i18n'
import { patternOf } from '../i18n/phrases'

/** The verb for each title that the connections give their reads. The more particular wording of two stands first. */
const verbs = {
  'Search mail for {{what}}': 'Search mail',
  'Read the thread of mail {{what}}': 'Read a mail thread',
  'Read mail {{what}}': 'Read a mail',
  'Search Slack for {{what}}': 'Search Slack',
  'List Slack channels': 'List Slack channels',
  'List Slack channels {{what}}': 'Find Slack channels',
  'Read the Slack thread {{what}}': 'Read a Slack thread',
  'Read {{what}} in Slack': 'Read in Slack',
  'Search GitHub for {{what}}': 'Search GitHub',
  'List GitHub issues: assigned to you': 'List your GitHub issues',
  'List GitHub issues: {{what}}': 'List GitHub issues',
  'List GitHub notifications': 'List GitHub notifications',
  'Read the diff of {{what}}': 'Read a pull request’s diff',
  'Read {{what}} on GitHub': 'Read on GitHub',
  'Read the Solana balances of the wallet': 'Read the wallet’s balances',
  'Read the Solana balances of {{what}}': 'Read Solana balances',
  'Read the Solana history of the wallet': 'Read the wallet’s history',
  'Read the Solana history of {{what}}': 'Read Solana history',
  'Read the Solana transaction {{what}}': 'Read a Solana transaction',
  'Read event {{what}}': 'Read an event',
  'List events': 'List events',
  'List events {{what}}': 'List events',
  'See who is busy': 'See who is busy',
  'See who is busy {{what}}': 'See who is busy',
  'Search Drive for {{what}}': 'Search Drive',
  'Read Drive file {{what}}': 'Read in Drive',
  'Search Notion for {{what}}': 'Search Notion',
  'Query {{what}} in Notion': 'Query a Notion database',
  'Read {{what}} in Notion': 'Read in Notion',
}

const t = defineStrings('reads', verbs, {
  'Search mail for {{what}}': '메일 검색',
  'Read the thread of mail {{what}}': '메일 스레드 읽기',
  'Read mail {{what}}': '메일 읽기',
  'Search Slack for {{what}}': 'Slack 검색',
  'List Slack channels': 'Slack 채널 목록',
  'List Slack channels {{what}}': 'Slack 채널 찾기',
  'Read the Slack thread {{what}}': 'Slack 스레드 읽기',
  'Read {{what}} in Slack': 'Slack 읽기',
  'Search GitHub for {{what}}': 'GitHub 검색',
  'List GitHub issues: assigned to you': '내 GitHub 이슈 목록',
  'List GitHub issues: {{what}}': 'GitHub 이슈 목록',
  'List GitHub notifications': 'GitHub 알림 목록',
  'Read the diff of {{what}}': '풀 리퀘스트 변경 내용 읽기',
  'Read {{what}} on GitHub': 'GitHub 읽기',
  'Read the Solana balances of the wallet': '지갑 잔액 조회',
  'Read the Solana balances of {{what}}': 'Solana 잔액 조회',
  'Read the Solana history of the wallet': '지갑 거래 내역 조회',
  'Read the Solana history of {{what}}': 'Solana 거래 내역 조회',
  'Read the Solana transaction {{what}}': 'Solana 거래 조회',
  'Read event {{what}}': '일정 읽기',
  'List events': '일정 목록',
  'List events {{what}}': '일정 목록',
  'See who is busy': '빈 시간 확인',
  'See who is busy {{what}}': '빈 시간 확인',
  'Search Drive for {{what}}': 'Drive 검색',
  'Read Drive file {{what}}': 'Drive 파일 읽기',
  'Search Notion for {{what}}': 'Notion 검색',
  'Query {{what}} in Notion': 'Notion 데이터베이스 조회',
  'Read {{what}} in Notion': 'Notion 읽기',
})

const patterns = (Object.keys(verbs) as (keyof typeof verbs)[]).map((wording) => ({
  wording,
  pattern: patternOf(wording),
}))

/** Splits a read's title into a verb in the user's language and its subject, if its wording is known. */
export function describeRead(title: string) {
  for (const { wording, pattern } of patterns) {
    const match = pattern.exec(title)
    if (match) return { verb: t(wording), subject: Object.values(match.groups ?? {}).join(' · ') }
  }
  return undefined
}
