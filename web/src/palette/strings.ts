import { defineStrings } from '../i18n'

export const t = defineStrings(
  'palette',
  {
    title: 'Commands',
    placeholder: 'Type a command or a conversation’s title',
    conversations: 'Conversations',
    searchFor: 'Search history for “{{query}}”',
    shortcuts: 'Keyboard shortcuts',
    send: 'Send, or steer the run',
    queue: 'Send after the run',
    newLine: 'New line',
    findFile: 'Attach a file of the folder',
    findCommand: 'Find a command',
    composer: 'In a message',
    anywhere: 'On this page',
  },
  {
    title: '명령',
    placeholder: '명령이나 대화 제목을 입력하세요',
    conversations: '대화',
    searchFor: '기록에서 “{{query}}” 검색',
    shortcuts: '키보드 단축키',
    send: '보내기 (실행 중이면 바로 반영)',
    queue: '실행이 끝난 뒤 보내기',
    newLine: '줄 바꿈',
    findFile: '폴더의 파일 첨부',
    findCommand: '명령 찾기',
    composer: '메시지 입력 중',
    anywhere: '이 페이지에서',
  },
)
