import { definePhrases } from '../i18n/phrases'

/** Tools' summaries. The more particular wording of two stands first. */
export const summaryPhrase = definePhrases('summaries', {
  'exit {{code}} after {{seconds}} s': '종료 코드 {{code}} · {{seconds}}초',
  'timed out after {{seconds}} s': '시간 초과 · {{seconds}}초',
  'stopped after {{seconds}} s': '중지됨 · {{seconds}}초',
  'ended by {{signal}} after {{seconds}} s': '{{signal}} 신호로 종료 · {{seconds}}초',
  'lines {{first}}-{{last}} of {{all}}': '{{all}}줄 중 {{first}}–{{last}}줄',
  'lines {{first}}-{{last}}': '{{first}}–{{last}}줄',
  'over {{n}} lines': '{{n}}줄 이상',
  '{{n}} lines': '{{n}}줄',
  '1 line': '1줄',
  '{{n}} files': '파일 {{n}}개',
  '1 file': '파일 1개',
  '{{n}} changes': '변경 {{n}}개',
  '1 change': '변경 1개',
  '{{n}} found': '{{n}}건',
  '{{done}} of {{all}} done': '{{all}}개 중 {{done}}개 완료',
  '{{n}} of {{all}} match': '{{all}}개 중 {{n}}개 일치',
  'number {{n}}': '{{n}}번',
  'no checks': '검사 없음',
  done: '완료',
  passed: '통과',
  failed: '실패',
  'no matches': '결과 없음',
  empty: '비어 있음',
  binary: '바이너리',
  running: '실행 중',
  'page {{page}} of {{pages}}': '{{pages}}쪽 중 {{page}}쪽',
  'not readable': '읽을 수 없음',
  'bad redirect': '잘못된 리디렉션',
  'redirects to {{host}}': '리디렉션: {{host}}',
  '{{kind}} image, {{size}}': '{{kind}} 이미지, {{size}}',
})

/** Warnings, notices, and the reasons why a script's programs cannot be known in advance. */
export const serverPhrase = definePhrases('notices', {
  'It runs with all your rights and your environment. Undo covers only the workspace, and not .git.':
    '내 모든 권한과 환경 변수로 실행됩니다. 되돌리기는 이 폴더에만 적용되며 .git은 제외됩니다.',
  'No sandbox ({{why}}): it runs with all your rights, and undo covers only the workspace.':
    '샌드박스 없음({{why}}): 내 모든 권한으로 실행되며, 되돌리기는 이 폴더에만 적용됩니다.',
  "Reduced sandbox ({{why}}): it may read the workspace's sensitive files, change .git and reach parts of the network.":
    '축소된 샌드박스({{why}}): 폴더의 민감한 파일을 읽거나, .git을 바꾸거나, 일부 네트워크에 접근할 수 있습니다.',
  'Undo does not cover {{files}}.': '되돌릴 수 없는 파일: {{files}}',
  'The diffs come to over {{size}} MB, so some files are only listed.':
    '변경 내용이 {{size}} MB를 넘어 일부 파일은 이름만 표시합니다.',
  'The provider refused the reasoning stored with this conversation; going on without it.':
    '제공자가 이 대화에 저장된 추론 내용을 거부해, 그것 없이 계속합니다.',
  'Saving this conversation has stopped: {{why}}. What was saved before is intact, and Ambit keeps trying.':
    '대화 저장이 멈췄습니다({{why}}). 이전에 저장한 내용은 안전하며, 계속 다시 시도합니다.',
  'Saving has resumed, and nothing was lost.': '저장이 재개되었고, 잃은 내용은 없습니다.',
  'These hooks or MCP servers do not run, because they are new or have changed: {{list}}. Review them with `ambit hooks` or in the workbench.':
    '새로 생겼거나 바뀌어서 실행하지 않는 훅 또는 MCP 서버: {{list}}. `ambit hooks`나 워크벤치에서 검토하세요.',
  'Not used: {{list}}. `ambit doctor` lists all that is not used.':
    '사용하지 않는 파일: {{list}}. 전체 목록은 `ambit doctor`로 볼 수 있습니다.',
  'There is nothing to compact yet.': '아직 압축할 내용이 없습니다.',
  'A {{event}} hook has kept the work going {{n}} times, which is the limit, and still objects.':
    '{{event}} 훅이 한도인 {{n}}번까지 작업을 이어 가게 했지만 여전히 종료를 막고 있습니다.',
  'The rule {{rule}} could not be saved: {{why}}': '{{rule}} 규칙을 저장하지 못했습니다: {{why}}',
  'without bash, its programs cannot be fixed in advance': 'bash가 없어 실행될 프로그램을 미리 확정할 수 없음',
  'it holds control or invisible characters': '제어 문자나 보이지 않는 문자가 있음',
  'it has a loop': '반복문이 있음',
  'it defines a function': '함수를 정의함',
  'it sets variables with {{what}}': '변수를 설정함: {{what}}',
  'it has a compound command that the shell evaluates': '셸이 해석하는 복합 명령이 있음',
  'the shell expands {{what}}': '셸이 확장함: {{what}}',
  'it feeds text to a command': '명령에 텍스트를 입력함',
  'a redirection sets a variable': '리디렉션이 변수를 설정함',
  'it redirects to or from {{what}}': '리디렉션 대상: {{what}}',
  'it sets a shell variable': '셸 변수를 설정함',
  'it adds to the variable {{name}}': '{{name}} 변수에 값을 덧붙임',
  'printf may set a variable': 'printf가 변수를 설정할 수 있음',
  'cd may leave the working folder': 'cd가 작업 폴더를 벗어날 수 있음',
  'set changes how the shell behaves': 'set이 셸의 동작을 바꿈',
  "it uses the shell's {{what}}": '셸 기능을 사용함: {{what}}',
})
