import { defineStrings } from '../../i18n'

export const t = defineStrings(
  'relay',
  {
    relay: 'Team relay',
    relayHint: 'Optional. If your team runs “ambit relay”, you sign in with its apps instead of registering your own.',
    noRelay: 'No relay',
    direct: 'Requests go straight from this machine.',
    inUse: 'Requests to models, services and the web go through it.',
    use: 'Use a relay',
    change: 'Change the relay',
    leave: 'Stop using it',
    leaveTitle: 'Stop using the relay?',
    leaveText:
      'Its token is deleted, and requests go straight from this machine. A service that you signed in to through it may have to be connected again.',
    trust:
      'All requests to public hosts will pass through it, with their keys and content. Use only one that you trust.',
    token: 'Token',
    tokenHint: 'Ask whoever runs the relay. It is kept in the vault.',
    tokenKept: 'Leave it empty to keep the saved one.',
    testAndSave: 'Test and save',
    replacesToken: 'Saving deletes the token that you saved for {{url}}.',
  },
  {
    relay: '팀 릴레이',
    relayHint:
      '선택 사항입니다. 팀에서 “ambit relay”를 운영한다면 앱을 직접 등록하지 않고 팀의 앱으로 로그인할 수 있습니다.',
    noRelay: '릴레이 없음',
    direct: '요청을 이 컴퓨터에서 직접 보냅니다.',
    inUse: '모델, 서비스, 웹으로 가는 요청이 이 릴레이를 거칩니다.',
    use: '릴레이 사용',
    change: '릴레이 변경',
    leave: '사용 중지',
    leaveTitle: '릴레이 사용을 중지할까요?',
    leaveText:
      '릴레이 토큰을 삭제하고 요청을 이 컴퓨터에서 직접 보냅니다. 릴레이로 로그인한 서비스는 다시 연결해야 할 수 있습니다.',
    trust: '외부로 가는 모든 요청이 키와 내용을 담은 채 릴레이를 거칩니다. 신뢰하는 릴레이만 사용하세요.',
    token: '토큰',
    tokenHint: '릴레이 운영자에게 받으세요. 키 저장소에 보관됩니다.',
    tokenKept: '비워 두면 저장된 토큰을 그대로 씁니다.',
    testAndSave: '테스트 후 저장',
    replacesToken: '저장하면 {{url}}에 쓰던 토큰이 삭제됩니다.',
  },
)
