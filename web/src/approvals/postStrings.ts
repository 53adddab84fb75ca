// The fixed words of the connections' posts. Those of a connection that is not known here stay in English.
import { defineStrings } from '../i18n'
import { definePhrases } from '../i18n/phrases'

/** What happens, as a name and as a question. */
export const postAction = definePhrases('post actions', {
  'Send a mail': '메일 보내기',
  'Send a mail?': '메일을 보낼까요?',
  'Send a reply': '답장 보내기',
  'Send a reply?': '답장을 보낼까요?',
  'Save a draft': '초안 저장',
  'Save a draft?': '초안을 저장할까요?',
  'Post a message': '메시지 보내기',
  'Post a message?': '메시지를 보낼까요?',
  'Reply in a thread': '스레드에 답글 달기',
  'Reply in a thread?': '스레드에 답글을 달까요?',
  'Open an issue': '이슈 만들기',
  'Open an issue?': '이슈를 만들까요?',
  'Comment on an issue': '이슈에 댓글 달기',
  'Comment on an issue?': '이슈에 댓글을 달까요?',
  'Comment on a pull request': '풀 리퀘스트에 댓글 달기',
  'Comment on a pull request?': '풀 리퀘스트에 댓글을 달까요?',
  'Open a pull request': '풀 리퀘스트 열기',
  'Open a pull request?': '풀 리퀘스트를 열까요?',
  'Open a draft pull request': '초안 풀 리퀘스트 열기',
  'Open a draft pull request?': '초안 풀 리퀘스트를 열까요?',
  'Send SOL': 'SOL 송금',
  'Send SOL?': 'SOL을 송금할까요?',
  'Send tokens': '토큰 송금',
  'Send tokens?': '토큰을 송금할까요?',
  'Create an event': '일정 만들기',
  'Create an event?': '일정을 만들까요?',
  'Create a series of events': '반복 일정 만들기',
  'Create a series of events?': '반복 일정을 만들까요?',
  'Change an event': '일정 변경',
  'Change an event?': '일정을 변경할까요?',
  'Change one occurrence': '이번 일정만 변경',
  'Change one occurrence?': '이번 일정만 변경할까요?',
  'Change a whole series': '반복 일정 전체 변경',
  'Change a whole series?': '반복 일정 전체를 변경할까요?',
  'Delete an event': '일정 삭제',
  'Delete an event?': '일정을 삭제할까요?',
  'Delete one occurrence': '이번 일정만 삭제',
  'Delete one occurrence?': '이번 일정만 삭제할까요?',
  'Delete a whole series': '반복 일정 전체 삭제',
  'Delete a whole series?': '반복 일정 전체를 삭제할까요?',
  'Decline an event': '일정 거절',
  'Decline an event?': '일정을 거절할까요?',
  'Decline one occurrence': '이번 일정만 거절',
  'Decline one occurrence?': '이번 일정만 거절할까요?',
  'Decline a whole series': '반복 일정 전체 거절',
  'Decline a whole series?': '반복 일정 전체를 거절할까요?',
  'Create a page': '페이지 만들기',
  'Create a page?': '페이지를 만들까요?',
  'Add to a page': '페이지에 내용 추가',
  'Add to a page?': '페이지에 내용을 추가할까요?',
  "Set a page's properties": '페이지 속성 변경',
  "Set a page's properties?": '페이지 속성을 변경할까요?',
})

export const postWarning = definePhrases('post warnings', {
  'The same was tried before, and may have gone through. Allowing this may send it twice.':
    '같은 요청을 전에 시도했고, 이미 전달되었을 수 있습니다. 허용하면 두 번 보내게 될 수 있습니다.',
  'This conversation is shared with other organisations, whose people can read the message.':
    '다른 조직과 공유된 대화여서 그 조직 사람들도 메시지를 읽을 수 있습니다.',
  'GitHub notifies those who are mentioned: {{who}}': '멘션된 사람에게 GitHub 알림이 갑니다: {{who}}',
  "The text may embed an image. Its host learns the image's whole address when the page is shown.":
    '본문에 이미지가 들어 있을 수 있습니다. 페이지가 표시될 때 이미지의 전체 주소가 해당 호스트에 전달됩니다.',
  "No private key exists for this address. Unless it is a program's vault, such as a multisig's, the payment is lost.":
    '개인 키가 존재하지 않는 주소입니다. 멀티시그 같은 프로그램의 금고가 아니라면 보낸 금액을 잃게 됩니다.',
  'This address holds no SOL and may never have been used. Check every character: a mistyped address can still be valid.':
    'SOL이 없고 쓰인 적이 없을 수도 있는 주소입니다. 잘못 입력한 주소도 유효할 수 있으니 한 글자씩 확인하세요.',
  "This token's issuer keeps a part of every transfer, so less arrives than is sent.":
    '이 토큰은 발행자가 송금액의 일부를 떼므로 보낸 것보다 적게 도착합니다.',
  "This token's issuer can take it out of any account at any time.":
    '이 토큰은 발행자가 언제든 어느 계정에서나 회수할 수 있습니다.',
  'An earlier payment to this address, whose outcome was not known, may have gone through. Allowing this may pay twice. {{link}}':
    '결과를 확인하지 못한 이전 송금이 이 주소로 전달되었을 수 있습니다. 허용하면 두 번 송금될 수 있습니다. {{link}}',
  'An earlier payment to this address, whose outcome was not known, did go through. Allowing this may pay twice. {{link}}':
    '결과를 확인하지 못했던 이전 송금이 이 주소로 전달되었습니다. 허용하면 두 번 송금될 수 있습니다. {{link}}',
  'Google does not list all guests of this event, so more people may be mailed than are shown.':
    'Google이 이 일정의 참석자를 모두 알려 주지 않아, 표시된 것보다 많은 사람에게 메일이 갈 수 있습니다.',
  'This adds an option to the database: {{name}}': '데이터베이스에 새 옵션이 추가됩니다: {{name}}',
  'Notion may notify these people: {{who}}': '다음 사람에게 Notion 알림이 갈 수 있습니다: {{who}}',
  'Images and tags in the text are written as plain text, so nothing is embedded, mentioned or moved.':
    '본문의 이미지와 태그는 일반 텍스트로 기록되므로 임베드, 멘션, 이동은 일어나지 않습니다.',
})

const label = definePhrases('post labels', {
  From: '보낸 사람',
  To: '받는 사람',
  Cc: '참조',
  Bcc: '숨은 참조',
  'In reply to': '답장 대상',
  Thread: '스레드',
  'Public channel': '공개 채널',
  'Private channel': '비공개 채널',
  Repository: '저장소',
  Visibility: '공개 범위',
  Labels: '레이블',
  Assignees: '담당자',
  Issue: '이슈',
  'Pull request': '풀 리퀘스트',
  Into: '대상 브랜치',
  Amount: '금액',
  Mint: '민트 주소',
  "Issuer's fee": '발행자 수수료',
  'Recipient gets': '실수령액',
  Fee: '수수료',
  'Account rent': '계정 임대 보증금',
  Network: '네트워크',
  'Daily cap left': '남은 1일 한도',
  Title: '제목',
  When: '일시',
  'Time zone': '시간대',
  Repeats: '반복',
  Where: '장소',
  'Video call': '화상 회의',
  Calendar: '캘린더',
  Organizer: '주최자',
  Guests: '참석자',
  'Mailed to': '알림 메일 수신',
  Description: '설명',
  Page: '페이지',
  Database: '데이터베이스',
  Property: '속성',
})

/** A label's sense in one kind of post, and the fixed values of a label. */
const t = defineStrings(
  'post details',
  {
    'issue/From': 'From',
    'payment/From': 'From',
    'payment/To': 'To',
    'Visibility=PUBLIC': 'Public',
    'Visibility=private': 'Private',
    'Visibility=internal': 'Internal',
  },
  {
    'issue/From': '원본 브랜치',
    'payment/From': '보내는 주소',
    'payment/To': '받는 주소',
    'Visibility=PUBLIC': '공개',
    'Visibility=private': '비공개',
    'Visibility=internal': '조직 내부',
  },
)

const known = (key: string) => (t.has(key) ? t(key) : undefined)

export const detailLabel = (name: string, kind: string) => known(`${kind}/${name}`) ?? label(name)

export const detailValue = (name: string, value: string) => known(`${name}=${value}`) ?? value
