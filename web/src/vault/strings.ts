import { defineStrings } from '../i18n'

export const t = defineStrings(
  'vault',
  {
    unlockTitle: 'Unlock your keys',
    createTitle: 'Protect your keys',
    unlock: 'Unlock',
    createVault: 'Set passphrase',
    passphrase: 'Passphrase',
    repeat: 'Repeat the passphrase',
    lockedLead: 'Your saved keys are encrypted. Enter the passphrase to use them until Ambit stops.',
    createLead:
      'This machine has no keyring, so keys are encrypted with a passphrase. Choose one; it cannot be recovered.',
    mismatch: 'The two passphrases differ.',
  },
  {
    unlockTitle: '키 잠금 해제',
    createTitle: '키 보호',
    unlock: '잠금 해제',
    createVault: '암호 설정',
    passphrase: '암호',
    repeat: '암호 확인',
    lockedLead: '저장된 키가 암호화되어 있습니다. 암호를 입력하면 Ambit을 종료할 때까지 사용할 수 있습니다.',
    createLead:
      '이 컴퓨터에는 키링이 없어 키를 암호로 보호합니다. 사용할 암호를 정하세요. 잊어버리면 복구할 수 없습니다.',
    mismatch: '두 암호가 서로 다릅니다.',
  },
)
