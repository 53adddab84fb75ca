import { defineStrings } from '../i18n'

export const t = defineStrings(
  'extensionNotices',
  {
    activeExtensions: 'Active extensions',
    review: 'Review',
    waiting_hook_one: 'A hook will not run until you trust it.',
    waiting_hook_other: '{{count}} hooks will not run until you trust them.',
    waiting_server_one: 'An MCP server will not start until you trust it.',
    waiting_server_other: '{{count}} MCP servers will not start until you trust them.',
    waiting_both: '{{count}} hooks and MCP servers will not run until you trust them.',
  },
  {
    activeExtensions: '적용 중인 항목',
    review: '검토',
    waiting_hook_other: '훅 {{count}}개는 신뢰하기 전까지 실행되지 않습니다.',
    waiting_server_other: 'MCP 서버 {{count}}개는 신뢰하기 전까지 시작되지 않습니다.',
    waiting_both: '훅과 MCP 서버 {{count}}개는 신뢰하기 전까지 실행되지 않습니다.',
  },
)
