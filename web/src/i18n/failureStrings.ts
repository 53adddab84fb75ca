import { definePhrases } from './phrases'

const failed = 'the request to {{host}} failed ({{said}}).'
const failedKorean = '{{host}} 요청에 실패했습니다({{said}}).'

/** The usual causes of a failed run or request, with their cures. What a provider itself said stays as it is. */
export const failurePhrase = definePhrases('failures', {
  'cannot reach {{url}}: {{why}}. Start the model server, or check the port in the base URL':
    '{{url}}에 연결할 수 없습니다({{why}}). 모델 서버를 시작하거나 기본 URL의 포트를 확인하세요.',
  'cannot reach {{url}}: {{why}}. Check the base URL, the network and any proxy':
    '{{url}}에 연결할 수 없습니다({{why}}). 기본 URL과 네트워크, 프록시를 확인하세요.',
  'the provider refused the API key: none was sent to {{host}} ({{said}}). Save one with `ambit provider add`, or set AMBIT_API_KEY':
    '{{host}}에 보낼 키가 없습니다({{said}}). 설정의 제공자에서 키를 저장하세요.',
  'the provider refused the API key ({{said}}). Check the key for {{host}}; `ambit provider add` saves a new one':
    '{{host}}의 응답: {{said}}',
  [`${failed} Add credit or raise the spending limit of the account`]: `${failedKorean} 계정에 크레딧을 추가하거나 지출 한도를 높이세요.`,
  [`${failed} Check that the key may use this model`]: `${failedKorean} 이 키로 이 모델을 쓸 수 있는지 확인하세요.`,
  [`${failed} Check the model's name with \`ambit models\`, the protocol, and that the base URL ends in its version, such as /v1`]: `${failedKorean} 모델 이름과 프로토콜을 확인하고, 기본 URL이 /v1 같은 버전으로 끝나는지 확인하세요.`,
  [`${failed} A request is not sent on to another origin: set the base URL to the service's own address`]: `${failedKorean} 다른 주소로는 요청을 넘기지 않습니다. 기본 URL에 서비스의 실제 주소를 입력하세요.`,
  [`${failed} Check the model's name and settings, or try another model`]: `${failedKorean} 모델 이름과 설정을 확인하거나 다른 모델을 써 보세요.`,
  [`${failed} Try again`]: `${failedKorean} 다시 시도하세요.`,
  [`${failed} {{advice}}`]: `${failedKorean} {{advice}}`,
  'the provider did not answer with JSON. Check its base URL and protocol':
    '응답이 JSON이 아닙니다. 기본 URL과 프로토콜을 확인하세요.',
  '{{service}} does not accept the token. Check that it was copied whole, and has not expired or been revoked':
    '{{service}}에서 토큰을 거부했습니다. 빠진 글자가 없는지, 만료되거나 폐기되지 않았는지 확인하세요.',
  'the token holds a space or a character that no token has. Copy it again, alone':
    '토큰에 공백이나 쓸 수 없는 문자가 있습니다. 토큰만 다시 복사하세요.',
  'the sign-in to {{service}} failed: the service refused: "access_denied"':
    '{{service}} 로그인에서 접근이 거부되었습니다.',
  'the sign-in to {{service}} failed: it was not completed within 15 minutes':
    '{{service}} 로그인이 15분 안에 끝나지 않았습니다.',
  'the sign-in to {{service}} failed: {{why}}': '{{service}} 로그인에 실패했습니다: {{why}}',
  'that is not the address at which this sign-in ended. Copy the whole address from the browser, also if its page failed to load':
    '이 로그인이 끝난 주소가 아닙니다. 페이지가 열리지 않았더라도 브라우저의 주소 전체를 복사하세요.',
  "the backup's passphrase needs at least {{n}} characters": '백업 암호는 {{n}}자 이상이어야 합니다.',
  "that is not the backup's passphrase": '백업 암호가 맞지 않습니다.',
  '{{service}} offers no way to revoke a pasted token from here':
    '붙여 넣은 {{service}} 토큰은 여기서 폐기할 수 없습니다.',
  'cannot run /{{name}}: there is no such command. Did you mean {{near}}?':
    '/{{name}} 명령은 없습니다. 비슷한 명령: {{near}}',
  'cannot run /{{name}}: there is no such command. `ambit commands` lists them; to send this as text, put a word before it':
    '/{{name}} 명령은 없습니다. 글 그대로 보내려면 앞에 다른 말을 붙이세요.',
})
