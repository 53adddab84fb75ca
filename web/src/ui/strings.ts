import { defineStrings } from '../i18n'

export const t = defineStrings(
  'ui',
  {
    cancel: 'Cancel',
    close: 'Close',
    copy: 'Copy',
    copied: 'Copied',
    copyFailed: 'The browser did not allow copying.',
    loading: 'Loading…',
    retry: 'Try again',
    failed: 'Something went wrong',
    notifications: 'Notifications',
    showSidebar: 'Show conversations',
    code: 'Code',
  },
  {
    cancel: '취소',
    close: '닫기',
    copy: '복사',
    copied: '복사됨',
    copyFailed: '브라우저가 복사를 허용하지 않았습니다.',
    loading: '불러오는 중…',
    retry: '다시 시도',
    failed: '문제가 발생했습니다',
    notifications: '알림',
    showSidebar: '대화 목록 보기',
    code: '코드',
  },
)
