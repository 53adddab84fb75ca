import { defineStrings } from '.'
import { ApiError, type ErrorCode } from '../api/error'

const english = {
  offline: 'Ambit is not answering. Check that it is still running.',
  invalid_request: 'Ambit could not use that.',
  unauthorized: 'This browser is not signed in. Run “ambit” for a new sign-in link.',
  invalid_code: 'This sign-in link has been used or has expired. Run “ambit” for a new one.',
  forbidden_host: 'Ambit does not answer at this address. Open the link that it printed.',
  forbidden_origin: 'The request came from another site, so Ambit refused it.',
  not_found: 'It is not there. It may have been moved or deleted.',
  too_large: 'That is too large.',
  timeout: 'The request took too long. Try again.',
  internal: 'Ambit could not finish that.',
  vault_locked: 'The vault is locked. Unlock it with your passphrase.',
  vault_needs_passphrase: 'Choose a passphrase for the vault before saving a key.',
  vault_damaged: 'The vault cannot be read.',
  wrong_passphrase: 'That is not the vault’s passphrase.',
  no_model: 'No model is chosen. Choose one under Providers in Settings.',
  invalid_provider: 'Check the provider’s details.',
  key_refused: 'The provider refused the key. Check that it is whole and still valid.',
  provider_failed: 'The provider did not answer as expected.',
  invalid_search_service: 'Check the search service’s details.',
  open_elsewhere: 'Another Ambit process has this conversation open. Try again when it has ended.',
  running: 'A run is under way. Stop it, or wait until it ends.',
  no_question: 'That question has already been answered or withdrawn.',
  empty_message: 'Write a message or attach a file first.',
  invalid_attachment: 'That cannot be attached.',
  forward_failed: 'The port could not be forwarded.',
  invalid_folder: 'That folder cannot be used.',
  untrusted: 'This folder is not trusted. Review and trust it first.',
  outside_workspace: 'That leads outside the folder, so Ambit does not open it.',
  sensitive_file: 'That file may hold secrets, so it is neither shown nor attached.',
  unreadable_file: 'That file cannot be read.',
  no_repository: 'This folder is not in a Git repository.',
  nothing_to_restore: 'There is nothing left to undo or redo.',
  needs_confirmation: 'You may have made some of these changes yourself. Confirm to undo them too.',
  invalid_rule: 'That rule cannot be used.',
  invalid_grant: 'That cannot be granted.',
  invalid_import: 'That file cannot be imported. Nothing was changed.',
} satisfies Record<ErrorCode, string>

const t = defineStrings(
  'errors',
  { ...english, overLimit: 'That is over the limit of {{limit}} MB.' },
  {
    offline: 'Ambit이 응답하지 않습니다. 아직 실행 중인지 확인하세요.',
    invalid_request: '요청을 처리할 수 없습니다.',
    unauthorized: '이 브라우저는 로그인되어 있지 않습니다. “ambit”을 실행해 새 로그인 링크를 받으세요.',
    invalid_code: '이미 사용했거나 만료된 로그인 링크입니다. “ambit”을 실행해 새 링크를 받으세요.',
    forbidden_host: '이 주소로는 접속할 수 없습니다. Ambit이 출력한 링크를 여세요.',
    forbidden_origin: '다른 사이트에서 온 요청이어서 거부했습니다.',
    not_found: '찾을 수 없습니다. 옮겨졌거나 삭제되었을 수 있습니다.',
    too_large: '크기가 너무 큽니다.',
    timeout: '요청 시간이 초과되었습니다. 다시 시도하세요.',
    internal: '작업을 마치지 못했습니다.',
    vault_locked: '키 저장소가 잠겨 있습니다. 암호를 입력해 잠금을 해제하세요.',
    vault_needs_passphrase: '키를 저장하려면 먼저 키 저장소 암호를 정하세요.',
    vault_damaged: '키 저장소를 읽을 수 없습니다.',
    wrong_passphrase: '키 저장소 암호가 맞지 않습니다.',
    no_model: '선택한 모델이 없습니다. 설정의 제공자에서 모델을 고르세요.',
    invalid_provider: '제공자 정보를 확인하세요.',
    key_refused: '제공자가 키를 거부했습니다. 빠진 글자가 없는지, 아직 유효한 키인지 확인하세요.',
    provider_failed: '제공자에게서 올바른 응답을 받지 못했습니다.',
    invalid_search_service: '검색 서비스 정보를 확인하세요.',
    open_elsewhere: '다른 Ambit 프로세스가 이 대화를 사용 중입니다. 끝난 뒤에 다시 시도하세요.',
    running: '실행이 진행 중입니다. 중지하거나 끝날 때까지 기다리세요.',
    no_question: '이미 답했거나 취소된 승인 요청입니다.',
    empty_message: '메시지를 입력하거나 파일을 첨부하세요.',
    invalid_attachment: '첨부할 수 없습니다.',
    forward_failed: '포트를 연결하지 못했습니다.',
    invalid_folder: '사용할 수 없는 폴더입니다.',
    untrusted: '신뢰하지 않은 폴더입니다. 먼저 검토하고 신뢰하세요.',
    outside_workspace: '폴더 밖을 가리키는 경로여서 열지 않습니다.',
    sensitive_file: '비밀 정보가 있을 수 있는 파일이어서 표시하거나 첨부하지 않습니다.',
    unreadable_file: '파일을 읽을 수 없습니다.',
    no_repository: '이 폴더는 Git 저장소가 아닙니다.',
    nothing_to_restore: '되돌리거나 다시 적용할 변경이 없습니다.',
    needs_confirmation: '직접 바꾼 내용이 섞여 있을 수 있습니다. 함께 되돌리려면 확인이 필요합니다.',
    invalid_rule: '사용할 수 없는 규칙입니다.',
    invalid_grant: '허용할 수 없는 항목입니다.',
    invalid_import: '가져올 수 없는 파일입니다. 아무것도 바뀌지 않았습니다.',
    overLimit: '{{limit}} MB 한도를 넘었습니다.',
  },
)

/** These have many causes, and only the server's own words name the one at hand. */
const manyCauses: ErrorCode[] = [
  'invalid_request',
  'too_large',
  'internal',
  'vault_damaged',
  'invalid_provider',
  'provider_failed',
  'invalid_search_service',
  'invalid_attachment',
  'forward_failed',
  'invalid_folder',
  'unreadable_file',
  'invalid_rule',
  'invalid_grant',
  'invalid_import',
]

/** What to tell the user about a failure, in their language. */
export function errorText(error: unknown): string {
  if (!(error instanceof ApiError) || !t.has(error.code)) return error instanceof Error ? error.message : String(error)
  const { name, limit_mb: limit } = error.params
  if (!limit && manyCauses.includes(error.code)) return `${t(error.code)} ${asSentence(error.message)}`.trim()
  const text = limit ? t('overLimit', { limit }) : t(error.code)
  return name ? `${name}: ${text}` : text
}

/** Capitalises a first word of plain letters, which cannot be a path or a host. */
export const asSentence = (message: string) => message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase())
