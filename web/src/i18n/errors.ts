import { defineStrings } from '.'
import { ApiError, type ErrorCode } from '../api/error'
import { sentence } from './messages'

/** The codes that have one cause, and advice that fits the workbench. For any other, the server's message is shown. */
const english = {
  offline: 'Ambit is not answering. Check that it is still running.',
  unauthorized: 'This browser is not signed in. Run “ambit” for a new sign-in link.',
  invalid_code: 'This sign-in link has been used or has expired. Run “ambit” for a new one.',
  forbidden_host: 'Ambit does not answer at this address. Open the link that it printed.',
  forbidden_origin: 'The request came from another site, so Ambit refused it.',
  not_found: 'It is not there. It may have been moved or deleted.',
  too_large: 'That is too large.',
  timeout: 'The request took too long. Try again.',
  vault_locked: 'The vault is locked. Unlock it with your passphrase.',
  vault_needs_passphrase: 'Choose a passphrase for the vault before saving a key.',
  wrong_passphrase: 'That is not the vault’s passphrase.',
  no_model: 'No model is chosen. Choose one under Providers in Settings.',
  key_refused: 'The provider refused the key. Check that it is whole and still valid.',
  open_elsewhere: 'Another Ambit process has this conversation open. Try again when it has ended.',
  running: 'A run is under way. Stop it, or wait until it ends.',
  no_question: 'That question has already been answered or withdrawn.',
  empty_message: 'Write a message or attach a file first.',
  untrusted: 'This folder is not trusted. Review and trust it first.',
  outside_workspace: 'That leads outside the folder, so Ambit does not open it.',
  sensitive_file: 'That file may hold secrets, so it is neither shown nor attached.',
  no_repository: 'This folder is not in a Git repository.',
  nothing_to_restore: 'There is nothing left to undo or redo.',
  needs_confirmation: 'You may have made some of these changes yourself. Confirm to undo them too.',
  stale: 'It has changed since you opened it. Look at it again first.',
  needs_sign_in: 'The service no longer accepts this sign-in. Sign in again on the Connections page.',
  needs_backup: 'Ambit has the only copy of this key. Back it up first.',
  unavailable: 'That cannot be done now. Try again later.',
  too_frequent: 'That is too often. Wait, and try again.',
} satisfies Partial<Record<ErrorCode, string>>

const t = defineStrings(
  'errors',
  {
    ...english,
    overLimit: 'That is over the limit of {{limit}} MB.',
    providerGone: 'There is no provider “{{name}}”. Choose another model, or add it under Providers in Settings.',
  },
  {
    offline: 'Ambit이 응답하지 않습니다. 아직 실행 중인지 확인하세요.',
    unauthorized: '이 브라우저는 로그인되어 있지 않습니다. “ambit”을 실행해 새 로그인 링크를 받으세요.',
    invalid_code: '이미 사용했거나 만료된 로그인 링크입니다. “ambit”을 실행해 새 링크를 받으세요.',
    forbidden_host: '이 주소로는 접속할 수 없습니다. Ambit이 출력한 링크를 여세요.',
    forbidden_origin: '다른 사이트에서 온 요청이어서 거부했습니다.',
    not_found: '찾을 수 없습니다. 옮겨졌거나 삭제되었을 수 있습니다.',
    too_large: '크기가 너무 큽니다.',
    timeout: '요청 시간이 초과되었습니다. 다시 시도하세요.',
    vault_locked: '키 저장소가 잠겨 있습니다. 암호를 입력해 잠금을 해제하세요.',
    vault_needs_passphrase: '키를 저장하려면 먼저 키 저장소 암호를 정하세요.',
    wrong_passphrase: '키 저장소 암호가 맞지 않습니다.',
    no_model: '선택한 모델이 없습니다. 설정의 제공자에서 모델을 고르세요.',
    key_refused: '제공자가 키를 거부했습니다. 빠진 글자가 없는지, 아직 유효한 키인지 확인하세요.',
    open_elsewhere: '다른 Ambit 프로세스가 이 대화를 사용 중입니다. 끝난 뒤에 다시 시도하세요.',
    running: '실행이 진행 중입니다. 중지하거나 끝날 때까지 기다리세요.',
    no_question: '이미 답했거나 취소된 승인 요청입니다.',
    empty_message: '메시지를 입력하거나 파일을 첨부하세요.',
    untrusted: '신뢰하지 않은 폴더입니다. 먼저 검토하고 신뢰하세요.',
    outside_workspace: '폴더 밖을 가리키는 경로여서 열지 않습니다.',
    sensitive_file: '비밀 정보가 있을 수 있는 파일이어서 표시하거나 첨부하지 않습니다.',
    no_repository: '이 폴더는 Git 저장소가 아닙니다.',
    nothing_to_restore: '되돌리거나 다시 적용할 변경이 없습니다.',
    needs_confirmation: '직접 바꾼 내용이 섞여 있을 수 있습니다. 함께 되돌리려면 확인이 필요합니다.',
    stale: '연 뒤에 내용이 바뀌었습니다. 먼저 다시 확인하세요.',
    needs_sign_in: '서비스의 로그인이 더 이상 유효하지 않습니다. 연결 화면에서 다시 로그인하세요.',
    needs_backup: '이 키는 Ambit에만 있습니다. 먼저 백업하세요.',
    unavailable: '지금은 처리할 수 없습니다. 나중에 다시 시도하세요.',
    too_frequent: '요청이 너무 잦습니다. 잠시 뒤에 다시 시도하세요.',
    overLimit: '{{limit}} MB 한도를 넘었습니다.',
    providerGone: '“{{name}}” 제공자가 없습니다. 다른 모델을 고르거나 설정의 제공자에서 추가하세요.',
  },
)

/** What to tell the user about a failure, in their language. */
export function errorText(error: unknown): string {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error)
  if (error.msg?.code === 'endpoint.unknown_provider')
    return t('providerGone', { name: String(error.msg.params?.name) })
  if (!t.has(error.code)) return sentence(error.msg ?? error.message)
  const { name, limit_mb: limit } = error.params
  const text = limit ? t('overLimit', { limit }) : t(error.code)
  return name ? `${name}: ${text}` : text
}
