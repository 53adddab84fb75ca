import { definePhrases } from '../i18n/phrases'

/** Translates a conflict's reason, a note on an undo, or something that undo does not cover. */
export const reportPhrase = definePhrases('undoReports', {
  'it has changed since': '그 뒤에 내용이 바뀌었습니다',
  'it has been deleted since': '그 뒤에 삭제되었습니다',
  'it cannot be read: {{cause}}': '읽을 수 없습니다: {{cause}}',
  'someone else changed it between two steps of the run': '실행의 두 단계 사이에 다른 곳에서 바뀌었습니다',
  'its content after the run was not saved': '실행 후의 내용이 저장되지 않았습니다',
  'what it holds now could not be saved; move it away and undo again':
    '현재 내용을 저장하지 못했습니다. 파일을 다른 곳으로 옮긴 뒤 다시 되돌리세요',
  'only the case of its name changed, which this file system ignores; rename it by hand':
    '이름의 대소문자만 바뀌었는데 이 파일 시스템은 이를 구분하지 않습니다. 직접 이름을 바꾸세요',
  'Not empty, so not removed: {{paths}}.': '비어 있지 않아 삭제하지 않은 폴더: {{paths}}',
  'Restored as separate files, no longer hard links: {{paths}}.': '하드 링크가 아닌 별도 파일로 복원: {{paths}}',
  "Git's history was not changed: commit {{id}} remains, and the restored files show as uncommitted changes.":
    'Git 기록은 바꾸지 않았습니다. 커밋({{id}})은 그대로 남고, 복원한 파일은 커밋하지 않은 변경으로 표시됩니다.',
  '{{path}} (over {{size}})': '{{path}} ({{size}} 초과)',
  '{{path}} (beyond the undo quota of {{size}})': '{{path}} (되돌리기 용량 {{size}} 초과)',
  '{{path}} (unreadable)': '{{path}} (읽을 수 없음)',
  '{{path}} (ignored folder)': '{{path}} (무시된 폴더)',
  '{{path}} (not a regular file)': '{{path}} (일반 파일이 아님)',
  '{{path}} (beyond the first {{most}} files)': '{{path}} (파일 수 한도 {{most}}개 초과)',
  "{{path}} (Git's own data)": '{{path}} (Git 내부 데이터)',
  '{{path}} (could not be copied from Git)': '{{path}} (Git에서 복사하지 못함)',
})
