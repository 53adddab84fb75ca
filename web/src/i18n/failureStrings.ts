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
  'the tab that ran the model was closed, reloaded or stopped answering. Keep a tab of the workbench open, and try again':
    '모델을 실행하던 탭이 닫혔거나, 새로 고쳐졌거나, 응답하지 않습니다. 워크벤치 탭을 열어 둔 채 다시 시도하세요.',
  'the browser could not load {{name}} ({{why}}). Try a smaller model, another browser or the provider local':
    '브라우저에서 {{name}} 모델을 불러오지 못했습니다({{why}}). 더 작은 모델이나 다른 브라우저, llama.cpp를 사용해 보세요.',
  '{{name}} is too large for a browser, which takes files under 2 GB. Choose a smaller model, or the provider local':
    '{{name}} 모델은 너무 큽니다. 브라우저에서는 2 GB 미만만 실행할 수 있으니 더 작은 모델이나 llama.cpp를 사용하세요.',
  '{{name}} needs about {{size}} with a context of {{tokens}} tokens, and a browser gives a model 4 GB. Choose a smaller model or context, or the provider local':
    '{{name}} 모델은 컨텍스트 {{tokens}}토큰에 약 {{size}}가 필요하지만 브라우저에서는 4 GB까지만 쓸 수 있습니다. 더 작은 모델이나 컨텍스트, 또는 llama.cpp를 사용하세요.',
  '{{why}}. {{received}} of {{size}} is kept, and downloading {{name}} again goes on from there':
    '{{name}}: {{size}} 중 {{received}}는 남아 있어 이어받을 수 있습니다({{why}}).',
  'cannot reach {{url}}: {{why}}. Check the network, and try again':
    '{{url}}에 연결할 수 없습니다({{why}}). 네트워크를 확인하고 다시 시도하세요.',
  "what arrived of {{name}} does not have the hub's SHA-256, so it was deleted. Download {{source}} again":
    '내려받은 {{name}} 파일의 SHA-256이 원본과 달라 삭제했습니다. {{source}} 모델을 다시 내려받으세요.',
  'there is not enough disk space for {{name}}: it needs {{size}} more and {{spare}} to spare, and {{folder}} has {{free}} free. Make room, or choose a smaller model':
    '{{name}} 모델에는 {{size}}와 여유분 {{spare}}가 더 필요한데 {{folder}}에는 {{free}}만 남아 있습니다. 공간을 확보하거나 더 작은 모델을 고르세요.',
  'there is no repository {{repo}}. Check its spelling; if it is private, set HF_TOKEN to a token of your account':
    '{{repo}} 저장소가 없습니다. 철자를 확인하고, 비공개 저장소라면 HF_TOKEN에 내 계정의 토큰을 설정하세요.',
  '{{repo}} is gated. Accept its terms at {{url}}, and set HF_TOKEN to a token of your account':
    '{{repo}} 저장소는 승인이 필요합니다. {{url}}에서 약관에 동의하고 HF_TOKEN에 내 계정의 토큰을 설정하세요.',
  '{{repo}} holds no GGUF model. Look for a conversion of it, whose name usually ends in -GGUF':
    '{{repo}} 저장소에는 GGUF 모델이 없습니다. 이름이 -GGUF로 끝나는 변환본을 찾아보세요.',
  '{{text}} names no model. Give a name from `ambit models list`, or one on Hugging Face as OWNER/REPO, OWNER/REPO:QUANT, OWNER/REPO/FILE.gguf or its address':
    '{{text}}에 해당하는 모델이 없습니다. OWNER/REPO, OWNER/REPO:QUANT, OWNER/REPO/FILE.gguf 형식이나 Hugging Face 주소를 입력하세요.',
  'there is no file {{path}}': '파일이 없습니다: {{path}}',
  'cannot use {{path}}: it is not a GGUF file': 'GGUF 파일이 아닙니다: {{path}}',
  'cannot run /{{name}}: there is no such command. Did you mean {{near}}?':
    '/{{name}} 명령은 없습니다. 비슷한 명령: {{near}}',
  'cannot run /{{name}}: there is no such command. `ambit commands` lists them; to send this as text, put a word before it':
    '/{{name}} 명령은 없습니다. 글 그대로 보내려면 앞에 다른 말을 붙이세요.',
})
