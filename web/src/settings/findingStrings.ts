import { definePhrases } from '../i18n/phrases'

/** Translates a finding's name, detail or remedy. Paths, commands and the system's own errors stay as they are. */
export const findingPhrase = definePhrases('findings', {
  'Sandbox full (bubblewrap with Landlock)': '전체 샌드박스 (bubblewrap + Landlock)',
  'Sandbox reduced ({{by}} alone)': '축소 샌드박스 ({{by}} 단독)',
  'Sandbox full ({{by}})': '전체 샌드박스 ({{by}})',
  'Sandbox reduced ({{by}})': '축소 샌드박스 ({{by}})',
  Sandbox: '샌드박스',

  "Commands' loopback": '명령의 루프백',
  'passed its self-test': '자체 검사를 통과했습니다',
  'has all that Ambit uses': 'Ambit이 쓰는 기능을 모두 지원합니다',
  'is at ABI {{abi}}, so the reduced level does not stop network connections, signals or Unix sockets':
    '축소 수준에서 네트워크 연결, 시그널, 유닉스 소켓을 막지 못합니다(ABI {{abi}})',
  'is at ABI {{abi}}, so the reduced level does not stop signals or Unix sockets':
    '축소 수준에서 시그널과 유닉스 소켓을 막지 못합니다(ABI {{abi}})',
  'is at ABI {{abi}}, so the reduced level does not stop Unix sockets that have a path':
    '축소 수준에서 경로가 있는 유닉스 소켓을 막지 못합니다(ABI {{abi}})',
  "shared with the host, so commands can reach this machine's local services":
    '호스트와 공유하므로 명령이 이 컴퓨터의 로컬 서비스에 접근할 수 있습니다',
  'Windows has none; commands run with all your rights':
    'Windows에는 샌드박스가 없어 명령이 사용자의 모든 권한으로 실행됩니다',
  'Run Ambit in WSL 2, with bubblewrap installed there.': 'WSL 2에 bubblewrap을 설치하고 그 안에서 Ambit을 실행하세요.',
  "Boot Linux 5.19 or newer, with landlock in the kernel's lsm= list.":
    '커널의 lsm= 목록에 landlock을 넣고 Linux 5.19 이상으로 부팅하세요.',
  'Allow bubblewrap to create namespaces, or pass --sandbox reduced.':
    'bubblewrap의 네임스페이스 생성을 허용하거나 축소 샌드박스를 선택하세요.',
  'Start the container with {{options}} and an ordinary user, or rely on the container and pass --sandbox reduced.':
    '컨테이너를 일반 사용자와 {{options}} 옵션으로 시작하거나, 컨테이너의 격리에 맡기고 축소 샌드박스를 선택하세요.',
  'not on PATH, so the Git tools do not work': 'PATH에 없어 Git 도구를 쓸 수 없습니다',
  'not on PATH, so search is slower': 'PATH에 없어 검색이 느립니다',
  'install {{program}} with your package manager': '패키지 관리자로 {{program}} 설치',
  'not made yet; it will be protected by passphrase': '아직 만들지 않았습니다. 암호로 보호됩니다',
  'not made yet; it will be protected by keyring': '아직 만들지 않았습니다. 시스템 키링으로 보호됩니다',
  '1 secret, protected by passphrase': '비밀 정보 1개, 암호로 보호',
  '1 secret, protected by keyring': '비밀 정보 1개, 시스템 키링으로 보호',
  '{{number}} secrets, protected by passphrase': '비밀 정보 {{number}}개, 암호로 보호',
  '{{number}} secrets, protected by keyring': '비밀 정보 {{number}}개, 시스템 키링으로 보호',
  'instructions {{instructions}}, memory {{memory}}, skills {{skills}}, commands {{commands}}, agents {{agents}}, hooks {{hooks}}':
    '지침 {{instructions}}개, 메모리 {{memory}}개, 스킬 {{skills}}개, 명령 {{commands}}개, 에이전트 {{agents}}개, 훅 {{hooks}}개',
  'none is chosen for {{provider}}': '{{provider}}에서 쓸 모델을 고르지 않았습니다',
  '{{model}} at http{{rest}}': '{{model}}, 주소: http{{rest}}',
})
