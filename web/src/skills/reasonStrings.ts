import { definePhrases } from '../i18n/phrases'

/** Translates why a file is not used. A parser's or the system's own words stay as they are. */
export const reasonPhrase = definePhrases('reasons', {
  'its front matter is not closed by a line of ---': '머리말이 --- 줄로 닫히지 않았습니다',
  'line {{line}} of its front matter is not of the form `key: value`':
    '머리말 {{line}}번째 줄이 `키: 값` 형식이 아닙니다',
  'in its front matter, {{key}} opens a {{mark}} and does not close it':
    '머리말의 {{key}}에서 {{mark}} 기호가 닫히지 않았습니다',
  'it needs front matter with a description, between two lines of ---':
    '--- 두 줄 사이에 description이 있는 머리말이 필요합니다',
  'it needs a name of at most {{limit}} letters, digits and hyphens':
    '문자, 숫자, 하이픈으로 된 {{limit}}자 이하의 이름이 필요합니다',
  'it has no text to send': '보낼 내용이 없습니다',
  'it is, or links to, a sensitive file': '민감한 파일이거나 그런 파일로 가는 링크입니다',
  "it is a link to a file outside the workspace; --add-dir with that file's folder allows it":
    '폴더 밖의 파일로 가는 링크입니다. --add-dir로 그 파일의 폴더를 허용할 수 있습니다',
  "it links into Ambit's data folder": 'Ambit의 데이터 폴더로 가는 링크입니다',
  'it is a link to nothing': '대상이 없는 링크입니다',
  'it is a link or a sensitive file': '링크이거나 민감한 파일입니다',
  'it links to a file that is not Markdown': '마크다운이 아닌 파일로 가는 링크입니다',
  'it is over the limit of {{limit}} KB': '{{limit}} KB 한도를 넘습니다',
  'it is {{what}}; save it as UTF-8': 'UTF-8로 저장하세요({{what}})',
  'it is past the limit of {{limit}} names under {{folder}}': '{{folder}} 아래 항목이 한도 {{limit}}개를 넘습니다',
  'it and any after it are past the limit of {{limit}} {{kind}}': '이 파일부터는 한도({{limit}} {{kind}})를 넘습니다',
  '{{file}} names it, but it is not there': '{{file}}에서 참조하지만 파일이 없습니다',
  'the imports of {{file}} are over the limit of {{limit}} KB':
    '{{file}}에서 가져오는 내용이 {{limit}} KB 한도를 넘습니다',
  'another skill here is named {{name}}': '이름이 {{name}}인 스킬이 또 있습니다',
  'the {{kind}} comes from {{file}}': '{{file}}의 항목이 우선합니다({{kind}})',
  'it is missing or disabled': '없거나 꺼져 있습니다',
  'it is not JSON: {{detail}}': 'JSON 형식이 아닙니다: {{detail}}',
  'it has no "hooks" at its top': '최상위에 "hooks"가 없습니다',
  'it sets disableAllHooks': 'disableAllHooks가 설정되어 있습니다',
  'the events are {{events}}': '지원하는 이벤트: {{events}}',
  'it goes past the limit of {{limit}} hooks': '훅 한도 {{limit}}개를 넘습니다',
  'its type is {{type}}, and only "command" is run': 'type이 {{type}}입니다. "command"만 실행합니다',
  '"if" is not supported; test the condition in the command': '"if"는 지원하지 않습니다. 명령 안에서 조건을 확인하세요',
  'it needs either "argv" or "command"': '"argv"와 "command" 중 하나가 필요합니다',
  'its timeout must be a number of seconds, such as 30': 'timeout은 30처럼 초 단위 숫자여야 합니다',
  'its matcher cannot be read: {{detail}}': 'matcher를 읽을 수 없습니다: {{detail}}',
  '{{field}} cannot be a JSON {{type}}': '{{field}}에는 JSON {{type}} 값을 쓸 수 없습니다',
})
