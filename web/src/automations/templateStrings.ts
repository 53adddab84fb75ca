import { definePhrases } from '../i18n/phrases'

/** The templates' names, descriptions and instructions. An instruction in Korean gets an answer in Korean. */
export const templatePhrase = definePhrases('automationTemplates', {
  'Stand-up notes': '스탠드업 노트',
  'Each weekday morning, says what changed in the repository. It changes nothing.':
    '평일 아침마다 저장소에서 바뀐 것을 알려 줍니다. 아무것도 바꾸지 않습니다.',
  'Read the commits since the last working day with git log, and the uncommitted changes. In at most ten lines, say what was done, what is unfinished and what looks risky.':
    'git log로 지난 근무일 이후의 커밋을 읽고, 커밋하지 않은 변경도 살펴봐. 한 일, 끝나지 않은 일, 위험해 보이는 것을 열 줄 이내로 정리해 줘.',
  'Mend failing tests': '실패하는 테스트 고치기',
  'Each night, mends failing tests in a worktree and leaves the result for review. Give it your test command as the check.':
    '밤마다 워크트리에서 실패하는 테스트를 고쳐 검토할 수 있게 남깁니다. 검사에 테스트 명령을 넣으세요.',
  'Run the checks. If they fail, find the cause and mend it with the smallest change. Do not weaken, skip or delete a test.':
    '검사를 실행해. 실패하면 원인을 찾아 가장 작은 변경으로 고쳐 줘. 테스트를 약화하거나 건너뛰거나 삭제하지 마.',
  'Keep the changelog': '변경 기록 관리',
  'Each Friday, brings CHANGELOG.md up to date. It can change no other file.':
    '금요일마다 CHANGELOG.md를 갱신합니다. 다른 파일은 바꿀 수 없습니다.',
  "Read the last week's commits with git log. Add what a user would notice, and CHANGELOG.md does not yet say, to its section for unreleased changes, in the style of that file.":
    'git log로 지난 한 주의 커밋을 읽어. 사용자가 알아챌 만한데 CHANGELOG.md에 아직 없는 내용을, 그 파일의 문체로 미출시 변경 항목에 추가해 줘.',
  'Summarise new files': '새 파일 요약',
  'Summarises each text file that lands in inbox/ into summaries/.':
    'inbox/에 들어온 텍스트 파일을 요약해 summaries/에 저장합니다.',
  'For each file that was created or modified, write a summary of at most ten lines, with any dates and tasks, to summaries/ under the same name with the ending .md.':
    '새로 생기거나 바뀐 파일마다 날짜와 할 일을 포함해 열 줄 이내로 요약하고, summaries/에 같은 이름의 .md 파일로 저장해 줘.',
  'Triage reports': '보고 분류',
  'Says what an alert or a report that comes by webhook is about, and how urgent it is.':
    '웹훅으로 들어온 경보나 보고가 무슨 내용이고 얼마나 급한지 알려 줍니다.',
  'The payload is an alert or a bug report. Say what it is about, how urgent it is and what to try first. If you have a workspace, name the code that is most likely at fault.':
    '페이로드는 경보나 버그 보고야. 무슨 내용인지, 얼마나 급한지, 무엇부터 해 볼지 알려 줘. 작업 폴더가 있으면 원인일 가능성이 가장 큰 코드도 짚어 줘.',
  'Answer mentions': '멘션에 답하기',
  'Drafts a reply when somebody mentions you in Slack. Each waits in the inbox for your approval.':
    'Slack에서 누군가 나를 멘션하면 답글 초안을 씁니다. 답글은 승인 대기함에서 승인을 기다립니다.',
  'Read the thread in which I was mentioned. If it asks something of me that you can answer, reply briefly in that thread. Otherwise say in one line what it is about.':
    '내가 멘션된 스레드를 읽어. 네가 답할 수 있는 질문이면 그 스레드에 짧게 답글을 달고, 아니면 무슨 내용인지 한 줄로 알려 줘.',
  'Look into assigned issues': '할당된 이슈 살펴보기',
  'Looks into each GitHub issue that is assigned to you, and says where to start. It changes nothing.':
    '나에게 할당된 GitHub 이슈를 살펴보고 어디서부터 시작할지 알려 줍니다. 아무것도 바꾸지 않습니다.',
  'Read the issue that was assigned to me, and find the code that it is about. Say what is wanted, which files would change, and what is unclear.':
    '나에게 할당된 이슈를 읽고 관련된 코드를 찾아봐. 무엇을 원하는지, 어떤 파일이 바뀔지, 무엇이 불분명한지 알려 줘.',
})
