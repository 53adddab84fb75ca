import { definePhrases } from '../i18n/phrases'

/** Translates one note of a file's change. */
export const notePhrase = definePhrases('diffNotes', {
  binary: '바이너리 파일',
  'encoding changed': '인코딩 변경',
  'too much to show': '내용이 너무 많아 표시하지 않습니다',
  'its new content was not saved': '새 내용은 저장되지 않았습니다',
  "includes someone else's change between two steps": '두 단계 사이에 다른 곳에서 바꾼 내용이 포함되어 있습니다',
  'left as it is': '그대로 유지',
  'sensitive, content not shown': '민감한 파일의 내용은 표시하지 않습니다',
  'over the limit of {{size}} MB for a diff': '비교 한도({{size}} MB) 초과',
  '{{counts}}, not shown': '{{counts}}, 표시하지 않음',
  'mode {{before}} to {{after}}': '권한 {{before}} → {{after}}',
  'symbolic link': '심볼릭 링크',
  folder: '폴더',
  executable: '실행 파일',
  submodule: '서브모듈',
  conflict: '충돌',
  'file to executable': '실행 권한 추가',
  'executable to file': '실행 권한 제거',
  'file to symbolic link': '파일 → 심볼릭 링크',
  'symbolic link to file': '심볼릭 링크 → 파일',
  'file to folder': '파일 → 폴더',
  'folder to file': '폴더 → 파일',
})
