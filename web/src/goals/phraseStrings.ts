import { definePhrases } from '../i18n/phrases'

/** The details of states, and the notes on receipts. */
export const goalPhrase = definePhrases('goalPhrases', {
  'Ambit ran the checks, and they passed.': 'Ambit이 직접 검사를 실행했고, 모두 통과했습니다.',
  'You accepted it. No check was run.': '검토 후 수락했습니다. 실행한 검사는 없습니다.',
  'You went back to checkpoint {{number}}.': '체크포인트 {{number}}번으로 되돌아갔습니다.',
  'Its worktree was applied before it was complete.': '완료되기 전에 워크트리를 적용했습니다.',
  'Its worktree was kept before it was complete.': '완료되기 전에 워크트리를 브랜치로 보관했습니다.',
  'Its worktree was discarded before it was complete.': '완료되기 전에 워크트리를 버렸습니다.',
  'The model says: {{text}}': '모델의 말: {{text}}',
  'Nobody was there to allow this, and only a person can: {{what}}.': '사람만 허용할 수 있는 작업입니다: {{what}}',
  'The worktree cannot be made: {{why}}': '워크트리를 만들 수 없습니다: {{why}}',
  'The set-up command `{{command}}` failed:{{output}}': '준비 명령이 실패했습니다(`{{command}}`):{{output}}',
  'The checks ran twice, because files changed during the first time: {{paths}}.':
    '첫 검사 도중 파일이 바뀌어 검사를 두 번 실행했습니다: {{paths}}',
  'The checks could use this, but the result leaves it out: {{path}} (ignored by Git)':
    '검사에서는 쓸 수 있었지만 Git이 무시하므로 결과에 포함되지 않습니다: {{path}}',
  'The checks could use this, but the result leaves it out: {{path}}':
    '검사에서는 쓸 수 있었지만 결과에 포함되지 않습니다: {{path}}',
  '{{path}} (ignored by Git)': '{{path}} (Git이 무시함)',
  '{{path}} (sensitive and untracked)': '{{path}} (추적되지 않는 민감한 파일)',
  '{{path}} (a repository of its own)': '{{path}} (별도의 저장소)',
  '{{path}} (a submodule)': '{{path}} (서브모듈)',
  '{{n}} further concerns are not listed.': '{{n}}건은 표시하지 않았습니다.',
  'tests removed: {{n}}': '제거된 테스트 {{n}}개',
  'may switch tests off': '테스트를 끌 수 있음',
})
