import { defineStrings } from '../i18n'

export const t = defineStrings(
  'search',
  {
    history: 'History',
    archived: 'Archived',
    field: 'Search all messages',
    untitled: 'Untitled',
    you: 'You',
    assistant: 'Ambit',
    startTitle: 'Search your history',
    startHint: 'Finds the messages and titles that hold all your words, in every conversation, archived ones too.',
    noneTitle: 'No message matches',
    noneHint: 'A message or a title must hold all the words. Try fewer, or shorter ones.',
    found_one: '{{count}} message',
    found_other: '{{count, number}} messages, newest first',
    newest: 'The newest {{count, number}} messages',
  },
  {
    history: '대화 기록',
    archived: '보관됨',
    field: '모든 메시지 검색',
    untitled: '제목 없음',
    you: '나',
    assistant: 'Ambit',
    startTitle: '대화 기록 검색',
    startHint: '보관한 대화를 포함해, 입력한 단어가 모두 들어 있는 메시지와 제목을 찾습니다.',
    noneTitle: '일치하는 메시지가 없습니다',
    noneHint: '모든 단어가 한 메시지나 제목에 들어 있어야 합니다. 검색어를 줄여 보세요.',
    found_other: '메시지 {{count, number}}개, 최신순',
    newest: '최근 메시지 {{count, number}}개',
  },
)
