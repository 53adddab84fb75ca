import { definePhrases } from '../i18n/phrases'

/** Translates a server's error or warning. What the server or the system said stays as it is. */
export const serverPhrase = definePhrases('servers', {
  'This server runs outside the sandbox: it can do all that you can, and undo does not cover what it changes.':
    '이 서버는 샌드박스 밖에서 실행됩니다. 사용자가 할 수 있는 모든 일을 할 수 있고, 변경을 되돌릴 수 없습니다.',
  'The sandbox is reduced here: this server can read the secrets in the folders that it reaches.':
    '이 컴퓨터의 샌드박스는 축소 수준입니다. 이 서버는 접근 가능한 폴더 안의 비밀 파일을 읽을 수 있습니다.',
  'This server can change files in {{folders}}, and undo does not cover that.':
    '이 서버는 {{folders}}의 파일을 바꿀 수 있으며, 그 변경은 되돌릴 수 없습니다.',
  'its prompts could not be listed: {{detail}}': '프롬프트 목록을 가져오지 못했습니다: {{detail}}',
  'its tools past the limit of {{limit}} are left out': '한도 {{limit}}개를 넘는 도구는 제외했습니다',
  'the tool {{name}} is left out: a name has 1 to {{bytes}} bytes, and a schema at most {{size}} KB':
    '{{name}} 도구를 제외했습니다. 이름은 1~{{bytes}}바이트, 스키마는 {{size}} KB 이하여야 합니다',
  'it did not answer within {{time}}': '{{time}} 안에 응답하지 않았습니다',
  'it ended with status {{code}}. If the sandbox kept something from it, give it a grant, or run it unsandboxed':
    '종료 코드 {{code}}번으로 끝났습니다. 샌드박스가 필요한 것을 막았다면 해당 항목을 허용하거나 샌드박스 밖에서 실행하세요',
  'it ended with status {{code}}': '종료 코드 {{code}}번으로 끝났습니다',
  'it was ended by the signal {{signal}}': '시그널로 종료되었습니다: {{signal}}',
  'it answered {{status}}; check its key': '키를 확인하세요. 서버 응답: {{status}}',
  'it answered {{status}}; check that the url is its streamable HTTP address, which often ends in /mcp':
    'Streamable HTTP 주소(대개 /mcp로 끝남)가 맞는지 확인하세요. 서버 응답: {{status}}',
  'it answered {{status}}': '서버 응답: {{status}}',
  'it sent a message over the limit of {{limit}} MB': '{{limit}} MB 한도를 넘는 메시지를 보냈습니다',
  'the sign-in failed: {{detail}}': '로그인에 실패했습니다: {{detail}}',
  'the sign-in could not be renewed: {{detail}}': '로그인을 갱신하지 못했습니다: {{detail}}',
  '{{name}} is not set. Set it, or keep its value in the vault: {{command}}':
    '{{name}} 값이 없습니다. 아래에서 설정하거나 다음을 실행하세요: {{command}}',
  'its folder {{folder}} cannot be used: {{detail}}': '작업 폴더({{folder}})를 사용할 수 없습니다: {{detail}}',
  'it is not JSON: {{detail}}': 'JSON 형식이 아닙니다: {{detail}}',
  'it needs either a command or a url': 'command와 url 중 하나가 필요합니다',
  'it must be an object with a "command" or a "url"': '"command" 또는 "url"이 있는 객체여야 합니다',
  'another server has that name; rename one of them': '같은 이름의 서버가 있습니다. 둘 중 하나의 이름을 바꾸세요',
  'the deprecated transport "sse" is not supported; use "http" with the server\'s streamable HTTP address, which often ends in /mcp':
    '폐기된 "sse" 방식은 지원하지 않습니다. "http"와 서버의 Streamable HTTP 주소(대개 /mcp로 끝남)를 쓰세요',
})
